//! Each file is read and printed; with `// RUN: canonicalize`, its ops' folders and patterns run in between.

use std::process::ExitCode;

use tessir_ir_core::Context;
use xtask::filetest;

fn main() -> ExitCode {
    filetest::main(env!("CARGO_MANIFEST_DIR"), &Context::new(tessir_dialects::registry()), |ir, module, run| {
        match run {
            "" => {}
            "canonicalize" => {
                tessir_dialects::shaped::resolve_sizes(ir, module);
                ir.rewrite_greedily(module, |builder, op| op.canonicalize(builder));
            }
            _ => panic!("unknown RUN line: {run}"),
        }
        Ok(filetest::print(ir, module))
    })
}
