//! Code generation for linalg ops.

pub mod widen;
