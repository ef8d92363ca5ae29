//! Runs a function of an MLIR program, and checks its use of memory.

use std::process::ExitCode;

use tessir_driver::RunTool;

fn main() -> ExitCode {
    RunTool::new("tessir-run", env!("CARGO_PKG_VERSION"), tessir_driver::registry()).main()
}
