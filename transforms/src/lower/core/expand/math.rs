//! The `math` dialect. What no processor has an instruction for is a call of libm.

use tessir_dialects::arith::{self, FloatPredicate, IntPredicate};
use tessir_dialects::core::{CallC, libm_suffix};
use tessir_dialects::math::*;
use tessir_ir_core::{ApFloat, ApInt, Attr, Builder, FloatFormat, Op, OpDef, Result, Scalar, Type, Value};

use super::{Expansion, KEEP, replace_with, rules};
use crate::lower::arithmetic::{Arithmetic, Extension, lane_bits, lane_format};
use crate::lower::core::Floats;
use crate::lower::loops::while_loop;

rules! {
    PowF => square,
    Sincos => sine_and_cosine,
    Rsqrt => reciprocal_root,
    Fma => fused_multiply_add,
    Round => |b, op: Op, _| replace_with(round_away(b, op.operands(b)[0])),
    ClampF => clamp,
    FPowI => |b, op: Op, floats| replace_with(float_power(b, op.operands(b)[0], op.operands(b)[1], floats)),
    IPowI => |b, op: Op, _| replace_with(integer_power(b, op.operands(b)[0], op.operands(b)[1])),
    IsNaN | IsInf | IsFinite | IsNormal => |b, op: Op, _| replace_with(classify(b, op.def(b), op.operands(b)[0])),
}

/// A product is the square correctly rounded, which libm comes only very close to.
fn square(b: &mut Builder, op: Op, _: Floats) -> Result<Expansion> {
    let base = op.operands(b)[0];
    let exponent = op.operands(b)[1];
    if uniform_float(b, exponent) != Some(2.0) {
        return KEEP;
    }
    replace_with(b.binary(arith::MulF::DEF, base, base))
}

fn sine_and_cosine(b: &mut Builder, op: Op, _: Floats) -> Result<Expansion> {
    let angle = op.operands(b)[0];
    Ok(Some(vec![b.unary(Sin::DEF, angle), b.unary(Cos::DEF, angle)]))
}

fn reciprocal_root(b: &mut Builder, op: Op, _: Floats) -> Result<Expansion> {
    let x = op.operands(b)[0];
    let root = b.unary(Sqrt::DEF, x);
    replace_with(reciprocal(b, root))
}

fn fused_multiply_add(b: &mut Builder, op: Op, _: Floats) -> Result<Expansion> {
    let operands = op.operands(b).to_vec();
    if operands[0].ty(b).element_or_self(b) != Type::F16 {
        return KEEP;
    }
    replace_with(super::halves::fused_f16(b, &operands))
}

fn clamp(b: &mut Builder, op: Op, _: Floats) -> Result<Expansion> {
    let &[x, least, greatest] = op.operands(b) else { return KEEP };
    let capped = b.binary(arith::MinimumF::DEF, x, greatest);
    replace_with(b.binary(arith::MaximumF::DEF, capped, least))
}

fn uniform_number(b: &Builder, value: Value) -> Option<Scalar> {
    let value = tessir_dialects::vector::Broadcast::defining(b, value).map_or(value, |broadcast| broadcast.source(b));
    value.constant(b)?.as_uniform(b)
}

fn uniform_float(b: &Builder, value: Value) -> Option<f64> {
    uniform_number(b, value)?.as_float().filter(|float| float.format().bit_width() <= 64).map(ApFloat::to_f64)
}

/// Calls the function `name` of libm on each lane of the operands of `op`.
///
/// No op can read `errno`, so the calls are pure.
pub(super) fn call_libm(b: &mut Builder, name: &str, op: Op) -> Value {
    let operands = op.operands(b).to_vec();
    let lane = operands[0].ty(b).element_or_self(b);
    let working = if lane_bits(b, lane) < 32 { Type::F32 } else { lane };
    let name = format!("{name}{}", libm_suffix(b, working));
    let widened: Vec<Value> = operands.iter().map(|&operand| b.resize_float(operand, working)).collect();
    let result = b.for_each_lane(&widened, |b, numbers| {
        let call = CallC::build(b, numbers, name.as_bytes(), &[working]);
        b.set_attr(call, "pure", Attr::UNIT);
        call.outputs(b)[0]
    });
    b.resize_float(result, lane)
}

fn reciprocal(b: &mut Builder, x: Value) -> Value {
    let unit = b.constant_like(1.0, x);
    b.binary(arith::DivF::DEF, unit, x)
}

/// The nearest whole number, and of two the one further from zero. Each step is exact.
fn round_away(b: &mut Builder, x: Value) -> Value {
    let whole = b.unary(Trunc::DEF, x);
    let fraction = b.binary(arith::SubF::DEF, x, whole);
    let fraction = b.unary(AbsF::DEF, fraction);
    let rounds_away = b.compare_floats(FloatPredicate::Oge, fraction, 0.5);
    let unit = b.constant_like(1.0, x);
    let step = b.binary(CopySign::DEF, unit, x);
    let further = b.binary(arith::AddF::DEF, whole, step);
    b.select(rounds_away, further, whole)
}

