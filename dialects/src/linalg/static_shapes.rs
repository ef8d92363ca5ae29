//! Spreads static sizes over the operands of a structured op.
//!
//! All dimensions that one loop runs along have one size, so a size that one of them states holds for the others. In
//!
//! ```mlir
//! %r = linalg.exp ins(%a : tensor<4xf32>) outs(%b : tensor<?xf32>) -> tensor<?xf32>
//! ```
//!
//! `%b` is cast to `tensor<4xf32>`, and the result is cast back for its users.

use tessir_ir_core::{Builder, Changed, Extent, Ir, Op, Value};

use super::structured::shape_of;
use super::{Structured, verify};
use crate::geometry::is_valid_shape;
use crate::{memref, tensor};

/// How many ops after a structured op are searched for the cast of its result.
const MAX_CAST_DISTANCE: usize = 32;

type Shape = Vec<Extent>;

fn shapes_of(ir: &Ir, operands: &[Value]) -> Vec<Shape> {
    operands.iter().map(|&operand| shape_of(ir, operand).to_vec()).collect()
}

/// Makes an op on buffers skip the casts that only forget.
pub(super) fn skip_buffer_casts(builder: &mut Builder, op: Structured) -> Option<Changed> {
    let operands = op.operands(builder);
    let source = |&operand: &Value| memref::sharper_source(builder, operand).unwrap_or(operand);
    if operands.iter().all(|operand| source(operand) == *operand) {
        return None;
    }
    let sources: Vec<_> = operands.iter().map(source).collect();
    let shapes = shapes_of(builder, &sources);
    // Some ops need their operands' types to agree on which sizes are static.
    if shapes != shapes_of(builder, operands) && agreed_shapes(builder, op, shapes.clone())? != shapes {
        return None;
    }
    builder.set_operands(op, &sources);
    Some(Changed)
}

/// Gives all operands the static sizes that one of them, a cast before it or a cast of a result states.
pub(super) fn sharpen_shapes(builder: &mut Builder, op: Structured) -> Option<Changed> {
    let operands = op.operands(builder);
    if operands.iter().all(|operand| operand.ty(builder).dynamic_dim_count(builder) == 0) {
        return None;
    }
    let source = |&operand: &Value| tensor::sharper_source(builder, operand).unwrap_or(operand);
    let sources: Vec<_> = operands.iter().map(source).collect();
    let shapes = agreed_shapes(builder, op, stated_shapes(builder, op, &sources))?;
    if shapes == shapes_of(builder, operands) {
        return None;
    }

    let mut sharper = sources;
    for (operand, shape) in sharper.iter_mut().zip(shapes).filter(|(_, shape)| !shape.is_empty()) {
        let ty = tensor::with_shape(builder, operand.ty(builder), &shape);
        *operand = tensor::cast(builder, *operand, ty);
    }
    let old_types = builder.types_of(op.results(builder));
    let mut results = op.rebuild(builder, &sharper).results(builder).to_vec();
    for (result, ty) in results.iter_mut().zip(old_types) {
        *result = tensor::cast(builder, *result, ty);
    }
    builder.replace(op, &results);
    Some(Changed)
}

/// The shapes of `operands`, where each init also has the sizes that a cast of its result asserts.
fn stated_shapes(ir: &Ir, op: Structured, operands: &[Value]) -> Vec<Shape> {
    let mut shapes = shapes_of(ir, operands);
    for (shape, &result) in shapes[op.inputs(ir).len()..].iter_mut().zip(op.results(ir)) {
        for (size, asserted) in shape.iter_mut().zip(asserted_shape(ir, *op, result).unwrap_or_default()) {
            *size = size.fixed().or(asserted.fixed()).into();
        }
    }
    shapes
}

/// The shape that the only user of `result` casts it to, if that cast runs whenever `op` does.
///
/// An op with effects between the two, such as an assertion, may be what keeps other sizes from the cast.
fn asserted_shape(ir: &Ir, op: Op, result: Value) -> Option<&[Extent]> {
    let cast = tensor::Cast::cast(ir, result.single_use(ir)?.user())?;
    let following = std::iter::successors(op.next(ir), |earlier| earlier.next(ir)).take(MAX_CAST_DISTANCE);
    let is_reached = following.take_while(|next| next.is_effect_free(ir)).any(|next| next == *cast);
    if is_reached { cast.result(ir).ty(ir).shape(ir) } else { None }
}

/// `shapes` with each size that another operand states for the same loop, unless the op would not be valid then.
fn agreed_shapes(ir: &Ir, op: Structured, mut shapes: Vec<Shape>) -> Option<Vec<Shape>> {
    let maps = op.indexing_maps(ir);
    let counters = || maps.iter().flat_map(|map| map.results(ir)).map(|index| index.as_dim(ir));
    let mut loops = vec![Extent::DYNAMIC; maps.first()?.dim_count(ir)];
    for (counter, &size) in counters().zip(shapes.iter().flatten()) {
        if let Some(counter) = counter {
            loops[counter] = tensor::merge_sizes(loops[counter], size)?;
        }
    }
    for (counter, size) in counters().zip(shapes.iter_mut().flatten()) {
        *size = counter.map_or(*size, |counter| loops[counter]);
    }
    let is_in_bounds = verify::overrun(ir, &maps, &loops, shapes.iter().map(Vec::as_slice)).is_none();
    (is_in_bounds && shapes.iter().all(|shape| is_valid_shape(shape))).then_some(shapes)
}
