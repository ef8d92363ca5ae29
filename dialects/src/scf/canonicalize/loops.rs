//! The patterns of `scf.for` and `scf.while`.

use hashbrown::HashMap;
use tessir_ir_core::{Attr, Builder, Changed, InsertPoint, Ir, Op, Use, Value};

use super::{MAX_USES, forward, replace_with_block, retain_operands, some_dropped};
use crate::arith::{CmpI, bool_constant};
use crate::blocks::end_of;
use crate::interfaces::retain_results;
use crate::scf::{For, While};
use crate::tensor;

pub(in crate::scf) fn for_loop(builder: &mut Builder, op: For) -> Option<Changed> {
    let body = op.body(builder);
    let inits = op.inits(builder).to_vec();
    let entering = [&[op.lower(builder)], &inits[..]].concat();
    match op.trip_count(builder) {
        Some(0) => {
            builder.replace(op, &inits);
            Some(Changed)
        }
        Some(1) => replace_with_block(builder, *op, body, &entering),
        _ => bypass_carried_values(builder, op)
            .or_else(|| drop_unused_carried_values(builder, op))
            .or_else(|| carry_uncast_tensors(builder, op)),
    }
}

/// Bypasses a carried value that never changes or that repeats another, and a result that is sure to be an outer value.
fn bypass_carried_values(ir: &mut Ir, op: For) -> Option<Changed> {
    let mut first_with = HashMap::new();
    let mut equals = Vec::new();
    for (position, (&init, &next)) in op.inits(ir).iter().zip(op.yielded(ir)).enumerate() {
        let argument = op.iter_args(ir)[position];
        let result = op.outputs(ir)[position];
        if next == argument || next == init {
            equals.extend([(argument, init), (result, init)]);
            continue;
        }
        let (first_argument, first_result) = *first_with.entry((init, next)).or_insert((argument, result));
        let ends_as_next = op.trip_count(ir).is_some() && !next.is_defined_within(ir, *op);
        equals.extend([(argument, first_argument), (result, if ends_as_next { next } else { first_result })]);
    }
    forward(ir, equals)
}

/// Whether anything uses `argument`, other than `end` to hand it back to the same position.
fn is_read(ir: &Ir, argument: Value, end: Op, position: usize) -> bool {
    argument.uses(ir).any(|operand| operand != Use::new(end, position))
}

fn drop_unused_carried_values(ir: &mut Ir, op: For) -> Option<Changed> {
    let body = op.body(ir);
    let end = end_of(ir, body);
    let is_kept = some_dropped(op.inits(ir).len(), |position| {
        op.outputs(ir)[position].is_used(ir) || is_read(ir, op.iter_args(ir)[position], end, position)
    })?;
    retain_operands(ir, end, 0, &is_kept);
    retain_operands(ir, *op, For::FIRST_INIT, &is_kept);
    ir.retain_arguments(body, |position| position == 0 || is_kept[position - 1]);
    retain_results(ir, *op, |position| is_kept[position]);
    Some(Changed)
}

/// Carries each tensor with the static sizes that casts take from it before the loop and before each yield.
fn carry_uncast_tensors(builder: &mut Builder, op: For) -> Option<Changed> {
    let end = end_of(builder, op.body(builder));
    let mut changed = None;
    for position in 0..op.inits(builder).len() {
        let Some([init, next]) = uncast_tensors(builder, op, position) else { continue };
        builder.set_operand(Use::new(*op, For::FIRST_INIT + position), init);
        builder.set_operand(Use::new(end, position), next);
        let precise = init.ty(builder);
        for value in [op.iter_args(builder)[position], op.outputs(builder)[position]] {
            let vague = value.ty(builder);
            let point = InsertPoint::after_definition(builder, value);
            builder.set_type(value, precise);
            let cast = tensor::cast(&mut builder.at(point), value, vague);
            builder.replace_uses_where(value, cast, |ir, operand| Some(operand.user()) != cast.defining_op(ir));
        }
        changed = Some(Changed);
    }
    changed
}

/// What the init and the yielded value at `position` are casts of, if those have one type, with a static shape.
fn uncast_tensors(ir: &Ir, op: For, position: usize) -> Option<[Value; 2]> {
    let init = tensor::Cast::defining(ir, op.inits(ir)[position])?.source(ir);
    let next = tensor::Cast::defining(ir, op.yielded(ir)[position])?.source(ir);
    let precise = init.ty(ir);
    let is_sharper = precise.has_static_shape(ir) && precise != op.inits(ir)[position].ty(ir);
    (is_sharper && next.ty(ir) == precise).then_some([init, next])
}

