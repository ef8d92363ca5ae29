//! The `RUN` line of each file names the analysis whose findings are the output.

use tessir_ir_core::Context;
use xtask::filetest;

#[test]
fn files() {
    filetest::check(
        env!("CARGO_MANIFEST_DIR"),
        &Context::new(tessir_analysis::registry()),
        |ir, module, run| match run {
            "interpret" => crate::interpret::transcript(ir, module),
            _ => panic!("unknown RUN line: {run}"),
        },
    );
}
