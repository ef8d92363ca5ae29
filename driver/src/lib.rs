#![doc = include_str!("../README.md")]

mod diagnostics;
mod error;
mod flags;
mod input;
mod opt;
mod output;
mod process;
mod run;
mod semantics;
mod trace;

pub use opt::OptTool;
pub use run::RunTool;
use tessir_ir_core::Registry;

/// Every dialect of tessir, with all the interfaces that the commands use.
pub fn registry() -> Registry {
    tessir_transforms::registry()
}
