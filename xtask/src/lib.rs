//! What the crates' tests and the development commands share.

pub mod filetest;
pub mod fuzz;
pub mod process;
pub mod programs;
pub mod table;
pub mod tools;

/// The folders of the published crates. Each may depend only on those before it.
pub const LAYERS: [&str; 6] = ["ir-core", "dialects", "analysis", "transforms", "native", "driver"];
