//! Simplifications that need no knowledge of a block's predecessors. `--canonicalize` does those that do.

use hashbrown::HashSet;
use tessir_ir_core::{Attr, Block, Builder, Changed, Ir, Op, Value};

use super::ops::Jump;
use super::{Assert, Br, CondBr, Switch};
use crate::arith::Select;
use crate::ub::Unreachable;

pub(super) fn assert(builder: &mut Builder, op: Assert) -> Option<Changed> {
    if op.condition(builder).constant(builder) != Some(Attr::TRUE) {
        return None;
    }
    builder.erase(op);
    Some(Changed)
}

pub(super) fn cond_br(builder: &mut Builder, op: CondBr) -> Option<Changed> {
    let on_true = op.on_true(builder);
    let on_false = op.on_false(builder);
    let jump = match known_condition(builder, op) {
        Some(true) => (on_true, op.true_arguments(builder).to_vec()),
        Some(false) => (on_false, op.false_arguments(builder).to_vec()),
        None if on_true == on_false => (on_true, select_arguments(builder, op)),
        None => return None,
    };
    replace_with_jump(builder, *op, &jump)
}

/// The condition, if it is a constant or if the other way leads straight to `ub.unreachable`.
fn known_condition(ir: &Ir, op: CondBr) -> Option<bool> {
    match op.condition(ir).constant(ir).and_then(Attr::as_bool) {
        None if is_unreachable(ir, op.on_false(ir)) => Some(true),
        None if is_unreachable(ir, op.on_true(ir)) => Some(false),
        constant => constant,
    }
}

fn is_unreachable(ir: &Ir, block: Block) -> bool {
    block.first_op(ir).is_some_and(|first| Unreachable::cast(ir, first).is_some())
}

fn select_arguments(builder: &mut Builder, op: CondBr) -> Vec<Value> {
    let condition = op.condition(builder);
    let pairs = op.true_arguments(builder).to_vec().into_iter().zip(op.false_arguments(builder).to_vec());
    let select = |(a, b)| if a == b { a } else { Select::build(builder, condition, a, b).result(builder) };
    pairs.map(select).collect()
}

pub(super) fn switch(builder: &mut Builder, op: Switch) -> Option<Changed> {
    let flag = op.flag(builder);
    let default = (op.default(builder), op.default_arguments(builder).to_vec());
    let mut cases: Vec<_> = op.cases(builder).map(|(value, block, values)| (value, (block, values.to_vec()))).collect();
    if let Some(known) = flag.constant(builder).and_then(|attr| attr.as_ap_int(builder)) {
        let taken = cases.into_iter().find(|(value, _)| value == known).map_or(default, |(_, jump)| jump);
        return replace_with_jump(builder, *op, &taken);
    }
    // A case that repeats an earlier value is never taken, and must stay so when the earlier one is dropped.
    let mut seen = HashSet::new();
    cases.retain(|(value, jump)| seen.insert(value.clone()) && *jump != default);
    if cases.is_empty() {
        return replace_with_jump(builder, *op, &default);
    }
    if cases.len() == op.case_destinations(builder).len() {
        return None;
    }
    let shorter = Switch::with_cases(builder, flag, default, cases);
    builder.copy_discardable_attrs(op, shorter);
    builder.erase(op);
    Some(Changed)
}

fn replace_with_jump(builder: &mut Builder, op: Op, (block, arguments): &Jump) -> Option<Changed> {
    Br::build(builder, arguments, *block);
    builder.erase(op);
    Some(Changed)
}
