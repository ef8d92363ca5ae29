//! Buffers and views of them.

mod access;
mod alloc;
mod atomic;
mod buffer_types;
mod casts;
mod dma;
mod element_layout;
mod global;
mod metadata;
mod prefetch;
mod reshape;
mod scope;
mod sizes;
mod subview;
mod types;
mod view_models;
mod views;

pub use access::{Copy, Load, Store};
pub use alloc::{AlignmentAttr, Alloc, Alloca, Dealloc, Realloc};
pub use atomic::{AtomicRmw, AtomicYield, GenericAtomicRmw};
pub(crate) use buffer_types::Part;
pub use buffer_types::{buffer_for, with_identity_layout};
pub use casts::{
    AssumeAlignment, Cast, DistinctObjects, MemorySpaceCast, can_cast, cast, cast_always_succeeds, fold_operand_casts,
};
pub(crate) use casts::{fold_casts_from, sharper_source, verify_cast};
pub use dma::{DmaStart, DmaWait};
pub use element_layout::{MemoryLayout, element_bytes, static_bytes};
pub use global::{GetGlobal, Global};
pub use metadata::{ExtractAlignedPointerAsIndex, ExtractStridedMetadata};
pub use prefetch::Prefetch;
pub(crate) use prefetch::{parse_prefetch_hints, print_prefetch_hints, verify_prefetch_hints};
pub use reshape::{CollapseShape, ExpandShape, Reshape};
pub use scope::{AllocaScope, AllocaScopeReturn};
pub use sizes::{Dim, Rank, dim, dynamic_sizes, sizes};
pub use subview::SubView;
use tessir_ir_core::{Dialect, Registry};
pub use types::contiguous_like;
pub use views::{ReinterpretCast, Transpose, View};

use crate::arith;
use crate::interfaces::{Allocation, AllocationKind, RegionFlow};

pub(crate) fn register(registry: &mut Registry) {
    let families = [
        access::OPS,
        alloc::OPS,
        atomic::OPS,
        casts::OPS,
        dma::OPS,
        global::OPS,
        metadata::OPS,
        prefetch::OPS,
        reshape::OPS,
        scope::OPS,
        sizes::OPS,
        subview::OPS,
        views::OPS,
    ];
    registry.add(Dialect::new("memref").with_ops(&families.concat()).with_constants(arith::materialize_constant));
    registry.attach::<dyn Allocation>(Alloc::DEF, &AllocationKind::Heap);
    registry.attach::<dyn Allocation>(Realloc::DEF, &AllocationKind::Heap);
    registry.attach::<dyn Allocation>(Alloca::DEF, &AllocationKind::Stack);
    registry.attach::<dyn RegionFlow>(AllocaScope::DEF, &scope::RunsOnce);
    sizes::attach(registry);
    view_models::attach(registry);
}
