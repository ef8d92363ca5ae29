//! Passes that simplify a program without changing its level.

mod blocks;
mod canonicalize;
mod cse;

pub use canonicalize::{Canonicalize, RegionSimplification};
pub use cse::Cse;
