//! Checks of the ops other than transfers.

use tessir_ir_core::{Context, Extent, Ir, Op, Result, Type, TypeKind, Value};

use super::{Broadcast, Extract, Insert, Load, Print, Punctuation, Reduction, Store};

/// The size of each dimension of a vector, and whether it is scalable; nothing for any other type.
pub(super) fn dimensions(cx: &Context, ty: Type) -> Vec<(Extent, bool)> {
    let TypeKind::Vector { shape, scalable, .. } = ty.kind(cx) else { return Vec::new() };
    shape.iter().copied().zip(scalable.iter().copied()).collect()
}

fn scalar_of(cx: &Context, ty: Type) -> Type {
    if ty.is_vector(cx) { ty.element_or_self(cx) } else { ty }
}

pub(super) fn print(ir: &Ir, print: Print) -> Result {
    let has_more = print.source(ir).is_some() || print.punctuation(ir) != Punctuation::NewLine;
    print.require(ir, print.string(ir).is_none() || !has_more, "takes no operand or punctuation with a string")
}

pub(super) fn load(ir: &Ir, load: Load) -> Result {
    access(ir, *load, load.base(ir), load.indices(ir), load.result(ir).ty(ir))
}

pub(super) fn store(ir: &Ir, store: Store) -> Result {
    access(ir, *store, store.base(ir), store.indices(ir), store.value(ir).ty(ir))
}

fn access(ir: &Ir, op: Op, base: Value, indices: &[Value], vector: Type) -> Result {
    let (memref, element) = (base.ty(ir), base.ty(ir).element_or_self(ir));
    let alignment = op.attr(ir, "alignment").and_then(|alignment| alignment.as_int(ir)).unwrap_or(1);
    op.require(ir, alignment > 0 && alignment.count_ones() == 1, "alignment must be a positive power of two")?;
    let is_dense = memref.strides_and_offset(ir).is_some_and(|(it, _)| it.last().is_none_or(|it| it.raw() == 1));
    let is_single = dimensions(ir, vector).iter().all(|&dimension| dimension == (Extent::new(1), false));
    op.require(ir, is_dense || is_single, "most minor memref dim must have unit stride")?;
    if element.is_vector(ir) {
        op.require(ir, element == vector, "base memref and vector types should match")?;
    } else {
        op.require(ir, vector.rank(ir) <= memref.rank(ir), "base memref has lower rank than the vector")?;
        op.require(ir, vector.element(ir) == Some(element), "base and vector element types should match")?;
    }
    op.require(ir, memref.rank(ir) == Some(indices.len()), "requires one index per dimension")
}

pub(super) fn broadcast(ir: &Ir, broadcast: Broadcast) -> Result {
    let (source, result) = (broadcast.source(ir).ty(ir), broadcast.result(ir).ty(ir));
    let (from, to) = (dimensions(ir, source), dimensions(ir, result));
    broadcast.require(ir, scalar_of(ir, source) == scalar_of(ir, result), "requires one element type")?;
    broadcast.require(ir, from.len() <= to.len(), "source rank higher than destination rank")?;
    let stretches = |(from, to): (&(Extent, bool), _)| from == to || *from == (Extent::new(1), false);
    broadcast.require(ir, from.iter().rev().zip(to.iter().rev()).all(stretches), "dimension mismatch")
}

pub(super) fn extract(ir: &Ir, op: Extract) -> Result {
    let (part, whole) = (op.result(ir).ty(ir), op.source(ir).ty(ir));
    position(ir, *op, part, whole, op.static_position(ir), op.dynamic_position(ir))
}

pub(super) fn insert(ir: &Ir, op: Insert) -> Result {
    let (part, whole) = (op.value(ir).ty(ir), op.dest(ir).ty(ir));
    position(ir, *op, part, whole, op.static_position(ir), op.dynamic_position(ir))
}

fn position(ir: &Ir, op: Op, part: Type, whole: Type, entries: &[i64], operands: &[Value]) -> Result {
    let (fixed, sizes) = (entries.iter().map(|&entry| Extent::new(entry).fixed()), dimensions(ir, whole));
    op.require(ir, scalar_of(ir, part) == scalar_of(ir, whole), "requires one element type")?;
    op.require(ir, part.rank(ir) != Some(0), "expected a scalar instead of a 0-d vector")?;
    let is_complete = fixed.clone().filter(Option::is_none).count() == operands.len();
    op.require(ir, is_complete, "requires one operand per dynamic position")?;
    op.require(ir, entries.len() <= sizes.len(), "expected a position of rank no greater than the vector's")?;
    let is_inside = fixed.zip(&sizes).all(|(index, (size, _))| index.is_none_or(|it| (-1..size.raw()).contains(&it)));
    op.require(ir, is_inside, "expected each position to be below the size of its dimension, or -1 for poison")?;
    op.require(ir, dimensions(ir, part) == sizes[entries.len()..], "requires the type that is left after the position")
}

pub(super) fn reduction(ir: &Ir, reduction: Reduction) -> Result {
    reduction.require(ir, reduction.vector(ir).ty(ir).rank(ir) <= Some(1), "unsupported reduction rank")?;
    let is_supported = reduction.combiner(ir).accepts(ir, reduction.result(ir).ty(ir));
    reduction.require(ir, is_supported, "unsupported reduction type for its kind")
}
