//! What ops on tensors and ops on memrefs have in common.

mod elements;
mod injective;
mod mixed;
mod reassociation;
pub(crate) mod requirements;
mod resolve;
mod slice;

pub use elements::{read_element, sizes, write_element};
pub use mixed::Mixed;
pub use reassociation::{Reassociation, ReassociationAttr};
pub use requirements::size_requirements;
pub use resolve::{SizeResolver, resolve_sizes};
pub use slice::Slice;
use tessir_ir_core::{Ir, Op};

/// Whether each operand has a static shape, so that the verifier has seen every size that `op` relies on.
pub(crate) fn has_static_operands(ir: &Ir, op: Op) -> bool {
    op.operands(ir).iter().all(|operand| operand.ty(ir).has_static_shape(ir))
}
