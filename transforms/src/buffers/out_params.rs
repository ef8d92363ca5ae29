//! Lets callers give the buffers that functions would return.
//!
//! ```mlir
//! %r = func.call @f() : () -> memref<8xf32>
//! // becomes
//! %r = memref.alloc() : memref<8xf32>
//! func.call @f(%r) : (memref<8xf32>) -> ()
//! ```
//!
//! The function copies its result to the new argument and frees it, or computes straight into the argument.

use hashbrown::HashMap;
use tessir_analysis::escape::{Escapes, Event, Role, Summaries};
use tessir_analysis::{CallGraph, Origin, is_exported};
use tessir_dialects::interfaces::{AllocationKind, retain_results, returns};
use tessir_dialects::{func, memref};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Attr, Builder, Diagnostic, Ir, Op, Result, Type, Value, pass};

use super::{Flag, Spelling};

pass! {
    /// Turns the memref results of private functions into further arguments, which their callers allocate.
    ///
    /// A result stays one if a call could tell its copy from it: if it may be an argument, a global or another result.
    pub struct BufferResultsToOutParams("buffer-results-to-out-params", Module) {
        /// Mark each new argument with `bufferize.result`.
        add_result_attr: bool = false,
        /// Use the new argument in place of a returned allocation of static size, rather than copy that to it.
        hoist_static_allocs: bool = false,
        /// Likewise for an allocation whose dynamic sizes are arguments of the function.
        hoist_dynamic_allocs: bool = false,
        /// Change public functions too.
        modify_public_functions: bool = false,
    }
}

/// A result that becomes an argument.
struct OutParam {
    position: usize,
    ty: Type,
    /// The allocation that the argument replaces.
    hoisted: Option<memref::Alloc>,
    /// The positions of the arguments that are its dynamic sizes.
    sizes: Vec<usize>,
    alignment: Option<Attr>,
    /// Whether the function must free what it copies to the argument.
    frees: Flag,
}

impl Pass for BufferResultsToOutParams {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let calls = CallGraph::new(ir, root);
        let summaries = Summaries::of_calls(ir, &calls);
        // Callees come first, so that a result of theirs is already a new buffer where it is returned again.
        let functions = calls.components().iter().flat_map(|component| component.functions());
        let functions: Vec<_> = functions.filter_map(|&function| func::Func::cast(ir, function)).collect();
        for function in functions {
            let is_open = is_exported(ir, *function) && !self.modify_public_functions;
            let returns_memref = function.result_types(ir).iter().any(|ty| ty.is_memref(ir));
            if is_open || !returns_memref || calls.is_address_taken(*function) || function.entry(ir).is_none() {
                continue;
            }
            let sites = calls.calls_to(*function);
            let is_new = new_results(ir, function, &Escapes::new(ir, *function, &summaries));
            let mut params = Vec::new();
            for (position, ty) in function.result_types(ir).iter().enumerate() {
                if !ty.is_memref(ir) || ty.rank(ir).is_none() {
                    continue;
                }
                if is_new[position] || sites.is_empty() {
                    let frees = Flag::Known(is_new[position]);
                    params.push(self.out_param(ir, function, position, sites, frees)?);
                } else {
                    let message =
                        || format!("result #{position} stays a result, as other memrefs may share its buffer");
                    log.missed(|| Diagnostic::remark(function.location(ir), message()));
                }
            }
            if !params.is_empty() {
                sites.iter().for_each(|&call| pass_buffers(ir, call, &params));
                self.change_signature(ir, function, &params);
                fill_buffers(ir, function, &params);
            }
        }
        Ok(())
    }
}

/// For each result of `function`, whether it is always a new buffer that nothing else reaches after the return.
fn new_results(ir: &Ir, function: func::Func, escapes: &Escapes) -> Vec<bool> {
    let origins = escapes.origins();
    let mut is_new = vec![true; function.result_types(ir).len()];
    let operands = returns(ir, function.body(ir)).flat_map(|end| end.operands(ir).iter().copied().enumerate());
    let mut pending: Vec<_> = operands.filter(|(_, returned)| returned.ty(ir).is_memref(ir)).collect();
    let mut reached_by = HashMap::new();
    while let Some((position, memref)) = pending.pop() {
        let base = origins.base(memref);
        if let Some(other) = reached_by.insert(base, position) {
            is_new[position] &= other == position;
            is_new[other] &= other == position;
            continue;
        }
        let comes_back =
            escapes.mentions(base).iter().any(|it| it.role == Role::Passes && it.events.has(Event::Joined));
        is_new[position] &= !comes_back && !escapes.fate(base).has_any(&[Event::Stored, Event::Kept]);
        match origins.origin(ir, base) {
            Origin::Allocated(AllocationKind::Heap) => {}
            Origin::Joined => pending.extend(origins.sources(base).map(|source| (position, source))),
            _ => is_new[position] = false,
        }
    }
    is_new
}

