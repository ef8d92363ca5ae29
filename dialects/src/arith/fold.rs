//! Identities that hold for every operand, bit for bit. The integer ones also serve the `index` dialect.
//!
//! A commutative op has its constant on the right by the time it is canonical, but not when it has just been built.

use std::cmp::Ordering;

use tessir_ir_core::{ApFloat, ApInt, Folded, Ir, Op, OpDef, Scalar, Trait, Type, Value};

use super::sign::is_non_negative;
use super::{AddI, Bitcast, CmpF, CmpI, ExtF, ExtSI, ExtUI, FloatPredicate, IntPredicate, NegF, Select, SubI, TruncF};
use crate::interfaces::fold_constants;

/// The integer that `value` is, or that all its elements are.
pub(crate) fn uniform_int(ir: &Ir, value: Value) -> Option<ApInt> {
    if let Scalar::Int(int) = value.constant(ir)?.as_uniform(ir)? { Some(int) } else { None }
}

fn uniform_float(ir: &Ir, value: Value) -> Option<ApFloat> {
    value.constant(ir)?.as_uniform(ir)?.as_float()
}

/// Whether `value`, or each of its elements, is `wanted` wrapped to its width.
pub(crate) fn is_int(ir: &Ir, value: Value, wanted: i64) -> bool {
    uniform_int(ir, value).is_some_and(|int| int == ApInt::from_i64(int.width(), wanted))
}

/// Compares bits, so the zeros differ.
fn is_float(ir: &Ir, value: Value, wanted: f64) -> bool {
    uniform_float(ir, value).is_some_and(|float| {
        float == ApFloat::from_f64(float.format(), wanted) && float.to_f64().to_bits() == wanted.to_bits()
    })
}

/// `value` as a constant of the type of the op's result.
fn int_result(ir: &Ir, op: Op, value: i64) -> Option<Folded> {
    let ty = op.results(ir)[0].ty(ir);
    ir.uniform_attr(ApInt::from_i64(ty.element_or_self(ir).bit_width(ir)?, value), ty).map(Folded::from)
}

/// Folds constants, or else tries `rule` on the operands: in both orders if the op is commutative.
fn binary(ir: &Ir, op: Op, rule: impl Fn(Value, Value) -> Option<Folded>) -> Option<Folded> {
    let &[lhs, rhs] = op.operands(ir) else { return None };
    let exchanged = || if op.has(ir, Trait::Commutative) { rule(rhs, lhs) } else { None };
    fold_constants(ir, op).or_else(|| rule(lhs, rhs)).or_else(exchanged)
}

fn when(holds: bool, value: Value) -> Option<Folded> {
    holds.then_some(value.into())
}

/// If `value` is the result of an op `def` that has `known` as an operand, the other operand.
fn other_operand(ir: &Ir, value: Value, def: &OpDef, known: Value) -> Option<Value> {
    match *value.defining_op(ir).filter(|op| op.def(ir) == def)?.operands(ir) {
        [other, operand] | [operand, other] if operand == known => Some(other),
        _ => None,
    }
}

pub(crate) fn add(ir: &Ir, op: Op) -> Option<Folded> {
    binary(ir, op, |a, b| {
        let undone = || SubI::defining(ir, a).filter(|difference| difference.rhs(ir) == b);
        when(is_int(ir, b, 0), a).or_else(|| Some(undone()?.lhs(ir).into()))
    })
}

pub(crate) fn subtract(ir: &Ir, op: Op) -> Option<Folded> {
    binary(ir, op, |a, b| {
        if a == b {
            return int_result(ir, op, 0);
        }
        let subtracted_twice = || SubI::defining(ir, b).filter(|inner| inner.lhs(ir) == a).map(|inner| inner.rhs(ir));
        when(is_int(ir, b, 0), a)
            .or_else(|| other_operand(ir, a, AddI::DEF, b).or_else(subtracted_twice).map(Folded::from))
    })
}

pub(crate) fn multiply(ir: &Ir, op: Op) -> Option<Folded> {
    binary(ir, op, |a, b| when(is_int(ir, b, 1), a).or_else(|| when(is_int(ir, b, 0), b)))
}

pub(crate) fn divide(ir: &Ir, op: Op) -> Option<Folded> {
    binary(ir, op, |a, b| when(is_int(ir, b, 1), a))
}

