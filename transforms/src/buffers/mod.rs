//! Passes that decide where and when buffers are made.

mod addresses;
mod alternate;
mod arena;
mod clone;
mod computation;
mod early_frees;
mod element_access;
mod flag;
mod hoist;
mod layout;
mod normalize;
mod out_params;
mod reuse;
mod stack;
mod summarised;
mod to_memref;
mod traffic;

pub(crate) use addresses::find_earlier;
pub use alternate::AlternateLoopBuffers;
pub use arena::PlanBufferArena;
pub(crate) use clone::clone_buffer;
pub use early_frees::OptimizeAllocationLiveness;
pub(crate) use element_access::ElementAccess;
pub(crate) use flag::{Flag, Spelling, address_of, can_be_viewed};
pub use hoist::{BufferHoisting, BufferLoopHoisting};
pub use normalize::NormalizeMemRefs;
pub use out_params::BufferResultsToOutParams;
pub use reuse::ReuseBuffers;
pub use stack::PromoteBuffersToStack;
pub(crate) use summarised::{EscapePass, Summarised, escape_pass};
use tessir_ir_core::pass::{Declared, PassDef};
pub(crate) use to_memref::lower_ownership_op;
pub use to_memref::{ConvertBufferizationToMemref, ExpandRealloc};
pub use traffic::ListCopiesAndAllocations;

pub(crate) const PASSES: &[&PassDef] = &[
    AlternateLoopBuffers::DEF,
    BufferHoisting::DEF,
    BufferLoopHoisting::DEF,
    BufferResultsToOutParams::DEF,
    ConvertBufferizationToMemref::DEF,
    ExpandRealloc::DEF,
    ListCopiesAndAllocations::DEF,
    NormalizeMemRefs::DEF,
    OptimizeAllocationLiveness::DEF,
    PlanBufferArena::DEF,
    PromoteBuffersToStack::DEF,
    ReuseBuffers::DEF,
];