impl BufferResultsToOutParams {
    fn out_param(&self, ir: &Ir, function: func::Func, position: usize, calls: &[Op], frees: Flag) -> Result<OutParam> {
        let ty = function.result_types(ir)[position];
        let contiguous = memref::contiguous_like(ir, ty, ty.shape(ir).unwrap_or_default());
        function.require(
            ir,
            memref::cast_always_succeeds(ir, contiguous, ty),
            format_args!("cannot create out param for result #{position}, whose layout a new buffer lacks"),
        )?;
        let (hoisted, sizes) = self.hoistable(ir, function, position).unzip();
        let sizes = sizes.unwrap_or_default();
        if let Some(call) = calls.first()
            && sizes.len() < ty.dynamic_dim_count(ir)
        {
            return Err(
                call.error(ir, format_args!("cannot create out param for dynamically shaped result #{position}"))
            );
        }
        let alignment = hoisted.and_then(|alloc| alloc.attr(ir, "alignment"));
        Ok(OutParam { position, ty, hoisted, sizes, alignment, frees })
    }

    /// The allocation that is the result at `position`, and no other, with the arguments that are its sizes.
    fn hoistable(&self, ir: &Ir, function: func::Func, position: usize) -> Option<(memref::Alloc, Vec<usize>)> {
        let entry = function.entry(ir)?;
        let mut ends = returns(ir, function.body(ir));
        let (Some(end), None) = (ends.next(), ends.next()) else { return None };
        let buffer = end.operands(ir)[position];
        let alloc = memref::Alloc::defining(ir, buffer).filter(|alloc| alloc.block(ir) == Some(entry))?;
        let is_wanted =
            if alloc.dynamic_sizes(ir).is_empty() { self.hoist_static_allocs } else { self.hoist_dynamic_allocs };
        let is_first = buffer.uses(ir).all(|it| it.user() != end || it.position() >= position);
        if !is_wanted || !is_first {
            return None;
        }
        let argument = |size: &Value| size.defining_op(ir).is_none().then(|| size.position(ir));
        let sizes = alloc.dynamic_sizes(ir).iter().map(argument).collect::<Option<_>>()?;
        Some((alloc, sizes))
    }

    fn change_signature(&self, ir: &mut Ir, function: func::Func, params: &[OutParam]) {
        let inputs = function.argument_types(ir);
        let results = function.result_types(ir);
        let empty = ir.dictionary_attr([]);
        let attrs_of = |attrs: Option<&[Attr]>, count: usize| attrs.map_or(vec![empty; count], <[_]>::to_vec);
        let mut argument_attrs = attrs_of(function.arg_attrs(ir), inputs.len());
        let result_attrs = attrs_of(function.res_attrs(ir), results.len());
        let mark = self.add_result_attr.then(|| (ir.ident("bufferize.result"), Attr::UNIT));
        argument_attrs.extend(params.iter().map(|param| {
            ir.dictionary_attr(
                result_attrs[param.position].as_dictionary(ir).unwrap_or_default().iter().copied().chain(mark),
            )
        }));
        let inputs: Vec<_> = inputs.iter().copied().chain(params.iter().map(|param| param.ty)).collect();
        let ty = ir.type_attr(ir.function_type(&inputs, &remaining(results, params)));
        ir.set_attr(function, "function_type", ty);
        for (name, attrs) in [("arg_attrs", argument_attrs), ("res_attrs", remaining(&result_attrs, params))] {
            let attrs = attrs.iter().any(|&attrs| attrs != empty).then(|| ir.array_attr(attrs));
            ir.set_attr(function, name, attrs);
        }
    }
}

/// The items, one for each result, of the results that stay.
fn remaining<T: Copy>(items: &[T], params: &[OutParam]) -> Vec<T> {
    (0..items.len()).filter(|&position| stays(params, position)).map(|position| items[position]).collect()
}

fn stays(params: &[OutParam], position: usize) -> bool {
    params.binary_search_by_key(&position, |param| param.position).is_err()
}

fn fill_buffers(ir: &mut Ir, function: func::Func, params: &[OutParam]) {
    let Some(entry) = function.entry(ir) else { return };
    let location = function.location(ir);
    let buffers: Vec<_> = params.iter().map(|param| ir.add_argument(entry, param.ty, location)).collect();
    for end in returns(ir, function.body(ir)).collect::<Vec<_>>() {
        for (param, &buffer) in params.iter().zip(&buffers) {
            let returned = end.operands(ir)[param.position];
            match param.hoisted {
                Some(alloc) => ir.replace(alloc, &[buffer]),
                None => {
                    let builder = &mut Builder::before(ir, end);
                    memref::Copy::build(builder, returned, buffer);
                    param.frees.free(builder, returned, Spelling::Memref);
                }
            }
        }
        ir.set_operands(end, &remaining(end.operands(ir), params));
    }
}

fn pass_buffers(ir: &mut Ir, call: Op, params: &[OutParam]) {
    let builder = &mut Builder::before(ir, call);
    let mut buffers = Vec::new();
    for param in params {
        let sizes: Vec<_> = param.sizes.iter().map(|&position| call.operands(builder)[position]).collect();
        let ty = memref::contiguous_like(builder, param.ty, param.ty.shape(builder).unwrap_or_default());
        let alloc = memref::Alloc::create(builder, ty, &sizes);
        builder.set_attr(alloc, "alignment", param.alignment);
        let result = call.results(builder)[param.position];
        let buffer = alloc.result(builder);
        let buffer = memref::cast(builder, buffer, param.ty);
        builder.replace_uses(result, buffer);
        buffers.push(buffer);
    }
    builder.append_operands(call, &buffers);
    retain_results(builder, call, |position| stays(params, position));
}
