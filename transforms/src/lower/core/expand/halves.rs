//! Arithmetic on the 16-bit floats that a back end only stores.
//!
//! An `f32` has more than twice their digits, so a sum, a product, a quotient or a root that is worked out in it and
//! rounded again is the correctly rounded one.

use tessir_dialects::arith::{FloatPredicate, IntPredicate, *};
use tessir_dialects::math;
use tessir_ir_core::{ApInt, Builder, Op, OpState, Result, Scalar, Trait, Type, Value};

use super::{Expansion, KEEP, replace_with};
use crate::lower::arithmetic::{Arithmetic, Extension, lane_bits};
use crate::lower::core::Floats;
use crate::lower::core::ops::is_core_op;
use crate::lower::small_floats::{make_odd, narrow, to_single_rounding_to_odd, widen};

/// An `f64` holds every integer of this many bits exactly.
const EXACT_BITS: u32 = 53;

/// A number that is rounded to odd needs two digits more than the float that it is to become.
const NEEDED_BITS: u32 = 13;

/// An integer of more bits becomes an infinity, however it is rounded.
const FINITE_BITS: u32 = 128;

pub(super) fn expand(b: &mut Builder, op: Op, floats: Floats) -> Result<Expansion> {
    let def = op.def(b);
    let has_emulated_type = op.operands(b).iter().chain(op.results(b)).any(|value| floats.emulates(b, value.ty(b)));
    let only_moves_bits = [Select::DEF, Bitcast::DEF].contains(&def) || !op.has(b, Trait::Elementwise);
    if !has_emulated_type || only_moves_bits || !is_core_op(def) {
        return KEEP;
    }
    let operands = op.operands(b).to_vec();
    let ty = op.results(b)[0].ty(b);
    let lane = ty.element_or_self(b);
    if let Some(bits) = change_sign(b, op) {
        return replace_with(b.convert(Bitcast::DEF, bits, lane));
    }
    let widened = |operand: Value| if floats.emulates(b, operand.ty(b)) { widen(b, operand) } else { operand };
    let operands: Vec<Value> = operands.into_iter().map(widened).collect();
    let wide = match def {
        _ if def == ExtF::DEF => return replace_with(b.resize_float(operands[0], lane)),
        _ if def == TruncF::DEF => operands[0],
        _ if def == SIToFP::DEF => from_integer(b, op, Extension::Sign),
        _ if def == UIToFP::DEF => from_integer(b, op, Extension::Zero),
        _ if def == math::Fma::DEF => fused_multiply_add(b, &operands),
        _ => {
            let mut state = OpState::of(b, op);
            state.operands_mut().copy_from_slice(&operands);
            state.clear_results().add_results(&[if lane.is_float(b) { ty.with_element(b, Type::F32) } else { ty }]);
            b.create(&state).results(b)[0]
        }
    };
    if !lane.is_float(b) {
        return replace_with(wide);
    }
    let single = if lane_bits(b, wide.ty(b)) > 32 { to_single_rounding_to_odd(b, wide) } else { wide };
    replace_with(narrow(b, single, lane))
}

/// A product of floats that needs no further expansion.
pub(super) fn multiply(b: &mut Builder, lhs: Value, rhs: Value, floats: Floats) -> Value {
    let ty = lhs.ty(b);
    if !floats.emulates(b, ty) {
        return b.binary(MulF::DEF, lhs, rhs);
    }
    let [lhs, rhs] = [lhs, rhs].map(|factor| widen(b, factor));
    let product = b.binary(MulF::DEF, lhs, rhs);
    narrow(b, product, ty)
}

