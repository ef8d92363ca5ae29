//! The ops of `vector`, on vectors of rank 1.

use tessir_dialects::arith::{self, AtomicRmwKind, FastMath, IntPredicate};
use tessir_dialects::vector::*;
use tessir_dialects::{math, ub};
use tessir_ir_core::{ApInt, Builder, Op, Result, Scalar, Type, Value};

use super::{Expansion, KEEP, replace_with, rules};
use crate::lower::arithmetic::{Arithmetic, Extension, lane_bits};
use crate::lower::core::Floats;
use crate::lower::core::layout::{row_length, row_type};

rules! {
    Fma => fused_multiply_add,
    Step => |b, op: Op, _| replace_with(lane_numbers(b, result_type(b, op))),
    CreateMask => |b, op: Op, _| replace_with(lanes_below(b, op.operands(b)[0], result_type(b, op))),
    ConstantMask => constant_mask,
    FromElements => from_elements,
    ToElements => to_elements,
    Reduction => |b, op, _| replace_with(reduce(b, op)),
    Shuffle => pad_shorter_side,
    ShapeCast => |b, op: ShapeCast, _| replace_with(op.source(b)),
    Broadcast => broadcast_vector,
    BitCast => bitcast_odd_lanes,
    Extract => |b, op: Extract, _| without_special_position(b, *op, op.static_position(b).first().copied()),
    Insert => |b, op: Insert, _| without_special_position(b, *op, op.static_position(b).first().copied()),
}

fn result_type(b: &Builder, op: Op) -> Type {
    op.results(b)[0].ty(b)
}

fn fused_multiply_add(b: &mut Builder, op: Op, _: Floats) -> Result<Expansion> {
    let operands = op.operands(b).to_vec();
    let ty = result_type(b, op);
    replace_with(b.apply(math::Fma::DEF, &operands, ty))
}

fn constant_mask(b: &mut Builder, op: ConstantMask, _: Floats) -> Result<Expansion> {
    let ty = result_type(b, *op);
    let bound = op.bounds(b)[0];
    let lanes = (0..row_length(b, ty)).map(|lane| Scalar::from(ApInt::from_u64(1, (lane < bound).into())));
    let mask = b.dense_attr(ty, lanes).expect("there is a number for each lane");
    replace_with(arith::constant(b, mask))
}

fn from_elements(b: &mut Builder, op: FromElements, _: Floats) -> Result<Expansion> {
    let numbers = op.elements(b).to_vec();
    let ty = result_type(b, *op);
    replace_with(b.vector_of(ty, |_, lane| numbers[lane as usize]))
}

fn to_elements(b: &mut Builder, op: ToElements, _: Floats) -> Result<Expansion> {
    Ok(Some(all_lanes(b, op.source(b))))
}

fn all_lanes(b: &mut Builder, vector: Value) -> Vec<Value> {
    (0..row_length(b, vector.ty(b))).map(|lane| b.extract_lane(vector, lane)).collect()
}

/// The core broadcasts only numbers.
fn broadcast_vector(b: &mut Builder, op: Broadcast, _: Floats) -> Result<Expansion> {
    let source = op.source(b);
    let ty = result_type(b, *op);
    if !source.ty(b).is_vector(b) {
        return KEEP;
    }
    if source.ty(b) == ty {
        return replace_with(source);
    }
    let number = b.extract_lane(source, 0);
    replace_with(Broadcast::build(b, number, ty).result(b))
}

/// LLVM folds its own bitcast of a constant to wrong bits if the width of a lane is no power of two.
fn bitcast_odd_lanes(b: &mut Builder, op: BitCast, _: Floats) -> Result<Expansion> {
    let source = op.source(b);
    let ty = result_type(b, *op);
    if lane_bits(b, source.ty(b)).is_power_of_two() && lane_bits(b, ty).is_power_of_two() {
        return KEEP;
    }
    let lanes = all_lanes(b, source);
    let element = ty.element_or_self(b);
    let numbers = regroup_bits(b, &lanes, element);
    replace_with(b.vector_of(ty, |_, lane| numbers[lane as usize]))
}

/// The bits of `lanes`, the lowest first, as numbers of type `element`.
pub(in crate::lower::core) fn regroup_bits(b: &mut Builder, lanes: &[Value], element: Type) -> Vec<Value> {
    let from = lane_bits(b, lanes[0].ty(b)) as usize;
    let to = lane_bits(b, element) as usize;
    let integer = if element.is_float(b) { b.int_type(to as u32) } else { element };
    let as_integer = |&lane: &Value| if lane.ty(b).is_float(b) { b.bits_of(lane) } else { lane };
    let pieces: Vec<Value> = lanes.iter().map(as_integer).collect();
    let mut numbers = Vec::new();
    for start in (0..lanes.len() * from).step_by(to) {
        let mut bits = b.constant(0, integer);
        let first = start / from;
        let end = (start + to).div_ceil(from);
        for (lane, &piece) in (first..).zip(&pieces[first..end]) {
            let piece = b.binary(arith::ShRUI::DEF, piece, start.saturating_sub(lane * from) as i64);
            let piece = b.resize_int(piece, integer, Extension::Zero);
            let piece = b.binary(arith::ShLI::DEF, piece, (lane * from).saturating_sub(start) as i64);
            bits = b.binary(arith::OrI::DEF, bits, piece);
        }
        numbers.push(b.convert(arith::Bitcast::DEF, bits, element));
    }
    numbers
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
    // A sum starts from 0.0, which shows only if every lane is -0.0.
    if total.is_none() && kind == AtomicRmwKind::AddF && !op.fastmath(b).contains(FastMath::NO_SIGNED_ZEROS) {
        let ty = result_type(b, *op);
        total = Some(b.constant(0.0, ty));
    }
    for lane in 0..lanes {
        let number = b.extract_lane(vector, lane);
        total = Some(total.map_or(number, |total| kind.build(b, total, number)));
    }
    total.expect("a vector has a lane")
}

/// The core shuffles two vectors of one length, so the shorter is padded.
fn pad_shorter_side(b: &mut Builder, op: Shuffle, _: Floats) -> Result<Expansion> {
    let sides = [op.lhs(b), op.rhs(b)];
    if sides[0].ty(b) == sides[1].ty(b) {
        return KEEP;
    }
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
    replace_with(Shuffle::of(b, lhs, rhs, &mask).result(b))
}

/// An extraction or an insertion stays only if its position is that of a lane. Without one it gives its first operand.
fn without_special_position(b: &mut Builder, op: Op, position: Option<i64>) -> Result<Expansion> {
    match position {
        None => replace_with(op.operands(b)[0]),
        Some(POISON_LANE) => {
            let ty = result_type(b, op);
            replace_with(ub::Poison::build(b, ty).result(b))
        }
        Some(_) => KEEP,
    }
}
