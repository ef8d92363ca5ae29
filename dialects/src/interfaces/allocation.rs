//! Ops that make buffers.

use tessir_ir_core::{Ir, Op, Value};

/// Where a buffer lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AllocationKind {
    /// Until `memref.dealloc` frees it.
    Heap,
    /// Until the allocation scope around it ends.
    Stack,
}

/// An op whose memref results are new buffers. A bare [`AllocationKind`] is a model.
pub trait Allocation: Sync {
    /// Where the buffers live.
    fn kind(&self, ir: &Ir, op: Op) -> AllocationKind;
}

impl Allocation for AllocationKind {
    fn kind(&self, _: &Ir, _: Op) -> AllocationKind {
        *self
    }
}

/// Where `value` lives, if it is a new buffer.
pub fn allocation_kind(ir: &Ir, value: Value) -> Option<AllocationKind> {
    if !value.ty(ir).is_memref(ir) {
        return None;
    }
    let op = value.defining_op(ir)?;
    Some(op.interface::<dyn Allocation>(ir)?.kind(ir, op))
}
