//! Offsets, sizes and strides as ops spell them. Users find these types in [`shaped`](crate::shaped).
//!
//! The interfaces speak of them, so they depend on no dialect. Their methods that make ops are in `arith`.

mod mixed;
mod points;
mod reassociation;
mod slice;

pub use mixed::Mixed;
pub use points::{flat_position, points};
pub use reassociation::{Reassociation, ReassociationAttr};
pub use slice::Slice;
use tessir_ir_core::{Extent, Ir, Op};

/// Whether each operand has a static shape, so that the verifier has seen every size that `op` relies on.
pub(crate) fn has_static_operands(ir: &Ir, op: Op) -> bool {
    op.operands(ir).iter().all(|operand| operand.ty(ir).has_static_shape(ir))
}

/// Whether a type may have `shape`: no size is negative, and the static sizes have a product that fits an `i64`.
///
/// Constant operands may break both rules, in code that never runs or that fails to allocate. They then stay operands.
pub(crate) fn is_valid_shape(shape: &[Extent]) -> bool {
    let multiply = |product: i64, size: i64| if size < 0 { None } else { product.checked_mul(size.max(1)) };
    shape.iter().filter_map(|size| size.fixed()).try_fold(1, multiply).is_some()
}

/// Whether `shape` and the number of elements tell all sizes. A size of 0 hides the dynamic size beside it.
pub(crate) fn is_determined_by_count(shape: &[Extent]) -> bool {
    match shape.iter().filter(|size| size.is_dynamic()).count() {
        0 => true,
        1 => !shape.contains(&Extent::new(0)),
        _ => false,
    }
}
