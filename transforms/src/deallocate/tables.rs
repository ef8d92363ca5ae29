//! Finds the functions whose tables, the memrefs that hold other memrefs, end with them.

use hashbrown::HashSet;
use tessir_analysis::escape::{Escapes, Event};
use tessir_analysis::{CallGraph, Origin};
use tessir_dialects::interfaces::Loop;
use tessir_ir_core::{Ir, Op, Value};

use super::links::may_be_freed;
use super::manual::memrefs;

/// The functions after whose return nothing reaches a buffer through a table that they, or their callees, stored it in.
pub(super) fn with_local_tables(ir: &Ir, calls: &CallGraph, escapes: &Escapes) -> HashSet<Op> {
    let mut leaky = HashSet::new();
    for component in calls.components() {
        let is_leaky = |&function: &Op| {
            let mut callees = calls.calls_in(function).iter().filter(|call| memrefs(ir, call.operands(ir)).count() > 0);
            callees.any(|&call| calls.callee(call).is_some_and(|callee| leaky.contains(&callee)))
                || function.walk(ir).any(|op| lets_contents_out(ir, op, escapes))
        };
        if component.functions().iter().any(is_leaky) {
            leaky.extend(component.functions().iter().copied());
        }
    }
    let takes_table = |function: &Op| {
        let mut arguments = function.regions(ir).iter().flat_map(|body| body.arguments(ir));
        arguments.any(|&argument| is_table(ir, argument))
    };
    calls.functions().iter().copied().filter(|function| !leaky.contains(function) && !takes_table(function)).collect()
}

fn is_table(ir: &Ir, value: Value) -> bool {
    value.ty(ir).is_memref(ir) && value.ty(ir).element_or_self(ir).is_memref(ir)
}

/// Whether `op` uses a table that others may reach, or loads from one a buffer that is freed or that others may reach.
fn lets_contents_out(ir: &Ir, op: Op, escapes: &Escapes) -> bool {
    let is_lost = |memref: Value| escapes.fate(memref).has_any(&[Event::Returned, Event::Kept]);
    let is_foreign = |table: Value| match escapes.origins().origin(ir, table) {
        Origin::Global | Origin::Returned => true,
        Origin::Unknown => {
            table.defining_op(ir).is_none_or(|load| !load.operands(ir).iter().any(|&it| is_table(ir, it)))
        }
        _ => false,
    };
    let mut tables = op.operands(ir).iter().copied().filter(|&operand| is_table(ir, operand)).peekable();
    if tables.peek().is_none() {
        return false;
    }
    let is_loaded = |&result: &Value| escapes.origins().origin(ir, result) == Origin::Unknown;
    // The body of an op on tables may get their elements.
    let mut elements = op.regions(ir).iter().flat_map(|region| memrefs(ir, region.arguments(ir))).filter(is_loaded);
    tables.any(|table| is_foreign(table) || is_lost(table))
        || elements.next().is_some()
        || memrefs(ir, op.results(ir)).filter(is_loaded).any(|loaded| is_lost(loaded) || may_be_freed(escapes, loaded))
}

/// Whether several threads may define `value` at once, and so must not add it to one pool.
pub(super) fn is_concurrent(ir: &Ir, value: Value) -> bool {
    let mut around = value.block(ir).and_then(|block| block.parent(ir)).into_iter().flat_map(|op| op.ancestors(ir));
    around.any(|op| op.interface::<dyn Loop>(ir).is_some_and(|model| model.is_parallel(ir, op)))
}
