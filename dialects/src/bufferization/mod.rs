//! Ops on the border between tensors and buffers.

mod attributes;
mod buffers;
mod loads;
mod sizes;
mod tensors;

pub use attributes::{BUFFER_LAYOUT, DONATED, WRITABLE};
pub use buffers::{Clone, Dealloc};
pub use tensors::{AllocTensor, DeallocTensor, MaterializeInDestination, ToBuffer, ToTensor};
use tessir_ir_core::{Dialect, Registry};

use crate::arith;
use crate::interfaces::{Allocation, AllocationKind, SimplifiesUsers};

pub(crate) fn register(registry: &mut Registry) {
    let dialect = Dialect::new("bufferization").with_ops(tensors::OPS).with_ops(buffers::OPS);
    registry.add(dialect.with_constants(arith::materialize_constant).with_attr_verifier(attributes::verify));
    registry.attach::<dyn Allocation>(Clone::DEF, &AllocationKind::Heap);
    registry.attach::<dyn SimplifiesUsers>(ToBuffer::DEF, &loads::ToBufferModel);
    sizes::attach(registry);
}
