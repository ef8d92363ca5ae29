//! The canonical forms of structured ops.

use tessir_ir_core::affine::AffineMap;
use tessir_ir_core::{Builder, Changed, Extent, Ir, Op, Value};

use super::structured::shape_of;
use super::{Broadcast, Fill, Generic, Structured, Transpose, verify};
use crate::{arith, memref, tensor};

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
    let position = |value: &Value| body.arguments(ir).iter().position(|argument| argument == value);
    (body.first_op(ir) == body.last_op(ir)).then(|| op.yielded(ir).iter().map(position).collect())?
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
    (never_runs || copied_whole(ir, op).is_some_and(|sources| sources == op.inits(ir))).then(|| {
        ir.erase(op);
        Changed
    })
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
    (copies_input && op.indexing_maps(builder)[1].is_permutation(builder)).then(|| {
        let fill = super::fill(builder, value, init);
        builder.replace_with_op(op, fill);
        Changed
    })
}

fn skip_buffer_casts(builder: &mut Builder, op: Structured) -> Option<Changed> {
    let source = |&operand: &Value| memref::sharper_source(builder, operand).unwrap_or(operand);
    op.operands(builder).iter().find(|operand| source(operand) != **operand)?;
    let old = op.operands(builder).to_vec();
    let new = op.operands(builder).iter().map(source).collect::<Vec<_>>();
    let shapes: Vec<_> = new.iter().map(|&operand| shape_of(builder, operand).to_vec()).collect();
    // Some ops need their operands' types to agree on which sizes are static.
    let keeps_shapes = old.iter().zip(&shapes).all(|(&old, shape)| shape_of(builder, old) == shape);
    (keeps_shapes || agreed_shapes(builder, op, shapes.clone())? == shapes).then(|| {
        builder.set_operands(op, &new);
        Changed
    })
}

/// `shapes` with each size that another operand states for the same loop, unless the op would not be valid then.
fn agreed_shapes(ir: &Ir, op: Structured, mut shapes: Vec<Vec<Extent>>) -> Option<Vec<Vec<Extent>>> {
    let maps = op.indexing_maps(ir);
    let counters = || maps.iter().flat_map(|map| map.results(ir)).map(|index| index.as_dim(ir));
    let mut loops = vec![Extent::DYNAMIC; maps.first()?.dim_count(ir)];
    for (counter, &size) in counters().zip(shapes.iter().flatten()).filter(|(_, size)| !size.is_dynamic()) {
        if let Some(known) = counter.map(|counter| &mut loops[counter]) {
            if !size.is_compatible_with(*known) {
                return None;
            }
            *known = size;
        }
    }
    for (counter, size) in counters().zip(shapes.iter_mut().flatten()) {
        *size = counter.map_or(*size, |counter| loops[counter]);
    }
    verify::overrun(ir, &maps, &loops, shapes.iter().map(Vec::as_slice)).is_none().then_some(shapes)
}

/// Gives all operands the static sizes that one of them, a cast before it or a cast of a result states.
fn sharpen_shapes(builder: &mut Builder, op: Structured) -> Option<Changed> {
    let operands = op.operands(builder).to_vec();
    operands.iter().find(|operand| operand.ty(builder).dynamic_dim_count(builder) > 0)?;
    let sources: Vec<_> =
        operands.iter().map(|&operand| tensor::sharper_source(builder, operand).unwrap_or(operand)).collect();
    let mut shapes: Vec<_> = sources.iter().map(|&source| shape_of(builder, source).to_vec()).collect();
    for (shape, &result) in shapes[op.inputs(builder).len()..].iter_mut().zip(op.results(builder)) {
        for (size, asserted) in shape.iter_mut().zip(asserted_shape(builder, result).unwrap_or_default()) {
            *size = size.fixed().or(asserted.fixed()).into();
        }
    }
    let shapes = agreed_shapes(builder, op, shapes)?;
    operands.iter().zip(&shapes).find(|(operand, shape)| shape_of(builder, **operand) != *shape)?;
    let sharpen = |(source, shape): (Value, Vec<Extent>)| {
        if shape.is_empty() {
            source
        } else {
            tensor::cast(builder, source, tensor::with_shape(builder, source.ty(builder), &shape))
        }
    };
    let operands: Vec<_> = sources.into_iter().zip(shapes).map(sharpen).collect();
    let types = builder.types_of(op.results(builder));
    let results = op.rebuild(builder, &operands).results(builder).to_vec();
    let results: Vec<_> =
        results.into_iter().zip(types).map(|(result, ty)| tensor::cast(builder, result, ty)).collect();
    builder.replace(op, &results);
    Some(Changed)
}

/// The shape that the only user of `result` casts it to right away.
fn asserted_shape(ir: &Ir, result: Value) -> Option<&[Extent]> {
    let cast =
        tensor::Cast::cast(ir, result.single_use(ir)?.user()).filter(|cast| cast.block(ir) == result.block(ir))?;
    cast.result(ir).ty(ir).shape(ir)
}

/// Merges a transpose with one before it, or applies it to a splat.
pub(super) fn transpose(builder: &mut Builder, op: Transpose) -> Option<Changed> {
    let input = op.input(builder);
    let init = op.init(builder);
    let splat = input
        .constant(builder)
        .and_then(|constant| builder.uniform_attr(constant.as_uniform(builder)?, init.ty(builder)));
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
