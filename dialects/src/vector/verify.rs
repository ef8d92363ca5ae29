//! Checks of the ops that print, repeat, index and combine vectors.

use tessir_ir_core::{Extent, Ir, Op, Result, Type, Value};

use super::types::{dimensions, scalar_of};
use super::{Broadcast, Extract, Insert, Print, Punctuation, Reduction};

pub(super) fn print(ir: &Ir, print: Print) -> Result {
    let has_more = print.source(ir).is_some() || print.punctuation(ir) != Punctuation::NewLine;
    print.require(ir, print.string(ir).is_none() || !has_more, "takes no operand or punctuation with a string")
}

pub(super) fn broadcast(ir: &Ir, broadcast: Broadcast) -> Result {
    let source = broadcast.source(ir).ty(ir);
    let result = broadcast.result(ir).ty(ir);
    let from = dimensions(ir, source);
    let to = dimensions(ir, result);
    broadcast.require(ir, scalar_of(ir, source) == scalar_of(ir, result), "requires one element type")?;
    broadcast.require(ir, from.len() <= to.len(), "source rank higher than destination rank")?;
    let stretches = |(from, to): (&(Extent, bool), _)| from == to || *from == (Extent::new(1), false);
    broadcast.require(ir, from.iter().rev().zip(to.iter().rev()).all(stretches), "dimension mismatch")
}

pub(super) fn extract(ir: &Ir, op: Extract) -> Result {
    let whole = op.source(ir).ty(ir);
    let part = op.exact_type(ir).unwrap_or(op.result(ir).ty(ir));
    position(ir, *op, part, whole, op.static_position(ir), op.dynamic_position(ir))
}

pub(super) fn insert(ir: &Ir, op: Insert) -> Result {
    let part = op.value(ir).ty(ir);
    let whole = op.dest(ir).ty(ir);
    position(ir, *op, part, whole, op.static_position(ir), op.dynamic_position(ir))
}

fn position(ir: &Ir, op: Op, part: Type, whole: Type, entries: &[i64], operands: &[Value]) -> Result {
    let fixed = entries.iter().map(|&entry| Extent::new(entry).fixed());
    let sizes = dimensions(ir, whole);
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