pub(crate) fn remainder(ir: &Ir, op: Op) -> Option<Folded> {
    binary(ir, op, |_, b| if is_int(ir, b, 1) { int_result(ir, op, 0) } else { None })
}

pub(crate) fn shift(ir: &Ir, op: Op) -> Option<Folded> {
    binary(ir, op, |a, b| when(is_int(ir, b, 0), a))
}

/// Folds an op for which `x op x` is `x`, given its identity and its absorbing element for a width.
fn lattice(ir: &Ir, op: Op, bounds: impl Fn(u32) -> [ApInt; 2]) -> Option<Folded> {
    binary(ir, op, |a, b| match uniform_int(ir, b).map(|int| (bounds(int.width()), int)) {
        Some(([identity, _], int)) if int == identity => Some(a.into()),
        Some(([_, absorbing], int)) if int == absorbing => Some(b.into()),
        _ => when(a == b || other_operand(ir, a, op.def(ir), b).is_some(), a),
    })
}

/// Also folds the unsigned minimum, which has the same laws.
pub(crate) fn and(ir: &Ir, op: Op) -> Option<Folded> {
    lattice(ir, op, |width| [-1, 0].map(|bound| ApInt::from_i64(width, bound)))
}

/// Also folds the unsigned maximum, which has the same laws.
pub(crate) fn or(ir: &Ir, op: Op) -> Option<Folded> {
    lattice(ir, op, |width| [0, -1].map(|bound| ApInt::from_i64(width, bound)))
}

pub(crate) fn signed_max(ir: &Ir, op: Op) -> Option<Folded> {
    lattice(ir, op, |width| [ApInt::signed_min(width), !&ApInt::signed_min(width)])
        .or_else(|| binary(ir, op, |a, b| when(is_int(ir, b, 0) && is_non_negative(ir, a), a)))
}

pub(crate) fn signed_min(ir: &Ir, op: Op) -> Option<Folded> {
    lattice(ir, op, |width| [!&ApInt::signed_min(width), ApInt::signed_min(width)])
}

pub(crate) fn xor(ir: &Ir, op: Op) -> Option<Folded> {
    binary(ir, op, |a, b| {
        if a == b {
            int_result(ir, op, 0)
        } else {
            when(is_int(ir, b, 0), a).or_else(|| other_operand(ir, a, op.def(ir), b).map(Folded::from))
        }
    })
}

/// Only `-0.0` is an identity, as `-0.0 + 0.0` is `0.0`.
pub(super) fn add_floats(ir: &Ir, op: Op) -> Option<Folded> {
    binary(ir, op, |a, b| when(is_float(ir, b, -0.0), a))
}

pub(super) fn subtract_floats(ir: &Ir, op: Op) -> Option<Folded> {
    binary(ir, op, |a, b| when(is_float(ir, b, 0.0), a))
}

pub(super) fn scale_floats(ir: &Ir, op: Op) -> Option<Folded> {
    binary(ir, op, |a, b| when(is_float(ir, b, 1.0), a))
}

pub(super) fn maximum(ir: &Ir, op: Op) -> Option<Folded> {
    binary(ir, op, |a, b| when(a == b || is_float(ir, b, f64::NEG_INFINITY), a))
}

pub(super) fn minimum(ir: &Ir, op: Op) -> Option<Folded> {
    binary(ir, op, |a, b| when(a == b || is_float(ir, b, f64::INFINITY), a))
}

pub(super) fn extreme_number(ir: &Ir, op: Op) -> Option<Folded> {
    binary(ir, op, |a, b| when(a == b || uniform_float(ir, b).is_some_and(ApFloat::is_nan), a))
}

pub(super) fn negate(ir: &Ir, negation: NegF) -> Option<Folded> {
    fold_constants(ir, *negation).or_else(|| Some(NegF::defining(ir, negation.operand(ir))?.operand(ir).into()))
}

pub(super) fn narrow_float(ir: &Ir, narrowing: TruncF) -> Option<Folded> {
    fold_constants(ir, *narrowing).or_else(|| before_exact_widening(ir, narrowing.input(ir)).map(Folded::from))
}

