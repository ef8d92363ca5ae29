//! Simplifications that need no knowledge of a block's predecessors. `--canonicalize` does those that do.

use hashbrown::HashSet;
use tessir_ir_core::{Attr, Block, Builder, Changed, Ir, Op, Value};

use super::ops::Jump;
use super::{Assert, Br, CondBr, Switch};
use crate::arith::Select;
use crate::ub::Unreachable;

pub(super) fn assert(builder: &mut Builder, op: Assert) -> Option<Changed> {
    (op.condition(builder).constant(builder)? == Attr::TRUE).then(|| builder.erase(op))?;
    Some(Changed)
}

pub(super) fn cond_br(builder: &mut Builder, op: CondBr) -> Option<Changed> {
    let on_true = op.on_true(builder);
    let on_false = op.on_false(builder);
    let jumps = |ir: &Ir| [(on_false, op.false_arguments(ir).to_vec()), (on_true, op.true_arguments(ir).to_vec())];
    let known = op.condition(builder).constant(builder).and_then(Attr::as_bool);
    let only_defined = || [(on_false, true), (on_true, false)].into_iter().find(|&(block, _)| is_trap(builder, block));
    let jump = match known.or_else(|| Some(only_defined()?.1)) {
        Some(holds) => jumps(builder)[usize::from(holds)].clone(),
        None if on_true == on_false => (on_true, select_arguments(builder, op)),
        None => return None,
    };
    replace_with_jump(builder, *op, &jump)
}

fn is_trap(ir: &Ir, block: Block) -> bool {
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
    // A case that repeats an earlier value is never taken, and must not come to light when that one is dropped.
    let mut seen = HashSet::new();
    cases.retain(|(value, jump)| seen.insert(value.clone()) && *jump != default);
    if cases.is_empty() {
        return replace_with_jump(builder, *op, &default);
    }
    (cases.len() < op.case_destinations(builder).len()).then(|| {
        let shorter = Switch::with_cases(builder, flag, default, cases);
        builder.copy_discardable_attrs(op, shorter);
        builder.erase(op);
        Changed
    })
}

fn replace_with_jump(builder: &mut Builder, op: Op, (block, arguments): &Jump) -> Option<Changed> {
    Br::build(builder, arguments, *block);
    builder.erase(op);
    Some(Changed)
}
