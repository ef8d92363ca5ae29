//! The `arith` and `index` dialects.

use tessir_dialects::arith::{FloatPredicate, IntPredicate, *};
use tessir_dialects::{core, index, math};
use tessir_ir_core::{Builder, Op, OpDef, Result, Type, Value};

use super::math::call_libm;
use super::{Expansion, one};
use crate::lower::arith_expand::{extreme_number, rounding_division};
use crate::lower::arithmetic::{Arithmetic, Extension, lane_bits};
use crate::lower::core::refusal;

const INDEX_OPS: [(&OpDef, &OpDef); 20] = [
    (index::Add::DEF, AddI::DEF),
    (index::Sub::DEF, SubI::DEF),
    (index::Mul::DEF, MulI::DEF),
    (index::DivS::DEF, DivSI::DEF),
    (index::DivU::DEF, DivUI::DEF),
    (index::CeilDivS::DEF, CeilDivSI::DEF),
    (index::CeilDivU::DEF, CeilDivUI::DEF),
    (index::FloorDivS::DEF, FloorDivSI::DEF),
    (index::RemS::DEF, RemSI::DEF),
    (index::RemU::DEF, RemUI::DEF),
    (index::MaxS::DEF, MaxSI::DEF),
    (index::MaxU::DEF, MaxUI::DEF),
    (index::MinS::DEF, MinSI::DEF),
    (index::MinU::DEF, MinUI::DEF),
    (index::Shl::DEF, ShLI::DEF),
    (index::ShrS::DEF, ShRSI::DEF),
    (index::ShrU::DEF, ShRUI::DEF),
    (index::And::DEF, AndI::DEF),
    (index::Or::DEF, OrI::DEF),
    (index::XOr::DEF, XOrI::DEF),
];

pub(super) fn expand_index_op(b: &mut Builder, op: Op) -> Expansion {
    let operands = op.operands(b).to_vec();
    let result = op.results(b)[0];
    let ty = result.ty(b);
    one(if let Some((_, def)) = INDEX_OPS.iter().find(|(def, _)| *def == op.def(b)) {
        b.apply(def, &operands, ty)
    } else if let Some(comparison) = index::Cmp::cast(b, op) {
        let predicate = IntPredicate::from_keyword(comparison.predicate(b).keyword())?;
        b.compare(predicate, operands[0], operands[1])
    } else if index::CastS::cast(b, op).is_some() {
        b.resize_int(operands[0], ty, Extension::Sign)
    } else if index::CastU::cast(b, op).is_some() {
        b.resize_int(operands[0], ty, Extension::Zero)
    } else if index::SizeOf::cast(b, op).is_some() {
        index_constant(b, 64)
    } else {
        let value = result.constant(b)?;
        constant(b, value)
    })
}

pub(super) fn expand(b: &mut Builder, op: Op) -> Result<Expansion> {
    let def = op.def(b);
    Ok(if let Some(value) = rounding_division(b, op).or_else(|| extreme_number(b, op)) {
        one(value)
    } else if let Some(remainder) = RemSI::cast(b, op) {
        avoid_minus_one(b, remainder);
        None
    } else if let Some(name) = core::libm_function(def) {
        let operands = op.operands(b).to_vec();
        one(call_libm(b, name, &operands))
    } else if let Some(add) = AddUIExtended::cast(b, op) {
        let lhs = add.lhs(b);
        let sum = b.binary(AddI::DEF, lhs, add.rhs(b));
        Some(vec![sum, b.compare(IntPredicate::Ult, sum, lhs)])
    } else if def == MulSIExtended::DEF {
        multiply_extended(b, op, Extension::Sign)
    } else if def == MulUIExtended::DEF {
        multiply_extended(b, op, Extension::Zero)
    } else if let Some(truncation) = TruncF::cast(b, op) {
        round_in_direction(b, truncation)?
    } else if let Some(constant) = Constant::cast(b, op) {
        let value = constant.value(b);
        if value.as_scalar(b).is_none() && value.as_elements(b).is_none() {
            return Err(refusal(b, op, "its elements are sparse, or are missing from the file"));
        }
        None
    } else {
        None
    })
}

/// A processor traps on the remainder of the least integer by -1. Any remainder by -1 is that by 1.
fn avoid_minus_one(b: &mut Builder, op: RemSI) {
    let divisor = op.rhs(b);
    let known = divisor.constant(b).and_then(|attr| attr.as_uniform(b));
    if known.is_some_and(|number| number.as_int().is_some_and(|int| int.to_i64() != Some(-1))) {
        return;
    }
    let is_harmless = b.compare(IntPredicate::Ne, divisor, -1);
    let operands = [op.lhs(b), b.select(is_harmless, divisor, 1)];
    b.set_operands(op, &operands);
}

fn multiply_extended(b: &mut Builder, op: Op, extension: Extension) -> Expansion {
    let lane = op.results(b)[0].ty(b).element_or_self(b);
    let width = lane_bits(b, lane);
    let wide: Type = b.int_type(2 * width);
    let [lhs, rhs] = [0, 1].map(|side| b.resize_int(op.operands(b)[side], wide, extension));
    let product = b.binary(MulI::DEF, lhs, rhs);
    let high = b.binary(ShRUI::DEF, product, i64::from(width));
    Some([product, high].map(|half| b.resize_int(half, lane, extension)).into())
}

/// The core rounds to the nearest. A directed rounding then takes the neighbour if that is on the wrong side.
fn round_in_direction(b: &mut Builder, op: TruncF) -> Result<Expansion> {
    let Some(mode) = op.rounding(b) else { return Ok(None) };
    if mode == RoundingMode::NearestAway {
        return Err(refusal(b, op, "no instruction rounds ties away from zero"));
    }
    let exact = op.input(b);
    let [wide, narrow] = [exact, op.result(b)].map(|value| value.ty(b).element_or_self(b));
    let nearest = b.convert(TruncF::DEF, exact, narrow);
    if mode == RoundingMode::NearestEven {
        return Ok(one(nearest));
    }
    let widened = b.convert(ExtF::DEF, nearest, wide);
    let [rounded_size, exact_size] = [widened, exact].map(|value| b.unary(math::AbsF::DEF, value));
    let is_too_large = b.compare_floats(FloatPredicate::Ogt, rounded_size, exact_size);
    let is_wrong = match mode {
        RoundingMode::Down => b.compare_floats(FloatPredicate::Ogt, widened, exact),
        RoundingMode::Up => b.compare_floats(FloatPredicate::Olt, widened, exact),
        _ => is_too_large,
    };
    let bits: Value = b.bits_of(nearest);
    let down = b.constant_like(-1, bits);
    let step = b.select(is_too_large, down, 1);
    let neighbour = b.binary(AddI::DEF, bits, step);
    let chosen = b.select(is_wrong, neighbour, bits);
    Ok(one(b.convert(Bitcast::DEF, chosen, narrow)))
}
