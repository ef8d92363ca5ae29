//! Random models compute the same bits before and after the passes on structured ops.

use tessir_analysis::interpret::Interpreter;
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Ir, Op};
use xtask::filetest::{parse, print, render};
use xtask::programs::{Family, are_default_seeds, seeds};

const BUFFERIZE: &str = "one-shot-bufferize{bufferize-function-boundaries}";

/// What `@main` prints.
pub fn interpret(ir: &Ir, module: Op) -> String {
    let run = Interpreter::new(ir, module).run("main", &[]);
    run.unwrap_or_else(|stop| panic!("{}in\n{}", render(ir, stop.diagnostic()), print(ir, module))).printed
}

/// Runs `stages` on each program. Each stage must keep every result, and change at least one program.
fn check(count: u64, stages: &[&str]) {
    let cx = crate::context();
    let mut idle = stages.to_vec();
    for seed in seeds(count) {
        let (mut ir, module) = parse(&cx, &Family::Model.program(seed));
        let expected = interpret(&ir, module);
        for stage in stages {
            let before = print(&ir, module);
            let outcome = crate::transform(&mut ir, module, stage, &mut Log::default());
            if let Err(error) = outcome.and_then(|()| ir.verify(module)) {
                panic!("seed {seed}, {stage}: {}from\n{before}", render(&cx, &error));
            }
            let after = print(&ir, module);
            if after != before {
                idle.retain(|other| other != stage);
                assert!(interpret(&ir, module) == expected, "seed {seed}: {stage} changes\n{before}to\n{after}");
            }
        }
    }
    assert!(idle.is_empty() || !are_default_seeds(), "no program is changed by {idle:?}");
}

#[test]
fn rewrites_on_tensors_keep_every_bit() {
    let pack = "linalg-pack-constants{vector-bits=128}";
    check(
        25,
        &["linalg-fold-constant-transposes", "linalg-fuse-elementwise-ops", pack, "cse", "linalg-separate-inits"],
    );
}

#[test]
fn computing_in_parts_keeps_every_bit() {
    check(40, &["linalg-compute-in-parts{min-outputs=1}"]);
}

#[test]
fn tiles_keep_every_bit() {
    for options in ["vector-bits=0 accumulators=5", "vector-bits=128 accumulators=4", "vector-bits=256"] {
        check(12, &[BUFFERIZE, &format!("linalg-tile-registers{{{options}}}")]);
    }
}

#[test]
fn loops_and_their_interchange_keep_every_bit() {
    check(10, &[BUFFERIZE, "convert-linalg-to-loops", "convert-scf-to-cf"]);
    check(15, &[BUFFERIZE, "convert-linalg-to-affine-loops", "affine-loop-interchange"]);
}

#[test]
fn the_pipeline_keeps_every_bit() {
    check(12, &["tensor-to-cfg-pipeline"]);
    check(12, &["linalg-compute-in-parts{min-outputs=1}", "tensor-to-cfg-pipeline{vector-bits=128}"]);
}
