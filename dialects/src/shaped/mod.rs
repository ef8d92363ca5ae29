//! What ops on tensors and ops on memrefs have in common.

mod mixed;
mod reassociation;
mod slice;

pub use mixed::Mixed;
pub use reassociation::{Reassociation, ReassociationAttr};
pub use slice::Slice;
