//! Rewrites that make new ops. New ops carry no overflow flags, which can only make them more defined.

use tessir_ir_core::{ApInt, Builder, Changed, Ir, Op, OpDef, OpState, Type, Use, Value};

use super::fold::{before_exact_widening, is_int, uniform_int};
use super::*;
use crate::interfaces::{Evaluate, constant_result};
use crate::typing::cast_types;

/// Makes an op of one result, with no attributes.
pub(crate) fn build_plain(builder: &mut Builder, def: &'static OpDef, operands: &[Value], ty: Type) -> Value {
    let mut state = OpState::new(def);
    // Each operand is a group of its own.
    for &operand in operands {
        state.add_operands(&[operand]);
    }
    builder.create(state.add_results(&[ty])).results(builder)[0]
}

/// Replaces `op`, which has one result, with a plain op.
fn replace_with(builder: &mut Builder, op: Op, def: &'static OpDef, operands: &[Value]) -> Option<Changed> {
    let value = build_plain(builder, def, operands, op.results(builder)[0].ty(builder));
    builder.replace(op, &[value]);
    Some(Changed)
}

/// Makes a constant of the kind that goes with the dialect of `op`.
fn constant_for(builder: &mut Builder, op: Op, value: ApInt) -> Option<Value> {
    let ty = op.results(builder)[0].ty(builder);
    let attr = builder.uniform_attr(value, ty)?;
    builder.materialize(op.def(builder), attr, ty)
}

/// `offset + variable` or `offset - variable`.
struct Shifted {
    variable: Value,
    is_negated: bool,
    offset: ApInt,
}

impl Shifted {
    fn of(ir: &Ir, op: Op) -> Option<Self> {
        let is_difference = op.def(ir) == SubI::DEF;
        if !is_difference && op.def(ir) != AddI::DEF {
            return None;
        }
        let &[lhs, rhs] = op.operands(ir) else { return None };
        match (uniform_int(ir, lhs), uniform_int(ir, rhs)) {
            (None, Some(offset)) if is_difference => Some(Self { variable: lhs, is_negated: false, offset: -&offset }),
            (None, Some(offset)) => Some(Self { variable: lhs, is_negated: false, offset }),
            (Some(offset), None) => Some(Self { variable: rhs, is_negated: is_difference, offset }),
            _ => None,
        }
    }
}

pub(super) fn sum(builder: &mut Builder, op: Op) -> Option<Changed> {
    merge_offsets(builder, op).or_else(|| add_negation(builder, op)).or_else(|| cancel_minuend(builder, op))
}

/// `(x + 1) + 2` becomes `x + 3`, and likewise with any mix of sums and differences.
fn merge_offsets(builder: &mut Builder, op: Op) -> Option<Changed> {
    let outer = Shifted::of(builder, op)?;
    let inner = Shifted::of(builder, outer.variable.defining_op(builder).filter(|&inner| inner != op)?)?;
    let offset = if outer.is_negated { &outer.offset - &inner.offset } else { &outer.offset + &inner.offset };
    let offset = constant_for(builder, op, offset)?;
    if outer.is_negated == inner.is_negated {
        replace_with(builder, op, AddI::DEF, &[inner.variable, offset])
    } else {
        replace_with(builder, op, SubI::DEF, &[offset, inner.variable])
    }
}

/// `x + y * -1` becomes `x - y`.
fn add_negation(builder: &mut Builder, op: Op) -> Option<Changed> {
    let sum = AddI::cast(builder, op)?;
    let negated = |value| MulI::defining(builder, value).filter(|it| is_int(builder, it.rhs(builder), -1));
    let orders = [(sum.lhs(builder), sum.rhs(builder)), (sum.rhs(builder), sum.lhs(builder))];
    let operands = orders.into_iter().find_map(|(kept, other)| Some([kept, negated(other)?.lhs(builder)]))?;
    replace_with(builder, op, SubI::DEF, &operands)
}

/// `(x - y) - x` becomes `0 - y`.
fn cancel_minuend(builder: &mut Builder, op: Op) -> Option<Changed> {
    let outer = SubI::cast(builder, op)?;
    let inner = SubI::defining(builder, outer.lhs(builder)).filter(|it| it.lhs(builder) == outer.rhs(builder))?;
    let subtrahend = inner.rhs(builder);
    let zero = constant_for(builder, op, ApInt::from_i64(bit_width(builder, subtrahend.ty(builder))?, 0))?;
    replace_with(builder, op, SubI::DEF, &[zero, subtrahend])
}

