//! The `RUN` line of each file names the analysis whose findings are the output.

use tessir_ir_core::Context;
use xtask::filetest;

#[test]
fn files() {
    filetest::check(
        env!("CARGO_MANIFEST_DIR"),
        &Context::new(tessir_analysis::registry()),
        |ir, module, run| match run {
            "dependences" => Ok(crate::loops::dependences(ir, module)),
            "escapes" => Ok(crate::escapes::fates(ir, module)),
            "statistics" => Ok(crate::loops::statistics(ir, module)),
            "fusion" => Ok(crate::loops::fusion(ir, module)),
            "in-place" => crate::bufferization::findings(ir, module),
            "interpret" => crate::interpret::transcript(ir, module),
            _ => panic!("unknown RUN line: {run}"),
        },
    );
}
