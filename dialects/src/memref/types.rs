//! Makes and compares the types of views.

use tessir_ir_core::{Context, Diagnostic, Extent, Ir, Op, Result, Type};

use crate::typing::cast_types;

/// A memref type with the elements and the memory space of `like`, and a strided layout.
pub(super) fn strided_like(cx: &Context, like: Type, shape: &[Extent], strides: &[Extent], offset: Extent) -> Type {
    cx.memref_type(shape, like.element_or_self(cx), Some(cx.strided_attr(strides, offset)), like.memory_space(cx))
}

/// A memref type with the elements and the memory space of `like`, and the identity layout.
pub fn contiguous_like(cx: &Context, like: Type, shape: &[Extent]) -> Type {
    cx.memref_type(shape, like.element_or_self(cx), None, like.memory_space(cx))
}

/// Whether the layout, as a map, is the identity. MLIR's verifiers count `strided<[1]>` as that too.
pub(super) fn has_identity_layout(cx: &Context, ty: Type) -> bool {
    let is_unit = |(strides, offset): (Vec<Extent>, Extent)| strides == [Extent::new(1)] && offset == Extent::new(0);
    ty.layout(cx)
        .is_none_or(|layout| layout.as_affine_map(cx).is_none() && ty.strides_and_offset(cx).is_some_and(is_unit))
}

/// Requires that the first operand and the first result of `op` are `alike` in `what`.
fn require_alike(ir: &Ir, op: Op, alike: bool, what: &str) -> Result {
    if alike {
        return Ok(());
    }
    let [source, result] = cast_types(ir, op).map(|ty| ty.to_text(ir));
    Err(op.error(ir, format_args!("different {what} specified for source type '{source}' and result type '{result}'")))
}

/// Checks that the first operand and the first result are in one memory space.
pub(super) fn verify_same_space(ir: &Ir, op: Op) -> Result {
    let [source, result] = cast_types(ir, op);
    require_alike(ir, op, source.memory_space(ir) == result.memory_space(ir), "memory spaces")
}

/// Checks that the first operand and the first result have one element type and one memory space.
pub(super) fn verify_same_storage(ir: &Ir, op: Op) -> Result {
    let [source, result] = cast_types(ir, op);
    verify_same_space(ir, op)?;
    require_alike(ir, op, source.element(ir) == result.element(ir), "element types")
}

/// The error that the first result of `op` should be of type `wanted`, which the op calls `what`.
pub(super) fn wrong_result_type(ir: &Ir, op: Op, what: &str, wanted: Type) -> Diagnostic {
    let wanted = wanted.to_text(ir);
    let found = op.results(ir)[0].ty(ir).to_text(ir);
    op.error(ir, format_args!("expected {what} type to be '{wanted}' but found '{found}'"))
}
