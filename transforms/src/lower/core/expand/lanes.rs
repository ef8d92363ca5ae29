//! The ops of `vector`, on vectors of rank 1.

use tessir_dialects::arith::{self, AtomicRmwKind, FastMath, IntPredicate};
use tessir_dialects::vector::*;
use tessir_dialects::{math, ub};
use tessir_ir_core::{ApInt, Builder, Op, Scalar, Type, Value};

use super::{Expansion, one};
use crate::lower::arithmetic::{Arithmetic, Extension, lane_bits};
use crate::lower::core::layout::{row_length, row_type};

pub(super) fn expand(b: &mut Builder, op: Op) -> Expansion {
    let operands = op.operands(b).to_vec();
    let ty = op.results(b).first()?.ty(b);
    if let Some(extraction) = ToElements::cast(b, op) {
        let lanes = 0..extraction.elements(b).len() as i64;
        return Some(lanes.map(|lane| b.extract_lane(operands[0], lane)).collect());
    }
    one(match op.def(b) {
        def if def == Fma::DEF => b.apply(math::Fma::DEF, &operands, ty),
        def if def == Step::DEF => lane_numbers(b, ty),
        def if def == CreateMask::DEF => lanes_below(b, operands[0], ty),
        def if def == ConstantMask::DEF => {
            let bound = ConstantMask::cast(b, op)?.bounds(b)[0];
            let set = (0..row_length(b, ty)).map(|lane| Scalar::from(ApInt::from_u64(1, (lane < bound).into())));
            let mask = b.dense_attr(ty, set)?;
            arith::constant(b, mask)
        }
        def if def == FromElements::DEF => b.vector_of(ty, |_, lane| operands[lane as usize]),
        def if def == Reduction::DEF => reduce(b, Reduction::cast(b, op)?),
        def if def == Shuffle::DEF && operands[0].ty(b) != operands[1].ty(b) => shuffle_alike(b, Shuffle::cast(b, op)?),
        def if def == ShapeCast::DEF => operands[0],
        def if def == Broadcast::DEF && operands[0].ty(b) == ty => operands[0],
        def if def == Broadcast::DEF && operands[0].ty(b).is_vector(b) => {
            let number = b.extract_lane(operands[0], 0);
            Broadcast::build(b, number, ty).result(b)
        }
        def if def == Extract::DEF || def == Insert::DEF => without_special_position(b, op)?,
        _ => return None,
    })
}

/// The vector whose lanes count from 0.
fn lane_numbers(b: &mut Builder, ty: Type) -> Value {
    let width = lane_bits(b, ty);
    let numbers = (0..row_length(b, ty)).map(|lane| Scalar::from(ApInt::from_i64(width, lane)));
    let attr = b.dense_attr(ty, numbers).expect("there is a number for each lane");
    arith::constant(b, attr)
}

/// The bound is clamped so that it can be compared in 32 bits, of which a register holds twice as many.
fn lanes_below(b: &mut Builder, bound: Value, mask: Type) -> Value {
    let lanes = row_length(b, mask);
    let bound = b.binary(arith::MinSI::DEF, bound, lanes);
    let bound = b.binary(arith::MaxSI::DEF, bound, 0);
    let bound = b.resize_int(bound, Type::I32, Extension::Sign);
    let ty = row_type(b, lanes, Type::I32);
    let bounds = Broadcast::build(b, bound, ty).result(b);
    let numbers = lane_numbers(b, ty);
    b.compare(IntPredicate::Slt, numbers, bounds)
}

/// Sums and products of floats go lane by lane, as their order matters. All else is halved, which takes fewer steps.
fn reduce(b: &mut Builder, op: Reduction) -> Value {
    let kind = op.combiner(b);
    let is_ordered =
        matches!(kind, AtomicRmwKind::AddF | AtomicRmwKind::MulF) && !op.fastmath(b).contains(FastMath::REASSOCIATE);
    let mut vector = op.vector(b);
    let mut lanes = row_length(b, vector.ty(b));
    while !is_ordered && lanes % 2 == 0 && lanes > 2 {
        lanes /= 2;
        let [low, high] =
            [0, lanes].map(|first| Shuffle::of(b, vector, vector, &Vec::from_iter(first..first + lanes)).result(b));
        vector = kind.build(b, low, high);
    }
    let mut total = op.accumulator(b);
    for lane in 0..lanes {
        let number = b.extract_lane(vector, lane);
        total = Some(total.map_or(number, |total| kind.build(b, total, number)));
    }
    total.expect("a vector has a lane")
}

/// The core shuffles two vectors of one length, so the shorter is padded.
fn shuffle_alike(b: &mut Builder, op: Shuffle) -> Value {
    let sides = [op.lhs(b), op.rhs(b)];
    let lengths = sides.map(|side| row_length(b, side.ty(b)));
    let longest = lengths[0].max(lengths[1]);
    let [lhs, rhs] = [0, 1].map(|side| {
        if lengths[side] == longest {
            return sides[side];
        }
        let mask: Vec<i64> = (0..longest).map(|lane| if lane < lengths[side] { lane } else { POISON_LANE }).collect();
        Shuffle::of(b, sides[side], sides[side], &mask).result(b)
    });
    let moved = |&lane: &i64| if lane < lengths[0] { lane } else { lane - lengths[0] + longest };
    let mask: Vec<i64> = op.mask(b).iter().map(moved).collect();
    Shuffle::of(b, lhs, rhs, &mask).result(b)
}

/// What an extraction or an insertion gives, unless its position is that of one lane.
fn without_special_position(b: &mut Builder, op: Op) -> Option<Value> {
    let ty = op.results(b)[0].ty(b);
    match op.attr(b, "static_position")?.as_dense_array(b, Type::I64)? {
        [] => Some(op.operands(b)[0]),
        [POISON_LANE] => Some(ub::Poison::build(b, ty).result(b)),
        _ => None,
    }
}
