//! Finds the ops that must move for some values to be known earlier.

use tessir_ir_core::{Ir, Op, Value};

/// How many ops may move.
const MAX_OPS: usize = 32;

/// The ops that compute those of `values` that are `late`, each after those that it needs, if they are few and can run
/// anywhere.
fn computation(ir: &Ir, values: &[Value], is_late: &dyn Fn(Value) -> bool) -> Option<Vec<Op>> {
    let mut ops = Vec::new();
    values.iter().try_for_each(|&value| add(ir, value, is_late, &mut ops, MAX_OPS))?;
    Some(ops)
}

fn add(ir: &Ir, value: Value, is_late: &dyn Fn(Value) -> bool, ops: &mut Vec<Op>, depth: usize) -> Option<()> {
    if !is_late(value) || value.defining_op(ir).is_some_and(|op| ops.contains(&op)) {
        return Some(());
    }
    let op = value.defining_op(ir).filter(|op| op.regions(ir).is_empty() && op.is_speculatable(ir))?;
    let depth = depth.checked_sub(1)?;
    op.operands(ir).iter().try_for_each(|&operand| add(ir, operand, is_late, ops, depth))?;
    ops.push(op);
    (ops.len() <= MAX_OPS).then_some(())
}

/// The ops within `around` that must move before it for `values` to be known there.
pub(super) fn computation_within(ir: &Ir, values: &[Value], around: Op) -> Option<Vec<Op>> {
    computation(ir, values, &|value| value.is_defined_within(ir, around))
}

/// The ops from `point` on in its block that must move before it for `values` to be known there.
pub(super) fn computation_after(ir: &Ir, values: &[Value], point: Op) -> Option<Vec<Op>> {
    let is_late = |op: Op| op.block(ir) == point.block(ir) && !op.is_before(ir, point);
    computation(ir, values, &|value| value.defining_op(ir).is_some_and(is_late))
}
