//! Conversions of `f16` and `bf16`, as arithmetic on their bits. Each rounds to the nearest, and ties to even.

use tessir_dialects::arith::{FloatPredicate, IntPredicate, *};
use tessir_dialects::math::AbsF;
use tessir_ir_core::{Builder, Type, Value};

use super::arithmetic::{Arithmetic, Extension};

/// The bits of an `f32` but for its sign.
const MAGNITUDE: i64 = 0x7FFF_FFFF;
/// The bits of the positive infinity of `f32`. Greater magnitudes are NaNs.
const INFINITY: i64 = 0x7F80_0000;
/// How many more bits of fraction an `f32` has than an `f16`.
const EXTRA_FRACTION: i64 = 13;
/// How much greater the bias of an `f32` is than that of an `f16`, in the place of the exponent.
const EXTRA_BIAS: i64 = 112 << 23;

/// An `f16` or a `bf16` as the `f32` that equals it.
pub(super) fn widen(b: &mut Builder, small: Value) -> Value {
    let bits = b.bits_of(small);
    let bits = b.resize_int(bits, Type::I32, Extension::Zero);
    let wide = match small.ty(b).element_or_self(b) {
        Type::BF16 => b.binary(ShLI::DEF, bits, 16),
        _ => widen_f16(b, bits),
    };
    b.convert(Bitcast::DEF, wide, Type::F32)
}

fn widen_f16(b: &mut Builder, bits: Value) -> Value {
    let magnitude = b.binary(AndI::DEF, bits, 0x7FFF);
    let placed = b.binary(ShLI::DEF, magnitude, EXTRA_FRACTION);
    let normal = b.binary(AddI::DEF, placed, EXTRA_BIAS);
    let special = b.binary(OrI::DEF, placed, INFINITY);
    let is_special = b.compare(IntPredicate::Uge, magnitude, 0x7C00);
    let large = b.select(is_special, special, normal);

    // A subnormal is its bits times the least number.
    let steps = b.convert(SIToFP::DEF, magnitude, Type::F32);
    let subnormal = b.binary(MulF::DEF, steps, (-24.0_f64).exp2());
    let subnormal = b.bits_of(subnormal);
    let is_subnormal = b.compare(IntPredicate::Ult, magnitude, 0x0400);
    let unsigned = b.select(is_subnormal, subnormal, large);

    let sign = b.binary(AndI::DEF, bits, 0x8000);
    let sign = b.binary(ShLI::DEF, sign, 16);
    b.binary(OrI::DEF, unsigned, sign)
}

/// Rounds an `f32` to `lane`, which is `f16` or `bf16`.
pub(super) fn narrow(b: &mut Builder, single: Value, lane: Type) -> Value {
    let bits = b.bits_of(single);
    let magnitude = b.binary(AndI::DEF, bits, MAGNITUDE);
    let is_nan = b.compare(IntPredicate::Ugt, magnitude, INFINITY);
    let narrow = if lane == Type::BF16 {
        let high = b.binary(ShRUI::DEF, bits, 16);
        let quiet = b.binary(OrI::DEF, high, 0x0040);
        let rounded = shift_rounding(b, bits, 16);
        b.select(is_nan, quiet, rounded)
    } else {
        narrow_to_f16(b, bits, magnitude, is_nan)
    };
    let narrow = b.resize_int(narrow, Type::I16, Extension::Zero);
    b.convert(Bitcast::DEF, narrow, lane)
}

fn narrow_to_f16(b: &mut Builder, bits: Value, magnitude: Value, is_nan: Value) -> Value {
    let rebiased = b.binary(SubI::DEF, magnitude, EXTRA_BIAS);
    let rounded = shift_rounding(b, rebiased, EXTRA_FRACTION);
    let normal = b.binary(MinUI::DEF, rounded, 0x7C00);

    // The last bit of a sum with 0.5 is worth the least `f16`, so the addition does the rounding.
    let size = b.convert(Bitcast::DEF, magnitude, Type::F32);
    let sum = b.binary(AddF::DEF, size, 0.5);
    let sum = b.bits_of(sum);
    let subnormal = b.binary(AndI::DEF, sum, 0x07FF);
    let is_subnormal = b.compare(IntPredicate::Ult, magnitude, EXTRA_BIAS + (1 << 23));
    let number = b.select(is_subnormal, subnormal, normal);

    let payload = b.binary(ShRUI::DEF, magnitude, EXTRA_FRACTION);
    let payload = b.binary(AndI::DEF, payload, 0x03FF);
    let quiet = b.binary(OrI::DEF, payload, 0x7E00);
    let unsigned = b.select(is_nan, quiet, number);

    let high = b.binary(ShRUI::DEF, bits, 16);
    let sign = b.binary(AndI::DEF, high, 0x8000);
    b.binary(OrI::DEF, unsigned, sign)
}

/// Shifts right, rounding to the nearest and ties to even.
fn shift_rounding(b: &mut Builder, bits: Value, amount: i64) -> Value {
    let kept = b.binary(ShRUI::DEF, bits, amount);
    let odd = b.binary(AndI::DEF, kept, 1);
    let bias = b.binary(AddI::DEF, odd, (1 << (amount - 1)) - 1);
    let biased = b.binary(AddI::DEF, bits, bias);
    b.binary(ShRUI::DEF, biased, amount)
}

/// A wider float as an `f32` that rounds to a small float as the number itself does.
///
/// Rounding twice could take a number to a tie that it is not on. So an inexact result gets an odd last bit.
pub(super) fn to_single_rounding_to_odd(b: &mut Builder, wide: Value) -> Value {
    let nearest = b.resize_float(wide, Type::F32);
    let lane = wide.ty(b).element_or_self(b);
    let back = b.resize_float(nearest, lane);
    let [size, rounded_size] = [wide, back].map(|number| b.unary(AbsF::DEF, number));
    let is_too_large = b.compare_floats(FloatPredicate::Ogt, rounded_size, size);
    let is_inexact = b.compare_floats(FloatPredicate::One, back, wide);
    make_odd(b, nearest, is_inexact, is_too_large)
}

/// Of `nearest` and its neighbour on the side of the exact number, the one whose last bit is odd.
pub(super) fn make_odd(b: &mut Builder, nearest: Value, is_inexact: Value, is_too_large: Value) -> Value {
    let bits = b.bits_of(nearest);
    let smaller = b.binary(SubI::DEF, bits, 1);
    let toward_zero = b.select(is_too_large, smaller, bits);
    let odd = b.binary(OrI::DEF, toward_zero, 1);
    let chosen = b.select(is_inexact, odd, bits);
    let lane = nearest.ty(b).element_or_self(b);
    b.convert(Bitcast::DEF, chosen, lane)
}
