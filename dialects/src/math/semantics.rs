//! What each op computes.

use std::cmp::Ordering;

use tessir_ir_core::{ApFloat, ApInt, FloatFormat, Folded, Ir, Op, Rounding, Scalar};

use super::*;
use crate::arith::semantics::extreme;
use crate::interfaces::{Computed, Kernel, NoNumber, Semantics, constant_result};

pub(super) static SEMANTICS: Semantics = &[
    (AbsF::DEF, |_, _| Kernel::of_floats(|[a]| Ok(if a.is_negative() { -a } else { a }))),
    (CopySign::DEF, |_, _| Kernel::of_floats(|[a, b]| Ok(a.copy_sign(b)))),
    (Ceil::DEF, |_, _| rounded(Rounding::Up)),
    (Floor::DEF, |_, _| rounded(Rounding::Down)),
    (Round::DEF, |_, _| rounded(Rounding::NearestAway)),
    (RoundEven::DEF, |_, _| rounded(Rounding::NearestEven)),
    (Trunc::DEF, |_, _| rounded(Rounding::TowardZero)),
    (Sqrt::DEF, |_, _| real(f64::sqrt)),
    (Rsqrt::DEF, |_, _| Kernel::of_floats(|[a]| Ok(one_like(a) / through_f64(a, f64::sqrt)?))),
    (Cbrt::DEF, |_, _| real(libm::cbrt)),
    (Exp::DEF, |_, _| real(libm::exp)),
    (Exp2::DEF, |_, _| real(libm::exp2)),
    (ExpM1::DEF, |_, _| real(libm::expm1)),
    (Log::DEF, |_, _| real(libm::log)),
    (Log2::DEF, |_, _| real(libm::log2)),
    (Log10::DEF, |_, _| real(libm::log10)),
    (Log1p::DEF, |_, _| real(libm::log1p)),
    (Sin::DEF, |_, _| real(libm::sin)),
    (Cos::DEF, |_, _| real(libm::cos)),
    (Tan::DEF, |_, _| real(libm::tan)),
    (Asin::DEF, |_, _| real(libm::asin)),
    (Acos::DEF, |_, _| real(libm::acos)),
    (Atan::DEF, |_, _| real(libm::atan)),
    (Sinh::DEF, |_, _| real(libm::sinh)),
    (Cosh::DEF, |_, _| real(libm::cosh)),
    (Tanh::DEF, |_, _| real(libm::tanh)),
    (Asinh::DEF, |_, _| real(libm::asinh)),
    (Acosh::DEF, |_, _| real(libm::acosh)),
    (Atanh::DEF, |_, _| real(libm::atanh)),
    (Erf::DEF, |_, _| real(libm::erf)),
    (Erfc::DEF, |_, _| real(libm::erfc)),
    (Sincos::DEF, |ir, result| real([libm::sin, libm::cos][result.position(ir)])),
    (Atan2::DEF, |_, _| Kernel::of_floats(|[y, x]| through_f64(y, |y| libm::atan2(y, x.to_f64())))),
    (PowF::DEF, |_, _| Kernel::of_floats(|[a, b]| through_f64(a, |a| libm::pow(a, b.to_f64())))),
    (FPowI::DEF, |_, _| Kernel::new(float_power)),
    (IPowI::DEF, |_, _| Kernel::of_ints(integer_power)),
    (Fma::DEF, |_, _| Kernel::of_floats(|[a, b, c]| Ok(a.mul_add(b, c)))),
    (ClampF::DEF, |_, _| Kernel::of_floats(clamp)),
    (IsFinite::DEF, |_, _| Kernel::of_floats(|[a]| Ok(!a.is_nan() && !a.is_infinite()))),
    (IsInf::DEF, |_, _| Kernel::of_floats(|[a]| Ok(a.is_infinite()))),
    (IsNaN::DEF, |_, _| Kernel::of_floats(|[a]| Ok(a.is_nan()))),
    (IsNormal::DEF, |_, _| Kernel::of_floats(|[a]| Ok(a.is_normal()))),
    (AbsI::DEF, |_, _| Kernel::of_int(magnitude)),
    (CountLeadingZeros::DEF, |_, _| bit_count(ApInt::leading_zeros)),
    (CountTrailingZeros::DEF, |_, _| bit_count(ApInt::trailing_zeros)),
    (CtPop::DEF, |_, _| bit_count(ApInt::count_ones)),
];

