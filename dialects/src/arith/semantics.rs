//! What each op computes. The functions that are visible in the crate also serve `index` and `vector`.

use std::cmp::Ordering;

use tessir_ir_core::define::Property;
use tessir_ir_core::{ApFloat, ApInt, Context, FloatFormat, Ir, Rounding, Scalar, Value};

use super::*;
use crate::interfaces::{Computed, Kernel, NoNumber, Semantics};

pub(super) static SEMANTICS: Semantics = &[
    (AddI::DEF, |ir, result| wrapping(ir, result, |a, b| a + b)),
    (SubI::DEF, |ir, result| wrapping(ir, result, |a, b| a - b)),
    (MulI::DEF, |ir, result| wrapping(ir, result, |a, b| a * b)),
    (ShLI::DEF, shift_left),
    (ShRSI::DEF, |ir, result| shift_right(ir, result, ApInt::shift_right_signed)),
    (ShRUI::DEF, |ir, result| shift_right(ir, result, ApInt::shift_right_unsigned)),
    (DivSI::DEF, |ir, result| division(ir, result, divide_signed)),
    (DivUI::DEF, |ir, result| division(ir, result, divide_unsigned)),
    (CeilDivSI::DEF, |_, _| Kernel::of_ints(ceil_divide_signed)),
    (CeilDivUI::DEF, |_, _| Kernel::of_ints(ceil_divide_unsigned)),
    (FloorDivSI::DEF, |_, _| Kernel::of_ints(floor_divide_signed)),
    (RemSI::DEF, |_, _| Kernel::of_ints(remainder_signed)),
    (RemUI::DEF, |_, _| Kernel::of_ints(remainder_unsigned)),
    (AndI::DEF, |_, _| AtomicRmwKind::AndI.kernel()),
    (OrI::DEF, |_, _| AtomicRmwKind::OrI.kernel()),
    (XOrI::DEF, |_, _| AtomicRmwKind::XOrI.kernel()),
    (MaxSI::DEF, |_, _| AtomicRmwKind::MaxS.kernel()),
    (MaxUI::DEF, |_, _| AtomicRmwKind::MaxU.kernel()),
    (MinSI::DEF, |_, _| AtomicRmwKind::MinS.kernel()),
    (MinUI::DEF, |_, _| AtomicRmwKind::MinU.kernel()),
    (AddUIExtended::DEF, add_extended),
    (MulSIExtended::DEF, |ir, result| multiply_extended(ir, result, ApInt::resize_signed)),
    (MulUIExtended::DEF, |ir, result| multiply_extended(ir, result, ApInt::resize_unsigned)),
    (AddF::DEF, |_, _| AtomicRmwKind::AddF.kernel()),
    (SubF::DEF, |_, _| Kernel::of_floats(|[a, b]| Ok(a - b))),
    (MulF::DEF, |_, _| AtomicRmwKind::MulF.kernel()),
    (DivF::DEF, |_, _| Kernel::of_floats(|[a, b]| Ok(a / b))),
    (RemF::DEF, |_, _| Kernel::of_floats(|[a, b]| Ok(a % b))),
    (NegF::DEF, |_, _| Kernel::of_floats(|[a]| Ok(-a))),
    (MaximumF::DEF, |_, _| AtomicRmwKind::MaximumF.kernel()),
    (MinimumF::DEF, |_, _| AtomicRmwKind::MinimumF.kernel()),
    (MaxNumF::DEF, |_, _| AtomicRmwKind::MaxNumF.kernel()),
    (MinNumF::DEF, |_, _| AtomicRmwKind::MinNumF.kernel()),
    (CmpI::DEF, |ir, result| compare_ints(attribute::<IntPredicate>(ir, result, "predicate"))),
    (CmpF::DEF, compare_floats),
    (Select::DEF, |_, _| Kernel::new(select)),
    (ExtSI::DEF, resize_signed),
    (ExtUI::DEF, resize_unsigned),
    (IndexCast::DEF, resize_signed),
    (IndexCastUI::DEF, resize_unsigned),
    (TruncI::DEF, truncate),
    (SIToFP::DEF, |ir, result| to_float(ir, result, ApFloat::from_signed)),
    (UIToFP::DEF, |ir, result| to_float(ir, result, ApFloat::from_unsigned)),
    (FPToSI::DEF, |ir, result| to_int(ir, result, ApFloat::to_signed)),
    (FPToUI::DEF, |ir, result| to_int(ir, result, ApFloat::to_unsigned)),
    (ExtF::DEF, convert),
    (TruncF::DEF, convert),
    (ScalingExtF::DEF, scale_up),
    (ScalingTruncF::DEF, scale_down),
    (Bitcast::DEF, bitcast),
];

/// An attribute of the op that defines `result`.
pub(crate) fn attribute<'a, P: Property>(ir: &'a Ir, result: Value, name: &str) -> Option<P::Value<'a>> {
    P::decode(ir, result.defining_op(ir)?.attr(ir, name)?)
}

fn overflow_of(ir: &Ir, result: Value) -> Overflow {
    attribute::<Overflow>(ir, result, "overflowFlags").unwrap_or_default()
}

