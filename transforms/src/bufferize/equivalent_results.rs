//! `--drop-equivalent-buffer-results`: a function need not return a buffer that its caller has passed to it.
//!
//! ```mlir
//! %same = func.call @update(%buffer) : (memref<8xf32>) -> memref<8xf32>
//! ```
//!
//! If every path through `@update` returns its argument, the result goes, and the caller uses `%buffer` for `%same`.

use hashbrown::HashSet;
use tessir_analysis::CallGraph;
use tessir_dialects::interfaces::{Call, Function, flow_sources, retain_results, returns};
use tessir_dialects::memref;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Ir, Op, Region, Result, TypeKind, Value, pass};

pass! {
    /// Removes each result of a private function that is always one of its buffer arguments.
    pub struct DropEquivalentBufferResults("drop-equivalent-buffer-results", Module);
}

impl Pass for DropEquivalentBufferResults {
    /// Callees go first, so that a result which only passes through a call is seen to be an argument.
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let graph = CallGraph::new(ir, root);
        let functions = graph.components().iter().flat_map(|component| component.functions());
        for &op in functions.filter(|&&op| !graph.has_unseen_callers(op)) {
            let Some(function) = op.interface::<dyn Function>(ir) else { continue };
            let Some(body) = function.body(ir, op) else { continue };
            let (_, results) = function.function_type(ir, op).signature(ir).unwrap_or_default();
            let exits: Vec<Op> = returns(ir, body).collect();
            let argument_of = |position: usize| {
                let returned = exits.iter().map(|exit| exit.operands(ir)[position]);
                if results[position].is_memref(ir) { only_argument(ir, body, returned.collect()) } else { None }
            };
            let arguments: Vec<Option<usize>> = (0..results.len()).map(argument_of).collect();
            if arguments.iter().any(Option::is_some) {
                log.count("dropped-results", arguments.iter().flatten().count());
                drop_from_function(ir, op, function, &exits, &arguments);
                graph.calls_to(op).iter().for_each(|&call| drop_from_call(ir, call, &arguments));
            }
        }
        Ok(())
    }
}

/// The position of the argument that all `pending` values are, through casts, loops and conditionals.
fn only_argument(ir: &Ir, body: Region, mut pending: Vec<Value>) -> Option<usize> {
    let mut seen = HashSet::new();
    let mut found = None;
    while let Some(value) = pending.pop() {
        if !seen.insert(value) {
            continue;
        }
        if let Some(cast) = memref::Cast::defining(ir, value) {
            pending.push(cast.source(ir));
        } else if body.arguments(ir).get(value.position(ir)) == Some(&value) {
            if found.replace(value).is_some() {
                return None;
            }
        } else {
            let sources = flow_sources(ir, value);
            if sources.is_empty() {
                return None;
            }
            pending.extend(sources.into_iter().map(|source| source.value(ir)));
        }
    }
    found.map(|argument| argument.position(ir))
}

/// The items at the positions of the results that stay.
fn kept<T: Copy>(items: &[T], arguments: &[Option<usize>]) -> Vec<T> {
    items.iter().zip(arguments).filter(|(_, argument)| argument.is_none()).map(|(&item, _)| item).collect()
}

fn drop_result_attributes(ir: &mut Ir, op: Op, arguments: &[Option<usize>]) {
    let attrs = op.attr(ir, "res_attrs").and_then(|all| all.as_array(ir)).map(|all| kept(all, arguments));
    ir.set_attr(op, "res_attrs", attrs.filter(|attrs| !attrs.is_empty()).map(|attrs| ir.array_attr(attrs)));
}

fn drop_from_function(ir: &mut Ir, op: Op, function: &dyn Function, exits: &[Op], arguments: &[Option<usize>]) {
    for &exit in exits {
        ir.set_operands(exit, &kept(exit.operands(ir), arguments));
    }
    let (inputs, results) = function.function_type(ir, op).signature(ir).unwrap_or_default();
    let ty = ir.function_type(inputs, &kept(results, arguments));
    function.set_function_type(ir, op, ty);
    drop_result_attributes(ir, op, arguments);
}

fn drop_from_call(ir: &mut Ir, call: Op, arguments: &[Option<usize>]) {
    let passed = call.interface::<dyn Call>(ir).map_or(Vec::new(), |model| model.arguments(ir, call).to_vec());
    for (result, argument) in call.results(ir).to_vec().into_iter().zip(arguments) {
        if let Some(argument) = *argument
            && result.is_used(ir)
        {
            let ty = result.ty(ir);
            let builder = &mut Builder::before(ir, call);
            let mut buffer = passed[argument];
            if ty != buffer.ty(builder) && !memref::can_cast(builder, buffer.ty(builder), ty) {
                // A chain of casts may join two types that no single one does.
                let unranked =
                    TypeKind::UnrankedMemRef { element: ty.element_or_self(builder), space: ty.memory_space(builder) };
                let unranked = builder.intern_type(unranked);
                buffer = memref::cast(builder, buffer, unranked);
            }
            let buffer = memref::cast(builder, buffer, ty);
            ir.replace_uses(result, buffer);
        }
    }
    drop_result_attributes(ir, call, arguments);
    retain_results(ir, call, |position| arguments[position].is_none());
}
