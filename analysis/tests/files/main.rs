//! The `RUN` line of each file names the analysis whose findings are the output.

mod bufferization;
mod escapes;
mod interpret;
mod loops;

use std::process::ExitCode;

use tessir_ir_core::{Context, Ir, Op, Result};
use xtask::filetest;

fn main() -> ExitCode {
    filetest::main(env!("CARGO_MANIFEST_DIR"), &Context::new(tessir_analysis::registry()), findings)
}

fn findings(ir: &mut Ir, module: Op, analysis: &str) -> Result<String> {
    match analysis {
        "dependences" => Ok(loops::dependences(ir, module)),
        "escapes" => Ok(escapes::fates(ir, module)),
        "statistics" => Ok(loops::statistics(ir, module)),
        "fusion" => Ok(loops::fusion(ir, module)),
        "in-place" => bufferization::findings(ir, module),
        "interpret" => interpret::transcript(ir, module),
        _ => panic!("unknown RUN line: {analysis}"),
    }
}
