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
use tessir_ir_core::{Ir, Op};

/// Whether each operand has a static shape, so that the verifier has seen every size that `op` relies on.
pub(crate) fn has_static_operands(ir: &Ir, op: Op) -> bool {
    op.operands(ir).iter().all(|operand| operand.ty(ir).has_static_shape(ir))
}