fn is_exact(ir: &Ir, result: Value) -> bool {
    result.defining_op(ir).is_some_and(|op| op.attr(ir, "isExact").is_some())
}

fn width_of(ir: &Ir, result: Value) -> u32 {
    result.ty(ir).element_or_self(ir).bit_width(ir).unwrap_or(64)
}

fn format_of(ir: &Ir, result: Value) -> FloatFormat {
    result.ty(ir).element_or_self(ir).float_format(ir).unwrap_or(FloatFormat::F64)
}

fn rounding_of(ir: &Ir, result: Value) -> Rounding {
    attribute::<RoundingMode>(ir, result, "roundingmode").map_or(Rounding::NearestEven, Rounding::from)
}

type Resize = fn(&ApInt, u32) -> ApInt;

/// `result`, or poison if a flag forbids wrapping and `is_faithful` fails when numbers are read as the flag says.
fn unless_wrapped(result: ApInt, flags: Overflow, is_faithful: impl Fn(&ApInt, Resize) -> bool) -> Computed<ApInt> {
    let wraps = |flag, resize| flags.contains(flag) && !is_faithful(&result, resize);
    let is_poison = wraps(Overflow::NO_SIGNED_WRAP, ApInt::resize_signed as Resize)
        || wraps(Overflow::NO_UNSIGNED_WRAP, ApInt::resize_unsigned);
    if is_poison { Err(NoNumber::Poison) } else { Ok(result) }
}

fn wrapping(ir: &Ir, result: Value, operation: impl Fn(&ApInt, &ApInt) -> ApInt + 'static) -> Kernel {
    let flags = overflow_of(ir, result);
    if flags == Overflow::NONE {
        return Kernel::of_ints(move |a, b| Ok(operation(a, b)));
    }
    let is_small = |n: &ApInt| n.width() == 64 && n.to_u64().is_some_and(|n| n < 1 << 31);
    Kernel::of_ints(move |a, b| match operation(a, b) {
        // Lowered subscripts carry these flags, and should not pay for wide arithmetic.
        result if is_small(a) && is_small(b) && !result.is_negative() => Ok(result),
        result => unless_wrapped(result, flags, |result, resize| {
            let wide = 2 * a.width() + 1;
            operation(&resize(a, wide), &resize(b, wide)) == resize(result, wide)
        }),
    })
}

fn shift_amount(amount: &ApInt) -> Computed<u32> {
    amount.to_u64().filter(|&bits| bits < amount.width().into()).map(|bits| bits as u32).ok_or(NoNumber::Poison)
}

pub(crate) fn shift_left(ir: &Ir, result: Value) -> Kernel {
    let flags = overflow_of(ir, result);
    Kernel::of_ints(move |a, b| {
        let amount = shift_amount(b)?;
        let wide = 2 * a.width();
        unless_wrapped(a.shift_left(amount), flags, |it, resize| resize(a, wide).shift_left(amount) == resize(it, wide))
    })
}

pub(crate) fn shift_right(ir: &Ir, result: Value, shift: fn(&ApInt, u32) -> ApInt) -> Kernel {
    let is_exact = is_exact(ir, result);
    Kernel::of_ints(move |a, b| match shift_amount(b)? {
        amount if is_exact && a.trailing_zeros() < amount => Err(NoNumber::Poison),
        amount => Ok(shift(a, amount)),
    })
}

const BY_ZERO: NoNumber = NoNumber::Trap("divides by zero");

fn division(ir: &Ir, result: Value, divide: fn(&ApInt, &ApInt) -> Computed<ApInt>) -> Kernel {
    let is_exact = is_exact(ir, result);
    Kernel::of_ints(move |a, b| match divide(a, b)? {
        quotient if is_exact && &quotient * b != *a => Err(NoNumber::Poison),
        quotient => Ok(quotient),
    })
}

pub(crate) fn divide_signed(a: &ApInt, b: &ApInt) -> Computed<ApInt> {
    a.div_signed(b).ok_or(if b.is_zero() { BY_ZERO } else { NoNumber::Trap("divides the smallest integer by -1") })
}

pub(crate) fn divide_unsigned(a: &ApInt, b: &ApInt) -> Computed<ApInt> {
    a.div_unsigned(b).ok_or(BY_ZERO)
}

pub(crate) fn remainder_signed(a: &ApInt, b: &ApInt) -> Computed<ApInt> {
    a.rem_signed(b).ok_or(BY_ZERO)
}

pub(crate) fn remainder_unsigned(a: &ApInt, b: &ApInt) -> Computed<ApInt> {
    a.rem_unsigned(b).ok_or(BY_ZERO)
}

/// The quotient of `a` and `b`, which was rounded toward zero, moved by `step` if it is inexact.
fn adjusted(quotient: ApInt, a: &ApInt, b: &ApInt, step: i64) -> ApInt {
    if &quotient * b == *a { quotient } else { &quotient + &ApInt::from_i64(a.width(), step) }
}

