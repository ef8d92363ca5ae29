//! The `arith` dialect.

use tessir_dialects::arith::{FloatPredicate, IntPredicate, *};
use tessir_dialects::math;
use tessir_ir_core::{Builder, Op, Result};

use super::{Expansion, KEEP, replace_with, rules};
use crate::lower::arith_expand::{float_min_max, rounding_division};
use crate::lower::arithmetic::{Arithmetic, Extension, lane_bits};
use crate::lower::core::{Floats, refusal};

rules! {
    CeilDivSI | CeilDivUI | FloorDivSI => |b, op, _| Ok(rounding_division(b, op).map(|quotient| vec![quotient])),
    // LLVM's own instructions may choose either of 0.0 and -0.0.
    MaxNumF | MinNumF => |b, op, _| replace_with(float_min_max(b, op)),
    RemSI => avoid_minus_one,
    AddUIExtended => add_extended,
    MulSIExtended => |b, op, _| multiply_extended(b, op, Extension::Sign),
    MulUIExtended => |b, op, _| multiply_extended(b, op, Extension::Zero),
    TruncF => round_in_direction,
    Constant => require_elements,
}

fn require_elements(b: &mut Builder, op: Constant, _: Floats) -> Result<Expansion> {
    let value = op.value(b);
    if value.as_scalar(b).is_none() && value.as_elements(b).is_none() {
        return Err(refusal(b, op, "its elements are sparse, or are missing from the file"));
    }
    KEEP
}

fn add_extended(b: &mut Builder, op: AddUIExtended, _: Floats) -> Result<Expansion> {
    let lhs = op.lhs(b);
    let sum = b.binary(AddI::DEF, lhs, op.rhs(b));
    let carry = b.compare(IntPredicate::Ult, sum, lhs);
    Ok(Some(vec![sum, carry]))
}

/// A processor traps on the remainder of the least integer by -1. Dividing by 1 in place of -1 gives the same
/// remainder, which is 0.
fn avoid_minus_one(b: &mut Builder, op: RemSI, _: Floats) -> Result<Expansion> {
    let divisor = op.rhs(b);
    let known = divisor.constant(b).and_then(|attr| attr.as_uniform(b));
    if known.is_some_and(|number| number.as_int().is_some_and(|int| int.to_i64() != Some(-1))) {
        return KEEP;
    }
    let is_harmless = b.compare(IntPredicate::Ne, divisor, -1);
    let operands = [op.lhs(b), b.select(is_harmless, divisor, 1)];
    b.set_operands(op, &operands);
    KEEP
}

fn multiply_extended(b: &mut Builder, op: Op, extension: Extension) -> Result<Expansion> {
    let lane = op.results(b)[0].ty(b).element_or_self(b);
    let width = lane_bits(b, lane);
    let wide = b.int_type(2 * width);
    let [lhs, rhs] = [0, 1].map(|side| b.resize_int(op.operands(b)[side], wide, extension));
    let product = b.binary(MulI::DEF, lhs, rhs);
    let high = b.binary(ShRUI::DEF, product, i64::from(width));
    Ok(Some([product, high].map(|half| b.resize_int(half, lane, extension)).into()))
}

/// The core rounds to the nearest. A directed rounding then takes the neighbour if that is on the wrong side.
fn round_in_direction(b: &mut Builder, op: TruncF, _: Floats) -> Result<Expansion> {
    let Some(mode) = op.rounding(b) else { return KEEP };
    if mode == RoundingMode::NearestAway {
        return Err(refusal(b, op, "no instruction rounds ties away from zero"));
    }
    let exact = op.input(b);
    let [wide, narrow] = [exact, op.result(b)].map(|value| value.ty(b).element_or_self(b));
    let nearest = b.convert(TruncF::DEF, exact, narrow);
    if mode == RoundingMode::NearestEven {
        return replace_with(nearest);
    }
    let widened = b.convert(ExtF::DEF, nearest, wide);
    let [rounded_size, exact_size] = [widened, exact].map(|value| b.unary(math::AbsF::DEF, value));
    let is_too_large = b.compare_floats(FloatPredicate::Ogt, rounded_size, exact_size);
    let is_wrong = match mode {
        RoundingMode::Down => b.compare_floats(FloatPredicate::Ogt, widened, exact),
        RoundingMode::Up => b.compare_floats(FloatPredicate::Olt, widened, exact),
        _ => is_too_large,
    };
    let bits = b.bits_of(nearest);
    let down = b.constant_like(-1, bits);
    let step = b.select(is_too_large, down, 1);
    let neighbour = b.binary(AddI::DEF, bits, step);
    let chosen = b.select(is_wrong, neighbour, bits);
    replace_with(b.convert(Bitcast::DEF, chosen, narrow))
}
