//! Each file is read and printed, with the [`toy`] dialect, as its `RUN` line says.

#[path = "../api/toy.rs"]
mod toy;

use std::process::ExitCode;

use tessir_ir_core::PrintOptions;
use xtask::filetest;

fn main() -> ExitCode {
    filetest::main(env!("CARGO_MANIFEST_DIR"), &toy::context(), |ir, module, run| {
        let mut options = PrintOptions::default();
        for word in run.split_whitespace() {
            match word {
                "generic" => options.generic = true,
                "debuginfo" => options.debug_info = true,
                "local-scope" => options.local_scope = true,
                "rewrite" => _ = ir.rewrite_greedily(module, |builder, op| op.canonicalize(builder)),
                _ => panic!("unknown word in the RUN line: {word}"),
            }
        }
        Ok(ir.print(module, &options))
    })
}
