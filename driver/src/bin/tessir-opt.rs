//! Reads MLIR text, runs passes on it and prints it.

use std::process::ExitCode;

use tessir_driver::OptTool;

fn main() -> ExitCode {
    OptTool::new("tessir-opt", env!("CARGO_PKG_VERSION"), tessir_driver::registry(), tessir_transforms::passes()).main()
}