fn rounded(rounding: Rounding) -> Kernel {
    Kernel::of_floats(move |[a]| Ok(a.round(rounding)))
}

fn real(function: fn(f64) -> f64) -> Kernel {
    Kernel::of_floats(move |[a]| through_f64(a, function))
}

fn through_f64(value: ApFloat, function: impl Fn(f64) -> f64) -> Computed<ApFloat> {
    let is_covered = value.format().bit_width() <= 64;
    is_covered.then(|| ApFloat::from_f64(value.format(), function(value.to_f64()))).ok_or(NoNumber::Unsupported)
}

fn one_like(value: ApFloat) -> ApFloat {
    ApFloat::from_f64(value.format(), 1.0)
}

fn clamp([value, min, max]: [ApFloat; 3]) -> Computed<ApFloat> {
    if min.compare(max).is_none_or(Ordering::is_gt) {
        return Err(NoNumber::Poison);
    }
    Ok(extreme(value, max, Ordering::Less).and_then(|it| extreme(it, min, Ordering::Greater)).unwrap_or(value))
}

fn magnitude(value: &ApInt) -> ApInt {
    if value.is_negative() { -value } else { value.clone() }
}

fn bit_count(count: fn(&ApInt) -> u32) -> Kernel {
    Kernel::of_int(move |a| ApInt::from_u64(a.width(), count(a).into()))
}

/// `base` to the power of the magnitude of `exponent`, by squaring from the lowest bit up, as compiled code does.
fn power<T>(one: T, mut base: T, exponent: &ApInt, multiply: impl Fn(&T, &T) -> T) -> T {
    let mut product = one;
    let mut bits = magnitude(exponent);
    while !bits.is_zero() {
        if !bits.resize_unsigned(1).is_zero() {
            product = multiply(&product, &base);
        }
        base = multiply(&base, &base);
        bits = bits.shift_right_unsigned(1);
    }
    product
}

fn float_power(operands: &[&Scalar]) -> Computed {
    let [&Scalar::Float(base), Scalar::Int(exponent)] = *operands else { return Err(NoNumber::Unsupported) };
    let product = power(one_like(base), base, exponent, |&a, &b| a * b);
    Ok(if exponent.is_negative() { one_like(base) / product } else { product }.into())
}

fn integer_power(base: &ApInt, exponent: &ApInt) -> Computed<ApInt> {
    let one = ApInt::from_u64(base.width(), 1);
    match exponent.is_negative() {
        true if base.is_zero() => Err(NoNumber::Trap("raises zero to a negative power")),
        true if magnitude(base) != one => Ok(ApInt::from_u64(base.width(), 0)),
        _ => Ok(power(one, base.clone(), exponent, |a, b| a * b)),
    }
}

/// Folds a function that libraries only approximate, where C prescribes its value: each float operand is a zero, a one
/// or an infinity, and the result needs no rounding. So `exp(0.0)` folds, and `exp(1.0)` and `cbrt(27.0)` do not.
pub(super) fn fold_if_exact(ir: &Ir, op: Op) -> Option<Folded> {
    let exact = |kernel: &Kernel, operands: &[&Scalar]| {
        let is_special = |operand: ApFloat| [0.0, 1.0, f64::INFINITY].contains(&operand.to_f64().abs());
        if !operands.iter().filter_map(|operand| operand.as_float()).all(is_special) {
            return None;
        }
        let widened = |operand: &&Scalar| {
            operand.as_float().map_or_else(|| Scalar::clone(operand), |it| ApFloat::from(it.to_f64()).into())
        };
        let wide: Vec<_> = operands.iter().map(widened).collect();
        let precise = kernel.apply(&wide.iter().collect::<Vec<_>>()).ok()?.as_float()?.to_f64();
        let result = kernel.apply(operands).ok()?.as_float().filter(|it| it.format().bit_width() <= 64)?;
        let needs_no_rounding =
            [result, ApFloat::from_f64(FloatFormat::F32, precise)].iter().all(|it| it.to_f64() == precise);
        needs_no_rounding.then_some(result.into())
    };
    constant_result(ir, op.results(ir)[0], exact).map(Folded::from)
}
