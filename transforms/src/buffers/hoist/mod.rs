//! Moves allocations to where they run earlier, or less often.

mod branches;
mod loops;
mod step;

pub use branches::BufferHoisting;
pub use loops::BufferLoopHoisting;
pub(super) use step::{Hoist, ends_life, has_cycle, resolve_dims};