pub(in crate::scf) fn while_loop(builder: &mut Builder, op: While) -> Option<Changed> {
    if op.condition(builder).condition(builder).constant(builder) == Some(Attr::FALSE) {
        let before = op.before(builder);
        let inits = op.inits(builder).to_vec();
        let point = builder.point();
        let tested = builder.inline_body(before, point, &inits);
        builder.replace(op, &tested[1..]);
        return Some(Changed);
    }
    bypass_invariant_arguments(builder, op)
        .or_else(|| bypass_forwarded_values(builder, op))
        .or_else(|| assume_condition(builder, op))
        .or_else(|| drop_unused_arguments(builder, op))
        .or_else(|| drop_unused_forwarded_values(builder, op))
}

/// Bypasses an argument of the first block that comes back as it was.
fn bypass_invariant_arguments(ir: &mut Ir, op: While) -> Option<Changed> {
    let origin = |value: Value| {
        if value.block(ir) == Some(op.after(ir)) && value.defining_op(ir).is_none() {
            op.condition(ir).values(ir)[value.position(ir)]
        } else {
            value
        }
    };
    let carried = op.before(ir).arguments(ir).iter().zip(op.inits(ir)).zip(op.yielded(ir));
    let invariant = carried.filter(|&((argument, init), &next)| [*argument, *init].contains(&origin(next)));
    let equals: Vec<_> = invariant.map(|((&argument, &init), _)| (argument, init)).collect();
    forward(ir, equals)
}

/// Bypasses what the condition forwards from outside the loop, or for a second time.
fn bypass_forwarded_values(ir: &mut Ir, op: While) -> Option<Changed> {
    let mut first_with = HashMap::new();
    let mut equals = Vec::new();
    for (position, &value) in op.condition(ir).values(ir).iter().enumerate() {
        let receivers = [op.after(ir).arguments(ir)[position], op.outputs(ir)[position]];
        let same =
            if value.is_defined_within(ir, *op) { *first_with.entry(value).or_insert(receivers) } else { [value; 2] };
        equals.extend(receivers.into_iter().zip(same));
    }
    forward(ir, equals)
}

/// The condition holds in the second block, so a forwarded copy of it or the same comparison is a constant there.
fn assume_condition(builder: &mut Builder, op: While) -> Option<Changed> {
    let test = op.condition(builder).condition(builder);
    let mut known = Vec::new();
    for (&value, &argument) in op.condition(builder).values(builder).iter().zip(op.after(builder).arguments(builder)) {
        if value == test && argument.is_used(builder) {
            known.push((argument, true));
        }
        let Some(first) = CmpI::defining(builder, test) else { continue };
        let renamed = [first.lhs(builder), first.rhs(builder)].map(|side| if side == value { argument } else { side });
        let repeats = argument.users(builder).take(MAX_USES).filter_map(|user| CmpI::cast(builder, user));
        for again in repeats.filter(|again| again.operands(builder) == renamed && again.is_used(builder)) {
            let ours = again.predicate(builder);
            let theirs = first.predicate(builder);
            if ours == theirs || ours == theirs.negated() {
                known.push((again.result(builder), ours == theirs));
            }
        }
    }
    let equals: Vec<_> = known.into_iter().map(|(value, truth)| (value, bool_constant(builder, truth))).collect();
    forward(builder, equals)
}

fn drop_unused_arguments(ir: &mut Ir, op: While) -> Option<Changed> {
    let before = op.before(ir);
    let is_kept = some_dropped(op.inits(ir).len(), |position| before.arguments(ir)[position].is_used(ir))?;
    retain_operands(ir, *op, 0, &is_kept);
    retain_operands(ir, end_of(ir, op.after(ir)), 0, &is_kept);
    ir.retain_arguments(before, |position| is_kept[position]);
    Some(Changed)
}

fn drop_unused_forwarded_values(ir: &mut Ir, op: While) -> Option<Changed> {
    let after = op.after(ir);
    let is_kept = some_dropped(op.outputs(ir).len(), |position| {
        op.outputs(ir)[position].is_used(ir) || after.arguments(ir)[position].is_used(ir)
    })?;
    retain_operands(ir, *op.condition(ir), 1, &is_kept);
    ir.retain_arguments(after, |position| is_kept[position]);
    retain_results(ir, *op, |position| is_kept[position]);
    Some(Changed)
}
