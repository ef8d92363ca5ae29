//! The ops of `vector` that touch no memory. A vector of any rank is flat, in row-major order.

use tessir_dialects::shaped::Mixed;
use tessir_dialects::vector::{Broadcast, Extract, Insert, Reduction};
use tessir_ir_core::{Ir, Result, Value};

use super::arith::combine;
use super::models;
use crate::llvm::instructions::Overflow;
use crate::llvm::{Emitter, Operand};

models! {
    Broadcast => broadcast,
    Extract => extract,
    Insert => insert,
    Reduction => reduction,
}

/// The sizes of a vector; none for a number.
pub(super) fn sizes_of(ir: &Ir, value: Value) -> Vec<i64> {
    value.ty(ir).shape(ir).unwrap_or_default().iter().map(|size| size.raw()).collect()
}

/// The indices of each lane of a vector with these sizes.
pub(super) fn lane_indices(sizes: &[i64]) -> impl Iterator<Item = Vec<i64>> + Clone {
    (0..sizes.iter().product()).map(move |mut lane: i64| {
        let mut indices = vec![0; sizes.len()];
        for (index, size) in indices.iter_mut().zip(sizes).rev() {
            (*index, lane) = (lane % size, lane / size);
        }
        indices
    })
}

fn broadcast(e: &mut Emitter, op: Broadcast) -> Result {
    let (source, result) = (e.value(op.source(e.ir))?, op.result(e.ir));
    let lanes = e.lower_type(result.ty(e.ir))?.lanes().unwrap_or(1);
    let (from, to) = (sizes_of(e.ir, op.source(e.ir)), sizes_of(e.ir, result));
    let source_lane = |indices: Vec<i64>| {
        from.iter().zip(&indices[to.len() - from.len()..]).fold(0, |lane, (size, index)| lane * size + index % size)
    };
    let vector = match source.ty.lanes() {
        Some(_) => e.shuffle(&source, lane_indices(&to).map(source_lane)),
        None => e.splat(&source, lanes),
    };
    e.define(result, vector);
    Ok(())
}

/// The first lane of the part of `vector` at a position; `None` if the position is the one that gives poison.
fn first_lane(e: &mut Emitter, vector: Value, fixed: &[i64], dynamic: &[Value]) -> Result<Option<Operand>> {
    let position = e.mixed_values(&Mixed::join(fixed, dynamic))?;
    let mut lane = Operand::index(0);
    for (dim, size) in sizes_of(e.ir, vector).into_iter().enumerate() {
        let index = position.get(dim).cloned().unwrap_or(Operand::index(0));
        if index.as_int().is_some_and(|index| !(0..size).contains(&index)) {
            return Ok(None);
        }
        lane = e.multiply_indices(Overflow::Wraps, &lane, &Operand::index(size));
        lane = e.add_indices(Overflow::Wraps, &lane, &index);
    }
    Ok(Some(lane))
}

/// Copies `count` lanes of `source` from lane `from` on into `target` from lane `to` on.
fn copy_lanes(
    e: &mut Emitter,
    count: usize,
    (source, from): (&Operand, &Operand),
    (target, to): (Operand, &Operand),
) -> Operand {
    (0..count as i64).map(Operand::index).fold(target, |target, lane| {
        let (from, to) = (e.add_indices(Overflow::Wraps, from, &lane), e.add_indices(Overflow::Wraps, to, &lane));
        let value = e.extract_lane(source, &from);
        e.insert_lane(&target, &to, &value)
    })
}

fn extract(e: &mut Emitter, op: Extract) -> Result {
    let (source, ty) = (e.value(op.source(e.ir))?, e.lower_type(op.result(e.ir).ty(e.ir))?);
    let part = match (first_lane(e, op.source(e.ir), op.static_position(e.ir), op.dynamic_position(e.ir))?, ty.lanes())
    {
        (None, _) => Operand::poison(ty),
        (Some(lane), None) => e.extract_lane(&source, &lane),
        (Some(first), Some(count)) => {
            copy_lanes(e, count, (&source, &first), (Operand::poison(ty), &Operand::index(0)))
        }
    };
    e.define(op.result(e.ir), part);
    Ok(())
}

fn insert(e: &mut Emitter, op: Insert) -> Result {
    let (part, whole) = (e.value(op.value(e.ir))?, e.value(op.dest(e.ir))?);
    let first = first_lane(e, op.dest(e.ir), op.static_position(e.ir), op.dynamic_position(e.ir))?;
    let changed = match (first, part.ty.lanes()) {
        (None, _) => Operand::poison(whole.ty),
        (Some(lane), None) => e.insert_lane(&whole, &lane, &part),
        (Some(first), Some(count)) => copy_lanes(e, count, (&part, &Operand::index(0)), (whole, &first)),
    };
    e.define(op.result(e.ir), changed);
    Ok(())
}

/// Lane by lane, as floats must be combined in order. LLVM regroups integers by itself.
fn reduction(e: &mut Emitter, op: Reduction) -> Result {
    let (vector, kind) = (e.value(op.vector(e.ir))?, op.combiner(e.ir));
    let mut numbers = e.values(op.accumulator(e.ir).as_slice())?;
    numbers
        .extend((0..vector.ty.lanes().unwrap_or(1) as i64).map(|lane| e.extract_lane(&vector, &Operand::index(lane))));
    let mut numbers = numbers.into_iter();
    if let Some(first) = numbers.next() {
        let total = numbers.try_fold(first, |total, number| combine(e, kind, total, number))?;
        e.define(op.result(e.ir), total);
    }
    Ok(())
}
