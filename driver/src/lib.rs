//! The `tessir-opt` and `tessir-run` commands, and the means to make one's own.
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     let registry = tessir_driver::registry(); // and a dialect of one's own
//!     let passes = tessir_transforms::passes(); // and passes of one's own
//!     tessir_driver::OptTool::new("my-opt", "1.0.0", registry, passes).main()
//! }
//! ```

mod diagnostics;
mod error;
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
