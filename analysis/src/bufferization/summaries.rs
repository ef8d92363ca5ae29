//! The summary that a function's signature gives, and the join of two summaries.

use tessir_dialects::interfaces::{ArgumentSummary, Function, FunctionSummary};
use tessir_ir_core::{Ir, Op, Type};

/// What the signature and its attributes tell. A function with no body may do anything that they do not rule out; one
/// with a body is taken to do nothing else, until its analysis shows more.
pub(super) fn declared_summary(ir: &Ir, op: Op, function: &dyn Function) -> FunctionSummary {
    let (inputs, results) = function.function_type(ir, op).signature(ir).unwrap_or_default();
    let tensors = |types: &[Type]| (0..types.len()).filter(|&at| types[at].is_tensor(ir)).collect::<Vec<_>>();
    let mut summary = FunctionSummary::new(inputs.len(), results.len());
    let is_external = function.body(ir, op).is_none();
    let unknown_results = if is_external { tensors(results) } else { Vec::new() };
    for position in tensors(inputs) {
        let argument = &mut summary.arguments[position];
        argument.is_read = is_external;
        argument.is_written = is_external;
        let attr = function.argument_attr(ir, op, position, ArgumentSummary::ATTRIBUTE);
        if let Some(stated) = attr.and_then(|attr| ArgumentSummary::from_text(attr.as_str(ir)?)) {
            *argument = stated;
        }
        argument.aliasing_results.clone_from(&unknown_results);
    }
    for &position in unknown_results.iter().skip(1) {
        summary.results[position].aliasing_result = unknown_results.first().copied();
    }
    summary
}

/// Adds to `summary` all that `other` allows. No equivalence is added.
pub(super) fn widen(summary: &mut FunctionSummary, other: &FunctionSummary) {
    for (argument, other) in summary.arguments.iter_mut().zip(&other.arguments) {
        argument.is_read |= other.is_read;
        argument.is_written |= other.is_written;
        argument.is_destination |= other.is_destination;
        argument.aliasing_results.extend(&other.aliasing_results);
        argument.aliasing_results.sort_unstable();
        argument.aliasing_results.dedup();
    }
    for (position, other) in other.results.iter().enumerate() {
        summary.results[position].is_read_only |= other.is_read_only;
        if let Some(earlier) = other.aliasing_result {
            join_results(summary, earlier, position);
        }
    }
    flatten_results(summary);
}

/// Puts two results in one class. The classes are a union-find, in which `aliasing_result` names an earlier member.
pub(super) fn join_results(summary: &mut FunctionSummary, a: usize, b: usize) {
    let a = first_of_class(summary, a);
    let b = first_of_class(summary, b);
    if a != b {
        summary.results[a.max(b)].aliasing_result = Some(a.min(b));
    }
}

/// Makes each result name the first of its class, as a finished summary does.
pub(super) fn flatten_results(summary: &mut FunctionSummary) {
    for position in 0..summary.results.len() {
        let first = first_of_class(summary, position);
        summary.results[position].aliasing_result = (first != position).then_some(first);
    }
}

/// It halves the path on the way.
fn first_of_class(summary: &mut FunctionSummary, mut position: usize) -> usize {
    while let Some(parent) = summary.results[position].aliasing_result {
        let grandparent = summary.results[parent].aliasing_result.unwrap_or(parent);
        summary.results[position].aliasing_result = Some(grandparent);
        position = grandparent;
    }
    position
}