/// The bits of the result of an op that touches only the sign, and so keeps a NaN as it is.
fn change_sign(b: &mut Builder, op: Op) -> Option<Value> {
    const SIGN: i64 = -0x8000;
    let def = op.def(b);
    if ![NegF::DEF, math::AbsF::DEF, math::CopySign::DEF].contains(&def) {
        return None;
    }
    let bits = b.bits_of(op.operands(b)[0]);
    if def == NegF::DEF {
        return Some(b.binary(XOrI::DEF, bits, SIGN));
    }
    let size = b.binary(AndI::DEF, bits, !SIGN);
    let Some(&source) = op.operands(b).get(1) else { return Some(size) };
    let source = b.bits_of(source);
    let sign = b.binary(AndI::DEF, source, SIGN);
    Some(b.binary(OrI::DEF, size, sign))
}

/// An `f32` or an `f64` that rounds to the same 16-bit float as the integer does.
fn from_integer(b: &mut Builder, op: Op, extension: Extension) -> Value {
    let integer = op.operands(b)[0];
    let width = lane_bits(b, integer.ty(b));
    let exact = if width > EXACT_BITS { shorten(b, integer, extension) } else { integer };
    let working = if width <= 24 { Type::F32 } else { Type::F64 };
    b.convert(op.def(b), exact, working)
}

/// Rounds `integer` to odd, so that an `f64` holds it. The larger it is, the more low bits it loses.
fn shorten(b: &mut Builder, mut integer: Value, extension: Extension) -> Value {
    let width = lane_bits(b, integer.ty(b));
    let power_of_two = |exponent: u32| ApInt::from_u64(width, 1).shift_left(exponent);
    let size = if extension == Extension::Sign { b.unary(math::AbsI::DEF, integer) } else { integer };
    let most_dropped = width.min(FINITE_BITS) - EXACT_BITS;
    for dropped in (1..=most_dropped).rev().step_by((EXACT_BITS - NEEDED_BITS) as usize) {
        // The low bits matter only in whether any is set.
        let low_bits = &power_of_two(dropped) - &power_of_two(0);
        let low_mask = b.constant_like(Scalar::from(low_bits.clone()), integer);
        let low = b.binary(AndI::DEF, integer, low_mask);
        let carry = b.binary(AddI::DEF, low, low_mask);
        let sticky = b.binary(OrI::DEF, integer, carry);
        let rounded = b.binary(AndI::DEF, sticky, Scalar::from(!&low_bits));
        let is_large = b.compare(IntPredicate::Uge, size, Scalar::from(power_of_two(dropped + NEEDED_BITS)));
        integer = b.select(is_large, rounded, integer);
    }
    integer
}

/// `math.fma` on `f16`, which some versions of LLVM would round twice.
pub(super) fn fused_f16(b: &mut Builder, operands: &[Value]) -> Value {
    let wide = fused_multiply_add(b, operands);
    let single = to_single_rounding_to_odd(b, wide);
    b.resize_float(single, Type::F16)
}

/// An `f64` that rounds to the same 16-bit float as `x * y + addend` does. The product is exact. Knuth's two-sum gives
/// the error of the sum, which tells how to round it to odd.
fn fused_multiply_add(b: &mut Builder, operands: &[Value]) -> Value {
    let [x, y, addend] = [0, 1, 2].map(|position| b.resize_float(operands[position], Type::F64));
    let product = b.binary(MulF::DEF, x, y);
    let sum = b.binary(AddF::DEF, product, addend);
    let taken_addend = b.binary(SubF::DEF, sum, product);
    let taken_product = b.binary(SubF::DEF, sum, taken_addend);
    let lost_addend = b.binary(SubF::DEF, addend, taken_addend);
    let lost_product = b.binary(SubF::DEF, product, taken_product);
    let error = b.binary(AddF::DEF, lost_addend, lost_product);
    let is_inexact = b.compare_floats(FloatPredicate::One, error, 0.0);
    let agreement = b.binary(MulF::DEF, error, sum);
    let is_too_large = b.compare_floats(FloatPredicate::Olt, agreement, 0.0);
    make_odd(b, sum, is_inexact, is_too_large)
}