/// `(x op 2) op 3` becomes `x op (2 op 3)`, for an op that is associative.
pub(crate) fn merge_constants(builder: &mut Builder, op: Op) -> Option<Changed> {
    let def = op.def(builder);
    let &[lhs, rhs] = op.operands(builder) else { return None };
    let inner = lhs.defining_op(builder).filter(|&inner| inner != op && inner.def(builder) == def)?;
    let &[variable, first] = inner.operands(builder) else { return None };
    let first = uniform_int(builder, first)?;
    let second = uniform_int(builder, rhs)?;
    let kernel = op.interface::<dyn Evaluate>(builder)?.kernel(builder, op.results(builder)[0]);
    let merged = kernel.apply(&[&first.into(), &second.into()]).ok()?.as_int()?.clone();
    let merged = constant_for(builder, op, merged)?;
    replace_with(builder, op, def, &[variable, merged])
}

/// If both operands of `op` are widened from one type in one way: that way, and the narrow values.
fn widened_operands(ir: &Ir, op: Op) -> Option<(&'static OpDef, [Value; 2])> {
    let lhs = op.operands(ir)[0].defining_op(ir)?;
    let rhs = op.operands(ir)[1].defining_op(ir)?;
    let def = lhs.def(ir);
    if def != rhs.def(ir) || ![ExtSI::DEF, ExtUI::DEF].contains(&def) {
        return None;
    }
    let narrow = [lhs, rhs].map(|widening| widening.operands(ir)[0]);
    (narrow[0].ty(ir) == narrow[1].ty(ir)).then_some((def, narrow))
}

/// A bitwise op works on narrow values before they are widened.
pub(super) fn bitwise(builder: &mut Builder, op: Op) -> Option<Changed> {
    let Some((widening, narrow)) = widened_operands(builder, op) else { return merge_constants(builder, op) };
    let combined = build_plain(builder, op.def(builder), &narrow, narrow[0].ty(builder));
    replace_with(builder, op, widening, &[combined])
}

/// The value that `value` is the complement of.
fn complemented(ir: &Ir, value: Value) -> Option<Value> {
    XOrI::defining(ir, value).filter(|xor| is_int(ir, xor.rhs(ir), -1)).map(|xor| xor.lhs(ir))
}

/// The complement of a comparison is the opposite comparison.
pub(super) fn xor(builder: &mut Builder, xor: XOrI) -> Option<Changed> {
    let Some(inner) = complemented(builder, xor.result(builder)).and_then(|it| CmpI::defining(builder, it)) else {
        return bitwise(builder, *xor);
    };
    let opposite = CmpI::build(builder, inner.lhs(builder), inner.rhs(builder), inner.predicate(builder).negated());
    builder.replace_with_op(xor, opposite);
    Some(Changed)
}

/// Puts a constant on the right, and tests narrow values for equality before they are widened.
pub(super) fn comparison(builder: &mut Builder, op: CmpI) -> Option<Changed> {
    let lhs = op.lhs(builder);
    let rhs = op.rhs(builder);
    let predicate = op.predicate(builder);
    let ([lhs, rhs], predicate) = match predicate {
        _ if lhs.constant(builder).is_some() && rhs.constant(builder).is_none() => ([rhs, lhs], predicate.swapped()),
        IntPredicate::Eq | IntPredicate::Ne => (widened_operands(builder, *op)?.1, predicate),
        _ => return None,
    };
    let simpler = CmpI::build(builder, lhs, rhs, predicate);
    builder.replace_with_op(op, simpler);
    Some(Changed)
}

pub(super) fn select(builder: &mut Builder, select: Select) -> Option<Changed> {
    let condition = select.condition(builder);
    let chosen = select.true_value(builder);
    let other = select.false_value(builder);
    if let Some(opposite) = complemented(builder, condition) {
        return replace_with(builder, *select, Select::DEF, &[opposite, other, chosen]);
    }
    for position in [1, 2] {
        let inner = Select::defining(builder, select.operands(builder)[position]);
        if let Some(inner) = inner.filter(|&inner| inner != select && inner.condition(builder) == condition) {
            let decided = inner.operands(builder)[position];
            builder.set_operand(Use::new(*select, position), decided);
            return Some(Changed);
        }
    }
    let ty = chosen.ty(builder);
    if ty == Type::I1 && is_int(builder, chosen, 0) && is_int(builder, other, 1) {
        return replace_with(builder, *select, XOrI::DEF, &[condition, other]);
    }
    let is_wider = ty.is_signless_int(builder) && ty.bit_width(builder) > Some(1);
    if is_wider && is_int(builder, chosen, 1) && is_int(builder, other, 0) {
        return replace_with(builder, *select, ExtUI::DEF, &[condition]);
    }
    None
}

