//! What the crates' tests and the development commands share.

pub mod filetest;
pub mod programs;
