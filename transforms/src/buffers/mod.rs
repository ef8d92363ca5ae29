//! Passes that decide where and when buffers are made.

mod clone;
mod flag;
mod to_memref;

pub(crate) use clone::clone_buffer;
pub(crate) use flag::Flag;
pub use to_memref::ConvertBufferizationToMemref;
pub(crate) use to_memref::lower_ownership_op;
