//! The patterns of `scf.if`.

use tessir_ir_core::{Attr, Block, Builder, Changed, InsertPoint, Ir, Op, Use, Value};

use super::alternatives::simplify_results;
use super::{MAX_USES, forward, replace_with_block};
use crate::arith::{Select, XOrI, bool_constant};
use crate::blocks::end_of;
use crate::interfaces::append_results;
use crate::scf::If;

/// Merging rebuilds an op with all its results, so a long run of merges must not gather ever more.
const MAX_MERGED_RESULTS: usize = 32;

pub(in crate::scf) fn conditional(builder: &mut Builder, op: If) -> Option<Changed> {
    if let Some(holds) = op.condition(builder).constant(builder).and_then(Attr::as_bool) {
        let Some(taken) = block_for(builder, op, holds) else {
            builder.erase(op);
            return Some(Changed);
        };
        return replace_with_block(builder, *op, taken, &[]);
    }
    drop_empty_else(builder, op)
        .or_else(|| swap_negated(builder, op))
        .or_else(|| propagate_condition(builder, op))
        .or_else(|| simplify_results(builder, *op))
        .or_else(|| select_outer_values(builder, op))
        .or_else(|| merge_with_previous(builder, op))
        .or_else(|| merge_nested(builder, op))
}

/// The block that runs if the condition is `truth`.
fn block_for(ir: &Ir, op: If, truth: bool) -> Option<Block> {
    if truth { Some(op.then_block(ir)) } else { op.else_block(ir) }
}

fn only_yields(ir: &Ir, block: Block) -> bool {
    block.first_op(ir) == block.last_op(ir)
}

/// The condition that `value` is the opposite of.
fn negated(ir: &Ir, value: Value) -> Option<Value> {
    XOrI::defining(ir, value).filter(|xor| xor.rhs(ir).constant(ir) == Some(Attr::TRUE)).map(|xor| xor.lhs(ir))
}

fn drop_empty_else(ir: &mut Ir, op: If) -> Option<Changed> {
    let otherwise = op.else_block(ir).filter(|&block| op.outputs(ir).is_empty() && only_yields(ir, block))?;
    ir.erase_block(otherwise);
    Some(Changed)
}

fn swap_negated(ir: &mut Ir, op: If) -> Option<Changed> {
    let otherwise = op.else_block(ir)?;
    let condition = negated(ir, op.condition(ir))?;
    ir.move_block_to_end(op.then_block(ir), op.regions(ir)[1]);
    ir.move_block_to_end(otherwise, op.regions(ir)[0]);
    ir.set_operand(Use::new(*op, 0), condition);
    Some(Changed)
}

fn propagate_condition(builder: &mut Builder, op: If) -> Option<Changed> {
    let condition = op.condition(builder);
    [true, false].into_iter().find_map(|truth| {
        let block = block_for(builder, op, truth)?;
        assume_within(builder, block, condition, truth)
    })
}

/// Makes the uses of the condition `value` within `block` use what it is known to be there.
fn assume_within(builder: &mut Builder, block: Block, value: Value, truth: bool) -> Option<Changed> {
    // The `scf.if` itself always uses the condition. Skipping it saves a climb through all of its ancestors.
    let test = block.parent(builder);
    let is_within =
        |operand: &Use| Some(operand.user()) != test && operand.user().ancestor_in(builder, block).is_some();
    let uses: Vec<Use> = value.uses(builder).take(MAX_USES).filter(is_within).collect();
    if uses.is_empty() {
        return None;
    }
    let constant = bool_constant(builder, truth);
    uses.into_iter().for_each(|operand| builder.set_operand(operand, constant));
    Some(Changed)
}

/// A result that is one of two values from outside needs no region.
fn select_outer_values(builder: &mut Builder, op: If) -> Option<Changed> {
    let ends = [op.then_block(builder), op.else_block(builder)?].map(|it| end_of(builder, it));
    let condition = op.condition(builder);
    let mut selected = Vec::new();
    for (position, result) in op.outputs(builder).to_vec().into_iter().enumerate() {
        let [on_true, on_false] = ends.map(|end| end.operands(builder)[position]);
        if !on_true.is_defined_within(builder, *op) && !on_false.is_defined_within(builder, *op) {
            let choice = match (on_true.constant(builder), on_false.constant(builder)) {
                (Some(Attr::TRUE), Some(Attr::FALSE)) => condition,
                (Some(Attr::FALSE), Some(Attr::TRUE)) => {
                    let one = bool_constant(builder, true);
                    XOrI::build(builder, condition, one).result(builder)
                }
                _ => Select::build(builder, condition, on_true, on_false).result(builder),
            };
            selected.push((result, choice));
        }
    }
    forward(builder, selected)
}

/// Appends the blocks of `op` to those of an op right before it that tests the same condition, or its opposite.
fn merge_with_previous(ir: &mut Ir, op: If) -> Option<Changed> {
    let first = If::cast(ir, op.previous(ir)?)?;
    let ours = op.condition(ir);
    let theirs = first.condition(ir);
    let is_opposite = negated(ir, ours) == Some(theirs) || negated(ir, theirs) == Some(ours);
    let kept = first.outputs(ir).len();
    if (ours != theirs && !is_opposite) || kept + op.outputs(ir).len() > MAX_MERGED_RESULTS {
        return None;
    }
    for (region, truth) in [(first.regions(ir)[0], true), (first.regions(ir)[1], false)] {
        let Some(source) = block_for(ir, op, truth != is_opposite) else { continue };
        let target = region.entry(ir).unwrap_or_else(|| ir.append_block(region, &[], first.location(ir)));
        ir.ensure_terminator(target);
        append_block(ir, *first, source, end_of(ir, target));
    }
    let merged = append_results(ir, *first, &ir.types_of(op.outputs(ir)));
    let results = merged.results(ir)[kept..].to_vec();
    ir.replace(op, &results);
    Some(Changed)
}

/// Moves the ops of `source` before `end`, a yield of `first`, which then also yields what `source` did.
fn append_block(ir: &mut Ir, first: Op, source: Block, end: Op) {
    let mut yielded = end.operands(ir).to_vec();
    for (position, &value) in yielded.iter().enumerate() {
        let is_in_source = |ir: &Ir, operand: Use| operand.user().ancestor_in(ir, source).is_some();
        ir.replace_uses_where(first.results(ir)[position], value, is_in_source);
    }
    yielded.extend(ir.inline_body(source, InsertPoint::Before(end), &[]));
    ir.set_operands(end, &yielded);
}

/// Turns `if a { if b { .. } }` into `if a && b { .. }`, if both else blocks only yield the same values.
fn merge_nested(builder: &mut Builder, op: If) -> Option<Changed> {
    let then = op.then_block(builder);
    let end = end_of(builder, then);
    let inner = If::cast(builder, then.first_op(builder)?).filter(|inner| inner.next(builder) == Some(end))?;
    let fallback = |op: If| match op.else_block(builder) {
        Some(block) => only_yields(builder, block).then(|| end_of(builder, block).operands(builder)),
        None => Some(&[][..]),
    };
    if end.operands(builder) != inner.outputs(builder) || fallback(op)? != fallback(inner)? {
        return None;
    }
    let outer_test = op.condition(builder);
    let inner_test = inner.condition(builder);
    // An `and` would be poison if the inner condition is, even where the outer one kept it from being tested.
    let never = bool_constant(builder, false);
    let both = Select::build(builder, outer_test, inner_test, never).result(builder);
    builder.set_operand(Use::new(*op, 0), both);
    let taken = inner.then_block(builder);
    replace_with_block(builder, *inner, taken, &[])
}