fn classify(b: &mut Builder, test: &OpDef, x: Value) -> Value {
    if test == IsNaN::DEF {
        return b.compare_floats(FloatPredicate::Uno, x, x);
    }
    let size = b.unary(AbsF::DEF, x);
    if test == IsInf::DEF {
        return b.compare_floats(FloatPredicate::Oeq, size, f64::INFINITY);
    }
    let is_finite = b.compare_floats(FloatPredicate::Olt, size, f64::INFINITY);
    if test == IsFinite::DEF {
        return is_finite;
    }
    let least = least_normal(lane_format(b, x.ty(b)));
    let is_large = b.compare_floats(FloatPredicate::Oge, size, Scalar::from(least));
    b.binary(arith::AndI::DEF, is_finite, is_large)
}

fn least_normal(format: FloatFormat) -> ApFloat {
    let bits = match format {
        FloatFormat::BF16 => 1 << 7,
        FloatFormat::F16 => 1 << 10,
        FloatFormat::F32 => 1 << 23,
        FloatFormat::F64 => 1 << 52,
        // This format spells out the leading bit of its fraction.
        FloatFormat::F80 => 3 << 63,
        _ => 1 << 112,
    };
    ApFloat::from_bits(format, bits)
}

/// Squares and multiplies from the lowest bit of the exponent up, so that every form of the op rounds alike.
fn float_power(b: &mut Builder, base: Value, exponent: Value, floats: Floats) -> Value {
    if let Some(exponent) = uniform_number(b, exponent).and_then(|number| number.as_int().and_then(ApInt::to_i64)) {
        let power = constant_power(b, base, exponent.unsigned_abs());
        return if exponent < 0 { reciprocal(b, power) } else { power };
    }
    let count = b.unary(AbsI::DEF, exponent);
    let power = b.for_each_lane(&[base, count], |b, numbers| {
        let unit = b.constant_like(1.0, numbers[0]);
        power_loop(b, unit, numbers[0], numbers[1], |b, lhs, rhs| super::halves::multiply(b, lhs, rhs, floats))
    });
    let inverse = reciprocal(b, power);
    let is_negative = b.compare(IntPredicate::Slt, exponent, 0);
    b.select(is_negative, inverse, power)
}

fn constant_power(b: &mut Builder, mut base: Value, mut bits: u64) -> Value {
    let mut product = None;
    while bits != 0 {
        if bits & 1 == 1 {
            product = Some(product.map_or(base, |product| b.binary(arith::MulF::DEF, product, base)));
        }
        bits >>= 1;
        base = b.binary(arith::MulF::DEF, base, base);
    }
    product.unwrap_or_else(|| b.constant_like(1.0, base))
}

/// To a negative power, only 1 and -1 give anything but 0.
fn integer_power(b: &mut Builder, base: Value, exponent: Value) -> Value {
    let count = b.unary(AbsI::DEF, exponent);
    let power = b.for_each_lane(&[base, count], |b, numbers| {
        let unit = b.constant_like(1, numbers[0]);
        power_loop(b, unit, numbers[0], numbers[1], |b, lhs, rhs| b.binary(arith::MulI::DEF, lhs, rhs))
    });
    let size = b.unary(AbsI::DEF, base);
    let is_unit = b.compare(IntPredicate::Eq, size, 1);
    let is_natural = b.compare(IntPredicate::Sge, exponent, 0);
    let stays = b.binary(arith::OrI::DEF, is_unit, is_natural);
    b.select(stays, power, 0)
}

/// `base` to the power of the unsigned `count`.
fn power_loop(
    b: &mut Builder,
    unit: Value,
    base: Value,
    count: Value,
    multiply: impl Fn(&mut Builder, Value, Value) -> Value,
) -> Value {
    // A shift by one is poison in a single bit.
    let count = if lane_bits(b, count.ty(b)) == 1 { b.resize_int(count, Type::I8, Extension::Zero) } else { count };
    let op = while_loop(b, &[unit, base, count], |b, carried| {
        let [product, factor, bits] = [carried[0], carried[1], carried[2]];
        let is_odd = b.resize_int(bits, Type::I1, Extension::Zero);
        let multiplied = multiply(b, product, factor);
        let product = b.select(is_odd, multiplied, product);
        let square = multiply(b, factor, factor);
        let rest = b.binary(arith::ShRUI::DEF, bits, 1);
        (b.compare(IntPredicate::Ne, rest, 0), vec![product, square, rest])
    });
    op.results(b)[0]
}
