#![doc = include_str!("../README.md")]

pub mod bufferize;
pub mod buffers;
pub mod cleanup;
pub mod deallocate;
pub mod fusion;
pub mod linalg;
pub mod llvm;
pub mod loops;
pub mod lower;
pub mod pipeline;

use tessir_ir_core::Registry;
use tessir_ir_core::pass::{Declared, PassDef};

/// A registry with all dialects, and the models that the analyses and the passes attach to their ops.
pub fn registry() -> Registry {
    let mut registry = tessir_analysis::registry();
    llvm::attach(&mut registry);
    registry
}

/// Every pass and pipeline, in the order of their flags.
pub fn passes() -> Vec<&'static PassDef> {
    let mut passes: Vec<&PassDef> = vec![
        buffers::BufferLoopHoisting::DEF,
        buffers::BufferResultsToOutParams::DEF,
        buffers::PromoteBuffersToStack::DEF,
        buffers::ReuseBuffers::DEF,
        buffers::ConvertBufferizationToMemref::DEF,
        deallocate::BufferDeallocationPipeline::DEF,
        bufferize::DropEquivalentBufferResults::DEF,
        bufferize::EliminateEmptyTensors::DEF,
        bufferize::EmptyTensorToAllocTensor::DEF,
        bufferize::OneShotBufferize::DEF,
        cleanup::Canonicalize::DEF,
        cleanup::Cse::DEF,
        cleanup::Inline::DEF,
        cleanup::SymbolDce::DEF,
        linalg::LinalgComputeInParts::DEF,
        linalg::LinalgFoldConstantTransposes::DEF,
        linalg::LinalgFuseElementwiseOps::DEF,
        linalg::LinalgPackConstants::DEF,
        linalg::LinalgSeparateInits::DEF,
        linalg::LinalgTileRegisters::DEF,
        pipeline::TensorToCfgPipeline::DEF,
        lower::ConvertLinalgToAffineLoops::DEF,
        lower::ConvertLinalgToLoops::DEF,
        fusion::AffineLoopFusion::DEF,
        fusion::TestMemrefDependenceCheck::DEF,
        loops::AffineLoopInterchange::DEF,
        loops::AffineLoopInvariantCodeMotion::DEF,
        loops::AffineLoopNormalize::DEF,
        loops::AffineScalarReplacement::DEF,
        loops::AffineSimplifyStructures::DEF,
        loops::FoldMemRefAliasOps::DEF,
        loops::LoopInvariantCodeMotion::DEF,
        lower::ConvertScfToCf::DEF,
        lower::LowerAffine::DEF,
    ];
    passes.sort_unstable_by_key(|pass| pass.flag());
    passes
}
