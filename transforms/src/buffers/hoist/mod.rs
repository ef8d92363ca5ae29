//! Moves allocations to where they run earlier, or less often.

mod branches;
mod early;
mod loops;

pub use branches::BufferHoisting;
pub(super) use early::{Early, answer_dims, ends_life, has_cycle};
pub use loops::BufferLoopHoisting;