/// The float that `value` is widened from, if that loses nothing.
pub(super) fn before_exact_widening(ir: &Ir, value: Value) -> Option<Value> {
    // More bits need not mean more range: only the usual formats are sure to hold each narrower one.
    let is_lossless = matches!(value.ty(ir).element_or_self(ir), Type::F32 | Type::F64);
    if !is_lossless {
        return None;
    }
    Some(ExtF::defining(ir, value)?.input(ir))
}

pub(super) fn bitcast(ir: &Ir, cast: Bitcast) -> Option<Folded> {
    when(cast.input(ir).ty(ir) == cast.result(ir).ty(ir), cast.input(ir)).or_else(|| fold_constants(ir, *cast))
}

/// Folds a comparison of constants, or of a value with itself.
pub(crate) fn compare(ir: &Ir, op: Op, predicate: IntPredicate) -> Option<Folded> {
    let of_equals = predicate.accepts(Ordering::Equal);
    binary(ir, op, |a, b| if a == b { int_result(ir, op, of_equals.into()) } else { None })
}

pub(super) fn compare_ints(ir: &Ir, comparison: CmpI) -> Option<Folded> {
    let lhs = comparison.lhs(ir);
    let rhs = comparison.rhs(ir);
    let predicate = comparison.predicate(ir);
    // Testing an `i1`, or a widened one, for being true gives that `i1`. A wider value does not have the result's type,
    // so `Op::fold` drops it.
    let widened = lhs.defining_op(ir).filter(|op| [ExtSI::DEF, ExtUI::DEF].contains(&op.def(ir)));
    let tested = match predicate {
        IntPredicate::Ne if is_int(ir, rhs, 0) => Some(widened.map_or(lhs, |op| op.operands(ir)[0])),
        IntPredicate::Eq if is_int(ir, rhs, 1) => Some(lhs),
        _ => None,
    };
    let by_sign = || int_result(ir, *comparison, outcome_by_sign(ir, lhs, rhs, predicate)?.into());
    compare(ir, *comparison, predicate).or_else(by_sign).or(tested.map(Folded::from))
}

/// The outcome of comparing a number that is not negative with a constant that is not positive, if that decides it.
fn outcome_by_sign(ir: &Ir, lhs: Value, rhs: Value, predicate: IntPredicate) -> Option<bool> {
    use IntPredicate::*;
    let bound = uniform_int(ir, rhs)?;
    let is_decided = match predicate {
        Slt | Sge => bound.is_negative() || bound.is_zero(),
        Eq | Ne | Sle | Sgt => bound.is_negative(),
        Ult | Ule | Ugt | Uge => false,
    };
    (is_decided && is_non_negative(ir, lhs)).then(|| predicate.accepts(Ordering::Greater))
}

pub(super) fn compare_floats(ir: &Ir, comparison: CmpF) -> Option<Folded> {
    let nan = || comparison.operands(ir).iter().filter_map(|&it| uniform_float(ir, it)).find(|it| it.is_nan());
    let with_nan = |nan| int_result(ir, *comparison, comparison.predicate(ir).holds(nan, nan).into());
    match comparison.predicate(ir) {
        FloatPredicate::False => int_result(ir, *comparison, 0),
        FloatPredicate::True => int_result(ir, *comparison, 1),
        _ => fold_constants(ir, *comparison).or_else(|| with_nan(nan()?)),
    }
}

pub(super) fn select(ir: &Ir, select: Select) -> Option<Folded> {
    let condition = select.condition(ir);
    let chosen = select.true_value(ir);
    let other = select.false_value(ir);
    if chosen == other || is_int(ir, condition, 1) {
        return Some(chosen.into());
    }
    if is_int(ir, condition, 0) {
        return Some(other.into());
    }
    if condition.ty(ir) == chosen.ty(ir) && is_int(ir, chosen, 1) && is_int(ir, other, 0) {
        return Some(condition.into());
    }
    let compares_choices = |it: &CmpI| it.operands(ir) == [chosen, other] || it.operands(ir) == [other, chosen];
    match CmpI::defining(ir, condition).filter(compares_choices).map(|comparison| comparison.predicate(ir)) {
        Some(IntPredicate::Eq) => Some(other.into()),
        Some(IntPredicate::Ne) => Some(chosen.into()),
        _ => fold_constants(ir, *select),
    }
}
