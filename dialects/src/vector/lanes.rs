//! Where each lane of a rearranged vector comes from: the one definition for folders, interpreter and lowering.
//!
//! Each such op is a shuffle of its flattened operands. A transpose of a `vector<2x3xf32>` is `[0, 3, 1, 4, 2, 5]`.

use tessir_ir_core::{Folded, Ir, Op, Value};

use super::rearrange::*;
use super::types::sizes;
use crate::geometry::{flat_position, points};
use crate::typing::is_scalable;

/// The entry of a shuffle's mask that gives poison.
pub const POISON_LANE: i64 = -1;

/// The most lanes that a folder looks at one by one.
const MAX_FOLDED_LANES: i64 = 4096;

/// For each lane of `result`, its position among the lanes of the operands, all in row-major order; `None` unless its
/// op only moves lanes. The caller first makes sure that the vectors are of a size that memory can hold.
pub fn flat_shuffle(ir: &Ir, result: Value) -> Option<Vec<i64>> {
    let op = result.defining_op(ir)?;
    let first = sizes(ir, op.operands(ir).first()?.ty(ir));
    let first_count: i64 = first.iter().product();
    let shape = sizes(ir, result.ty(ir));
    let lanes = 0..shape.iter().product::<i64>();
    Some(if ShapeCast::cast(ir, op).is_some() {
        lanes.collect()
    } else if let Some(shuffle) = Shuffle::cast(ir, op) {
        let row: i64 = shape[1..].iter().product();
        let source = |lane: i64| match shuffle.mask(ir)[(lane / row) as usize] {
            POISON_LANE => POISON_LANE,
            picked => picked * row + lane % row,
        };
        lanes.map(source).collect()
    } else if Interleave::cast(ir, op).is_some() {
        lanes.map(|lane| lane / 2 + lane % 2 * first_count).collect()
    } else if Deinterleave::cast(ir, op).is_some() {
        lanes.map(|lane| 2 * lane + result.position(ir) as i64).collect()
    } else if let Some(transpose) = Transpose::cast(ir, op) {
        let stride = |dim: i64| first[dim as usize + 1..].iter().product::<i64>();
        let strides: Vec<_> = transpose.permutation(ir).iter().map(|&dim| stride(dim)).collect();
        points(&shape).map(|point| point.iter().zip(&strides).map(|(index, stride)| index * stride).sum()).collect()
    } else if let Some(slice) = ExtractStridedSlice::cast(ir, op) {
        box_positions(&shape, &slice.offsets(ir), &first).collect()
    } else if let Some(slice) = InsertStridedSlice::cast(ir, op) {
        let mut mask: Vec<_> = lanes.map(|lane| first_count + lane).collect();
        let part = [vec![1; shape.len() - first.len()], first].concat();
        for (position, lane) in box_positions(&part, &slice.offsets(ir), &shape).zip(0..) {
            mask[position as usize] = lane;
        }
        mask
    } else if let Some(extract) = ScalableExtract::cast(ir, op) {
        let sources = lanes.map(|lane| lane.saturating_add(extract.position(ir)));
        sources.map(|source| if source < first_count { source } else { POISON_LANE }).collect()
    } else {
        let start = ScalableInsert::cast(ir, op)?.position(ir);
        let source =
            |lane: i64| if (0..first_count).contains(&(lane - start)) { lane - start } else { first_count + lane };
        lanes.map(source).collect()
    })
}

/// The positions in `whole` of the points of the box `part` at `offsets`, which may leave out trailing zeros.
fn box_positions<'a>(part: &[i64], offsets: &'a [i64], whole: &'a [i64]) -> impl Iterator<Item = i64> + use<'a> {
    points(part).map(move |mut point| {
        point.iter_mut().zip(offsets).for_each(|(index, offset)| *index += offset);
        flat_position(&point, whole)
    })
}

/// Folds an op that leaves an operand as it is, or whose operands are constants.
pub(super) fn fold_rearrangement(ir: &Ir, op: Op) -> Option<Folded> {
    let result = op.results(ir)[0];
    let ty = result.ty(ir);
    let is_small = |value: &Value| value.ty(ir).element_count(ir).is_some_and(|count| count <= MAX_FOLDED_LANES);
    if is_scalable(ir, ty) || !is_small(&result) || !op.operands(ir).iter().all(is_small) {
        return None;
    }
    let mask = flat_shuffle(ir, result)?;
    let mut start = 0;
    for &operand in op.operands(ir) {
        let end = start + operand.ty(ir).element_count(ir)?;
        if operand.ty(ir) == ty && mask.iter().copied().eq(start..end) {
            return Some(operand.into());
        }
        start = end;
    }
    let mut numbers = Vec::new();
    for operand in op.operands(ir) {
        numbers.extend(operand.constant(ir)?.as_elements(ir)?.iter());
    }
    // Any number may stand for poison.
    let picked: Option<Vec<_>> = mask.iter().map(|&lane| numbers.get(lane.max(0) as usize).cloned()).collect();
    ir.dense_attr(ty, picked?).map(Folded::from)
}
