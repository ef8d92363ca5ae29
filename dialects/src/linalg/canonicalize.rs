//! The canonical forms of structured ops.

use tessir_ir_core::affine::AffineMap;
use tessir_ir_core::{Builder, Changed, Extent, Ir, Op, Value};

use super::static_shapes::{sharpen_shapes, skip_buffer_casts};
use super::structured::shape_of;
use super::{Broadcast, Fill, Generic, Structured, Transpose};
use crate::{arith, tensor};

pub(super) fn structured(builder: &mut Builder, op: Op) -> Option<Changed> {
    let op = Structured::of(builder, op);
    if op.is_on_buffers(builder) {
        return erase_idle(builder, op).or_else(|| skip_buffer_casts(builder, op));
    }
    forward_input(builder, op).or_else(|| refill(builder, op)).or_else(|| sharpen_shapes(builder, op))
}

/// For each init, the position of the operand whose element it gets, if the body does nothing else.
fn copied_operands(ir: &Ir, op: Structured) -> Option<Vec<usize>> {
    let body = op.body(ir);
    if body.first_op(ir) != body.last_op(ir) {
        return None;
    }
    // The body has no op that defines a value, so each of its values is an argument.
    let position = |value: &Value| (value.block(ir) == Some(body)).then(|| value.position(ir));
    op.yielded(ir).iter().map(position).collect()
}

/// The operands whose contents the inits have after `op`, if each is copied whole and as it is.
fn copied_whole(ir: &Ir, op: Structured) -> Option<Vec<Value>> {
    let positions = copied_operands(ir, op)?;
    let maps = op.indexing_maps(ir);
    let first_init = op.inputs(ir).len();
    let whole = |(&position, map): (&usize, &AffineMap)| {
        let operand = op.operands(ir)[position];
        let is_shaped = operand.ty(ir).is_tensor(ir) || operand.ty(ir).is_memref(ir);
        (is_shaped && maps[position] == *map && map.is_permutation(ir)).then_some(operand)
    };
    positions.iter().zip(&maps[first_init..]).map(whole).collect()
}

/// Erases an op that runs no iteration, or copies buffers onto themselves.
fn erase_idle(ir: &mut Ir, op: Structured) -> Option<Changed> {
    let is_empty = |&operand: &Value| shape_of(ir, operand).contains(&Extent::new(0));
    let never_runs = op.operands(ir).iter().any(is_empty) && op.loop_sizes(ir).contains(&Extent::new(0));
    if !never_runs && copied_whole(ir, op)? != op.inits(ir) {
        return None;
    }
    ir.erase(op);
    Some(Changed)
}

/// Replaces a copy of tensors with its sources. A `linalg.copy` stays, as programs use it to place a tensor.
fn forward_input(builder: &mut Builder, op: Structured) -> Option<Changed> {
    if ![Generic::DEF, Transpose::DEF, Broadcast::DEF].contains(&op.def(builder)) {
        return None;
    }
    let sources = copied_whole(builder, op)?;
    let types = builder.types_of(op.results(builder));
    if !sources.iter().zip(&types).all(|(source, &ty)| source.ty(builder).has_compatible_shape(builder, ty)) {
        return None;
    }
    let sources: Vec<_> =
        sources.into_iter().zip(types).map(|(source, ty)| tensor::cast(builder, source, ty)).collect();
    builder.replace(op, &sources);
    Some(Changed)
}

/// Turns a copy, transpose or broadcast of a filled tensor into a fill.
fn refill(builder: &mut Builder, op: Structured) -> Option<Changed> {
    let &[input, init] = op.operands(builder) else { return None };
    let value = Fill::defining(builder, input)?.inputs(builder)[0];
    let copies_input = op.def(builder) != Generic::DEF && copied_operands(builder, op)? == [0];
    if !copies_input || !op.indexing_map(builder, 1).is_permutation(builder) {
        return None;
    }
    let fill = super::fill(builder, value, init);
    builder.replace_with_op(op, fill);
    Some(Changed)
}

/// Merges a transpose with one before it, or applies it to a splat.
pub(super) fn transpose(builder: &mut Builder, op: Transpose) -> Option<Changed> {
    let input = op.input(builder);
    let init = op.init(builder);
    let element = input.constant(builder).and_then(|constant| constant.as_uniform(builder));
    let splat = element.and_then(|element| builder.uniform_attr(element, init.ty(builder)));
    let transposed = if let Some(splat) = splat {
        arith::constant(builder, splat)
    } else if let Some(earlier) = Transpose::defining(builder, input) {
        let permutation: Vec<_> =
            op.permutation(builder).iter().map(|&dim| earlier.permutation(builder)[dim as usize]).collect();
        super::transpose(builder, earlier.input(builder), init, &permutation).results(builder)[0]
    } else {
        return structured(builder, *op);
    };
    builder.replace(op, &[transposed]);
    Some(Changed)
}
