//! Lets callers give the buffers that functions would return.

use tessir_analysis::CallGraph;
use tessir_dialects::interfaces::{retain_results, returns};
use tessir_dialects::{func, memref};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Attr, Builder, Ir, Op, Result, Type, Value, Visibility, pass};

pass! {
    /// Turns the memref results of private functions into further arguments, which their callers allocate.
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
}

impl Pass for BufferResultsToOutParams {
    fn run(&self, ir: &mut Ir, root: Op, _: &mut Log) -> Result {
        let calls = CallGraph::new(ir, root);
        let mut changes = Vec::new();
        for function in calls.functions().iter().filter_map(|&function| func::Func::cast(ir, function)) {
            let is_private = function.visibility(ir) != Visibility::Public;
            if (is_private || self.modify_public_functions) && !calls.is_address_taken(*function) {
                changes.push((function, self.out_params(ir, function, calls.calls_to(*function))?));
            }
        }
        for (function, params) in changes.into_iter().filter(|(_, params)| !params.is_empty()) {
            calls.calls_to(*function).iter().for_each(|&call| pass_buffers(ir, call, &params));
            self.change_signature(ir, function, &params);
            fill_buffers(ir, function, &params);
        }
        Ok(())
    }
}

impl BufferResultsToOutParams {
    fn out_params(&self, ir: &Ir, function: func::Func, calls: &[Op]) -> Result<Vec<OutParam>> {
        let results = function.result_types(ir).iter().copied().enumerate();
        let params = results.filter(|(_, ty)| ty.is_memref(ir) && ty.rank(ir).is_some()).map(|(position, ty)| {
            let fits =
                memref::cast_always_succeeds(ir, memref::contiguous_like(ir, ty, ty.shape(ir).unwrap_or_default()), ty);
            function.require(
                ir,
                fits,
                format_args!("cannot create out param for result #{position}, whose layout a new buffer lacks"),
            )?;
            let (hoisted, sizes) = self.hoistable(ir, function, position).unzip();
            let sizes = sizes.unwrap_or_default();
            match calls.first().filter(|_| sizes.len() < ty.dynamic_dim_count(ir)) {
                Some(call) => {
                    Err(call
                        .error(ir, format_args!("cannot create out param for dynamically shaped result #{position}")))
                }
                None => Ok(OutParam {
                    position,
                    ty,
                    hoisted,
                    sizes,
                    alignment: hoisted.and_then(|alloc| alloc.attr(ir, "alignment")),
                }),
            }
        });
        params.collect()
    }

    /// The allocation that is the result at `position`, and no other, with the arguments that are its sizes.
    fn hoistable(&self, ir: &Ir, function: func::Func, position: usize) -> Option<(memref::Alloc, Vec<usize>)> {
        let (entry, mut ends) = (function.entry(ir)?, returns(ir, function.body(ir)));
        let end = ends.next().filter(|_| ends.next().is_none())?;
        let buffer = end.operands(ir)[position];
        let alloc = memref::Alloc::defining(ir, buffer).filter(|alloc| alloc.block(ir) == Some(entry))?;
        let is_wanted =
            if alloc.dynamic_sizes(ir).is_empty() { self.hoist_static_allocs } else { self.hoist_dynamic_allocs };
        let is_first = end.operands(ir).iter().position(|&returned| returned == buffer) == Some(position);
        let argument = |size: &Value| (size.defining_op(ir).is_none()).then(|| size.position(ir));
        alloc
            .dynamic_sizes(ir)
            .iter()
            .map(argument)
            .collect::<Option<_>>()
            .filter(|_| is_wanted && is_first)
            .map(|sizes| (alloc, sizes))
    }

    fn change_signature(&self, ir: &mut Ir, function: func::Func, params: &[OutParam]) {
        let (inputs, results, empty) = (function.argument_types(ir), function.result_types(ir), ir.dictionary_attr([]));
        let attrs_of = |attrs: Option<&[Attr]>, count: usize| attrs.map_or(vec![empty; count], <[_]>::to_vec);
        let (mut argument_attrs, result_attrs) =
            (attrs_of(function.arg_attrs(ir), inputs.len()), attrs_of(function.res_attrs(ir), results.len()));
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
    let stays = |position: &usize| params.binary_search_by_key(position, |param| param.position).is_err();
    (0..items.len()).filter(stays).map(|position| items[position]).collect()
}

fn fill_buffers(ir: &mut Ir, function: func::Func, params: &[OutParam]) {
    let (Some(entry), location) = (function.entry(ir), function.location(ir)) else { return };
    let buffers: Vec<_> = params.iter().map(|param| ir.add_argument(entry, param.ty, location)).collect();
    for end in returns(ir, function.body(ir)).collect::<Vec<_>>() {
        for (param, &buffer) in params.iter().zip(&buffers) {
            let returned = end.operands(ir)[param.position];
            match param.hoisted {
                Some(alloc) => ir.replace(alloc, &[buffer]),
                None => _ = memref::Copy::build(&mut Builder::before(ir, end), returned, buffer),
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
        let (result, buffer) = (call.results(builder)[param.position], alloc.result(builder));
        let buffer = memref::cast(builder, buffer, param.ty);
        builder.replace_uses(result, buffer);
        buffers.push(buffer);
    }
    builder.append_operands(call, &buffers);
    retain_results(builder, call, |position| params.iter().all(|param| param.position != position));
}
