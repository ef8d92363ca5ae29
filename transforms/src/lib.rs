#![doc = include_str!("../README.md")]

pub mod boundary;
pub mod bufferize;
pub mod buffers;
pub mod cleanup;
pub mod codegen;
pub mod deallocate;
pub mod fusion;
pub mod linalg;
pub mod llvm;
pub mod loops;
pub mod lower;
mod names;
pub mod parallel_fusion;
pub mod pipeline;
pub mod scf;
pub mod slots;
pub mod subsets;
pub mod target;
pub mod verification;

use tessir_ir_core::Registry;
use tessir_ir_core::pass::PassDef;

/// A registry with all dialects, and the models that the analyses and the passes attach to their ops.
pub fn registry() -> Registry {
    let mut registry = tessir_analysis::registry();
    codegen::attach_profiles(&mut registry);
    llvm::attach(&mut registry);
    registry
}

/// Every pass and pipeline, in the order of their flags.
pub fn passes() -> Vec<&'static PassDef> {
    let families = [
        boundary::PASSES,
        bufferize::PASSES,
        buffers::PASSES,
        cleanup::PASSES,
        codegen::PASSES,
        deallocate::PASSES,
        fusion::PASSES,
        linalg::PASSES,
        loops::PASSES,
        lower::PASSES,
        parallel_fusion::PASSES,
        pipeline::PASSES,
        scf::PASSES,
        slots::PASSES,
        subsets::PASSES,
        verification::PASSES,
    ];
    let mut passes = families.concat();
    passes.sort_unstable_by_key(|pass| pass.flag());
    passes
}
