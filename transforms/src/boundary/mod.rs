//! The checks that stand between a function and the callers that the compiler cannot see.
//!
//! Nothing is assumed of such a caller that the types do not say. A pass that gains from memref arguments being apart
//! is a [`StoragePass`], and [`Versioned`] gives it a test at the function's entry and a body to fall back on.

mod helpers;
mod index_ops;
mod overlap_test;
mod same_code;
mod versions;

pub use versions::{FALLBACK, StoragePass, Versioned, is_fallback};