/// `-x * -y` becomes `x * y`, and likewise for a quotient.
pub(super) fn cancel_negations(builder: &mut Builder, op: Op) -> Option<Changed> {
    let plain = |position: usize| Some(NegF::defining(builder, op.operands(builder)[position])?.operand(builder));
    let operands = [plain(0)?, plain(1)?];
    builder.set_operands(op, &operands);
    Some(Changed)
}

/// Folds an op of two results, or drops its second half if that is unused.
pub(super) fn extended(builder: &mut Builder, op: Op) -> Option<Changed> {
    let &[low, high] = op.results(builder) else { return None };
    let folded = |result| constant_result(builder, result, |kernel, operands| kernel.apply(operands).ok());
    if let Some(constants) = folded(low).zip(folded(high)) {
        let values = <[_; 2]>::from(constants).map(|attr| constant(builder, attr));
        builder.replace(op, &values);
        return Some(Changed);
    }
    if high.is_used(builder) {
        return None;
    }
    let def = if op.def(builder) == AddUIExtended::DEF { AddI::DEF } else { MulI::DEF };
    let operands = op.operands(builder).to_vec();
    let value = build_plain(builder, def, &operands, low.ty(builder));
    builder.replace_uses(low, value);
    builder.erase(op);
    Some(Changed)
}

/// How a cast between integers fills the bits that it adds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fill {
    Sign,
    Zeros,
    /// It adds none.
    Nothing,
}

fn fill_of(ir: &Ir, cast: Op) -> Option<Fill> {
    let fill = match cast.def(ir) {
        def if def == ExtSI::DEF || def == IndexCast::DEF => Fill::Sign,
        def if def == ExtUI::DEF || def == IndexCastUI::DEF || def == TruncI::DEF => Fill::Zeros,
        _ => return None,
    };
    let [from, to] = cast_types(ir, cast).map(|ty| bit_width(ir, ty));
    (!cast.results(ir)[0].ty(ir).is_memref(ir)).then_some(if to > from { fill } else { Fill::Nothing })
}

fn bit_width(ir: &Ir, ty: Type) -> Option<u32> {
    ty.element_or_self(ir).bit_width(ir)
}

/// Two casts between integers and indices become one or none, unless bits are dropped and then filled in.
pub(super) fn integer_casts(builder: &mut Builder, outer: Op) -> Option<Changed> {
    let inner = outer.operands(builder)[0].defining_op(builder).filter(|&inner| inner != outer)?;
    let fills = (fill_of(builder, inner)?, fill_of(builder, outer)?);
    let [from, middle] = cast_types(builder, inner);
    let [_, to] = cast_types(builder, outer);
    let fill = match fills {
        (fill, Fill::Nothing) | (fill @ Fill::Zeros, _) | (fill @ Fill::Sign, Fill::Sign) => fill,
        (Fill::Nothing, fill) if bit_width(builder, from) == bit_width(builder, middle) => fill,
        _ => return None,
    };
    let source = inner.operands(builder)[0];
    if from == to {
        builder.replace(outer, &[source]);
        return Some(Changed);
    }
    let def = match ([from, to].map(|ty| ty.element_or_self(builder) == Type::INDEX), fill) {
        ([true, true], _) => return None,
        ([false, false], _) if bit_width(builder, to) == bit_width(builder, from) => return None,
        ([false, false], _) if bit_width(builder, to) < bit_width(builder, from) => TruncI::DEF,
        ([false, false], Fill::Zeros) => ExtUI::DEF,
        ([false, false], _) => ExtSI::DEF,
        (_, Fill::Zeros) => IndexCastUI::DEF,
        _ => IndexCast::DEF,
    };
    replace_with(builder, outer, def, &[source])
}

pub(super) fn bitcasts(builder: &mut Builder, outer: Bitcast) -> Option<Changed> {
    let source = Bitcast::defining(builder, outer.input(builder)).filter(|&inner| inner != outer)?.input(builder);
    builder.set_operands(outer, &[source]);
    Some(Changed)
}

/// Rounds a float directly that is widened exactly and then narrowed below its first width.
pub(super) fn float_casts(builder: &mut Builder, narrowing: TruncF) -> Option<Changed> {
    let source = before_exact_widening(builder, narrowing.input(builder))?;
    if bit_width(builder, source.ty(builder)) <= bit_width(builder, narrowing.result(builder).ty(builder)) {
        return None;
    }
    builder.set_operands(narrowing, &[source]);
    Some(Changed)
}
