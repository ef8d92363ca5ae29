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
pub use to_memref::ConvertBufferizationToMemref;
pub(crate) use to_memref::lower_ownership_op;
