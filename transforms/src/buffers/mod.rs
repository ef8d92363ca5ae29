//! Passes that decide where and when buffers are made.

mod clone;
mod flag;
mod hoist;
mod mentions;
mod out_params;
mod reuse;
mod stack;
mod to_memref;

pub(crate) use clone::clone_buffer;
pub(crate) use flag::Flag;
pub use hoist::BufferLoopHoisting;
pub(crate) use mentions::may_keep_address;
pub use out_params::BufferResultsToOutParams;
pub use reuse::ReuseBuffers;
pub use stack::PromoteBuffersToStack;
use tessir_ir_core::pass::{Declared, PassDef};
pub use to_memref::ConvertBufferizationToMemref;
pub(crate) use to_memref::lower_ownership_op;

pub(crate) const PASSES: &[&PassDef] = &[
    BufferLoopHoisting::DEF,
    BufferResultsToOutParams::DEF,
    PromoteBuffersToStack::DEF,
    ReuseBuffers::DEF,
    ConvertBufferizationToMemref::DEF,
];
