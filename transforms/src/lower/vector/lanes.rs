//! Ops that move lanes become shuffles of flat vectors.

use tessir_dialects::arith;
use tessir_dialects::vector::{
    self, BitCast, Broadcast, CreateMask, Extract, ShapeCast, Shuffle, flat_shuffle, points,
};
use tessir_ir_core::{Builder, Context, Extent, Op, OpState, Result, Type, Value};

pub(super) fn vector_type(cx: &Context, sizes: &[i64], element: Type) -> Type {
    cx.vector_type(&sizes.iter().map(|&size| Extent::new(size)).collect::<Vec<_>>(), element)
}

fn flat_type(cx: &Context, ty: Type) -> Type {
    vector_type(cx, &[vector::sizes(cx, ty).iter().product()], ty.element_or_self(cx))
}

/// The lanes of `value` as a value of type `ty`. A number counts as a vector of one lane.
pub(super) fn reshape(b: &mut Builder, value: Value, ty: Type) -> Value {
    let from = value.ty(b);
    if from == ty {
        value
    } else if !from.is_vector(b) {
        Broadcast::build(b, value, ty).result(b)
    } else if !ty.is_vector(b) {
        let origin = vec![0; from.rank(b).unwrap_or(0)];
        Extract::build(b, value, &[], &origin, ty).result(b)
    } else {
        ShapeCast::build(b, value, ty).result(b)
    }
}

pub(super) fn flatten(b: &mut Builder, value: Value) -> Value {
    let ty = flat_type(b, value.ty(b));
    reshape(b, value, ty)
}

/// The vector of these lanes of the flat `vector`.
pub(super) fn pick(b: &mut Builder, vector: Value, lanes: &[i64]) -> Value {
    if lanes.iter().copied().eq(0..vector::sizes(b, vector.ty(b))[0]) {
        return vector;
    }
    Shuffle::of(b, vector, vector, lanes).result(b)
}

pub(super) fn rearrangement(b: &mut Builder, op: Op) -> Result<Vec<Value>> {
    let operands: Vec<_> = op.operands(b).to_vec().into_iter().map(|operand| flatten(b, operand)).collect();
    let results = op.results(b).to_vec();
    let rearranged = |result: Value| {
        let mask = flat_shuffle(b, result).expect("the op only moves lanes");
        let shuffled = Shuffle::of(b, operands[0], operands[operands.len() - 1], &mask).result(b);
        let ty = result.ty(b);
        reshape(b, shuffled, ty)
    };
    Ok(results.into_iter().map(rearranged).collect())
}

/// `vector` with dimension `i` taken from its dimension `permutation[i]`, as a shuffle.
pub(super) fn transpose(b: &mut Builder, vector: Value, permutation: &[usize]) -> Result<Value> {
    if permutation.is_sorted() {
        return Ok(vector);
    }
    let sizes = vector::sizes(b, vector.ty(b));
    let sizes: Vec<_> = permutation.iter().map(|&dim| sizes[dim]).collect();
    let ty = vector_type(b, &sizes, vector.ty(b).element_or_self(b));
    let permutation: Vec<_> = permutation.iter().map(|&dim| dim as i64).collect();
    let transpose = vector::Transpose::build(b, vector, &permutation, ty);
    let result = rearrangement(b, *transpose)?[0];
    b.erase(transpose);
    Ok(result)
}

pub(super) fn bitcast(b: &mut Builder, op: Op) -> Result<Vec<Value>> {
    let ty = op.results(b)[0].ty(b);
    let source = op.operands(b)[0];
    let source = flatten(b, source);
    let flat = flat_type(b, ty);
    let cast = BitCast::build(b, source, flat).result(b);
    Ok(vec![reshape(b, cast, ty)])
}

/// A lane is set if it is in the mask of each dimension.
pub(super) fn create_mask(b: &mut Builder, op: Op) -> Result<Vec<Value>> {
    let ty = op.results(b)[0].ty(b);
    let mut sizes = vector::sizes(b, ty);
    sizes.resize(sizes.len().max(1), 1);
    let mut mask = None;
    for (dim, bound) in op.operands(b).to_vec().into_iter().enumerate() {
        let row_type = vector_type(b, &[sizes[dim]], Type::I1);
        let row = CreateMask::build(b, &[bound], row_type).result(b);
        let spread = pick(b, row, &points(&sizes).map(|point| point[dim]).collect::<Vec<_>>());
        mask = Some(mask.map_or(spread, |mask| arith::AndI::build(b, mask, spread).result(b)));
    }
    Ok(mask.into_iter().map(|mask| reshape(b, mask, ty)).collect())
}

/// Tells a number from a vector of one lane.
pub(super) fn exact_extract(b: &mut Builder, op: Op) -> Result<Vec<Value>> {
    let ty = op.results(b)[0].ty(b);
    let exact = Extract::cast(b, op).and_then(|extract| extract.exact_type(b)).unwrap_or(ty);
    let mut state = OpState::of(b, op);
    let part = b.create(state.clear_results().add_results(&[exact])).results(b)[0];
    Ok(vec![reshape(b, part, ty)])
}
