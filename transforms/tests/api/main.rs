//! Tests of the passes through their public API.

mod boundary;
mod buffer_plans;
mod bufferize;
mod bufferized_values;
mod buffers;
mod byte_views;
mod callers;
mod core;
mod decompositions;
mod fusion;
mod kernel_programs;
mod kernels;
mod linalg;
mod loops;
mod native;
mod outside;
mod scf_to_cf;
mod schedule;
mod schedule_programs;
mod semantics;
mod tables;
mod time_loops;
mod verification;

use tessir_ir_core::pass::{Log, Pipeline};
use tessir_ir_core::{Context, Ir, Op, Result};

fn context() -> Context {
    Context::new(tessir_transforms::registry())
}

/// Runs `passes`, which are written as in `--pass-pipeline`: `cse,canonicalize{max-iterations=2}`.
fn transform(ir: &mut Ir, module: Op, passes: &str, log: &mut Log) -> Result {
    let mut pipeline = Pipeline::new();
    pipeline.add_text(passes, &tessir_transforms::passes()).unwrap_or_else(|error| panic!("{passes}: {error}"));
    pipeline.run(ir, module, log)
}