pub(crate) fn ceil_divide_signed(a: &ApInt, b: &ApInt) -> Computed<ApInt> {
    Ok(adjusted(divide_signed(a, b)?, a, b, i64::from(a.is_negative() == b.is_negative())))
}

pub(crate) fn floor_divide_signed(a: &ApInt, b: &ApInt) -> Computed<ApInt> {
    Ok(adjusted(divide_signed(a, b)?, a, b, -i64::from(a.is_negative() != b.is_negative())))
}

pub(crate) fn ceil_divide_unsigned(a: &ApInt, b: &ApInt) -> Computed<ApInt> {
    Ok(adjusted(divide_unsigned(a, b)?, a, b, 1))
}

fn add_extended(ir: &Ir, result: Value) -> Kernel {
    match result.position(ir) {
        0 => AtomicRmwKind::AddI.kernel(),
        _ => Kernel::of_ints(|a, b| Ok((a + b).compare_unsigned(a).is_lt())),
    }
}

fn multiply_extended(ir: &Ir, result: Value, resize: Resize) -> Kernel {
    let width = width_of(ir, result);
    let first_bit = width * result.position(ir) as u32;
    Kernel::of_ints(move |a, b| {
        Ok((&resize(a, 2 * width) * &resize(b, 2 * width)).shift_right_unsigned(first_bit).resize_unsigned(width))
    })
}

/// The operand that lies toward `side`, with -0.0 below 0.0; `None` if either is NaN.
pub(crate) fn extreme(a: ApFloat, b: ApFloat, side: Ordering) -> Option<ApFloat> {
    Some(if a.compare(b)?.then(b.is_negative().cmp(&a.is_negative())) == side { a } else { b })
}

pub(crate) fn compare_ints(predicate: Option<IntPredicate>) -> Kernel {
    Kernel::of_ints(move |a, b| Ok(predicate.ok_or(NoNumber::Unsupported)?.holds(a, b)))
}

fn compare_floats(ir: &Ir, result: Value) -> Kernel {
    let predicate = attribute::<FloatPredicate>(ir, result, "predicate");
    Kernel::of_floats(move |[a, b]| Ok(predicate.ok_or(NoNumber::Unsupported)?.holds(a, b)))
}

fn select(operands: &[&Scalar]) -> Computed {
    let [Scalar::Int(condition), chosen, other] = *operands else { return Err(NoNumber::Unsupported) };
    Ok(if condition.is_zero() { other } else { chosen }.clone())
}

pub(crate) fn resize_signed(ir: &Ir, result: Value) -> Kernel {
    let width = width_of(ir, result);
    Kernel::of_int(move |a| a.resize_signed(width))
}

pub(crate) fn resize_unsigned(ir: &Ir, result: Value) -> Kernel {
    let width = width_of(ir, result);
    Kernel::of_int(move |a| a.resize_unsigned(width))
}

fn truncate(ir: &Ir, result: Value) -> Kernel {
    let width = width_of(ir, result);
    let flags = overflow_of(ir, result);
    Kernel::new(move |operands| {
        let [Scalar::Int(a)] = *operands else { return Err(NoNumber::Unsupported) };
        unless_wrapped(a.resize_unsigned(width), flags, |low, resize| resize(low, a.width()) == *a).map(Scalar::from)
    })
}

fn to_float(ir: &Ir, result: Value, convert: fn(FloatFormat, &ApInt) -> ApFloat) -> Kernel {
    let format = format_of(ir, result);
    Kernel::of_int(move |a| convert(format, a))
}

fn to_int(ir: &Ir, result: Value, convert: fn(ApFloat, u32) -> Option<ApInt>) -> Kernel {
    let width = width_of(ir, result);
    Kernel::of_floats(move |[a]| convert(a, width).ok_or(NoNumber::Poison))
}

fn convert(ir: &Ir, result: Value) -> Kernel {
    let format = format_of(ir, result);
    let rounding = rounding_of(ir, result);
    Kernel::of_floats(move |[a]| Ok(a.convert(format, rounding)))
}

/// Only the exponent of a scale counts.
fn power_of_two(scale: ApFloat, format: FloatFormat) -> ApFloat {
    scale.convert(FloatFormat::F8E8M0FNU, Rounding::TowardZero).convert(format, Rounding::NearestEven)
}

fn scale_up(ir: &Ir, result: Value) -> Kernel {
    let format = format_of(ir, result);
    Kernel::of_floats(move |[a, scale]| Ok(a.convert(format, Rounding::NearestEven) * power_of_two(scale, format)))
}

fn scale_down(ir: &Ir, result: Value) -> Kernel {
    let format = format_of(ir, result);
    let rounding = rounding_of(ir, result);
    Kernel::of_floats(move |[a, scale]| Ok((a / power_of_two(scale, a.format())).convert(format, rounding)))
}

fn bitcast(ir: &Ir, result: Value) -> Kernel {
    let cx = Context::clone(ir);
    let ty = result.ty(ir).element_or_self(ir);
    Kernel::new(move |operands| operands.first().and_then(|it| it.bitcast(&cx, ty)).ok_or(NoNumber::Unsupported))
}
