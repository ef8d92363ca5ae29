//! The road from tensors to a control-flow graph.

use tessir_ir_core::pass;
use tessir_ir_core::pass::{Composition, Pipeline};

use crate::bufferize::{Layouts, OneShotBufferize};
use crate::buffers::{ConvertBufferizationToMemref, ReuseBuffers};
use crate::cleanup::{Canonicalize, Cse};
use crate::deallocate::BufferDeallocationPipeline;
use crate::fusion::AffineLoopFusion;
use crate::linalg::{
    ACCUMULATORS, LinalgComputeInParts, LinalgFoldConstantTransposes, LinalgFuseElementwiseOps, LinalgPackConstants,
    LinalgSeparateInits, LinalgTileRegisters, MOST_PARTS, VECTOR_BITS,
};
use crate::loops::AffineLoopInterchange;
use crate::lower::{ConvertLinalgToAffineLoops, ConvertScfToCf, LowerAffine};

pass! {
    /// Compiles tensors, linalg, affine and scf to branches, scalars, vectors and buffers that are freed.
    pub struct TensorToCfgPipeline("tensor-to-cfg-pipeline", Pipeline) {
        /// The width of the vectors in register tiles; 0 for scalars only.
        vector_bits: u16 = VECTOR_BITS,
        /// The most vectors that a register tile accumulates in.
        accumulators: u8 = ACCUMULATORS,
        /// The most parts in which a run of ops is computed to lower the peak heap; 1 to split nothing.
        parts: u8 = MOST_PARTS,
    }
}

impl Composition for TensorToCfgPipeline {
    fn compose(&self, pipeline: &mut Pipeline) {
        self.simplify_tensors(pipeline);
        bufferize(pipeline);
        self.make_loops(pipeline);
        lower(pipeline);
    }
}

impl TensorToCfgPipeline {
    fn simplify_tensors(&self, pipeline: &mut Pipeline) {
        clean_up(pipeline);
        // Before fusion, which would take a transpose of weights into the op that reads them.
        pipeline.add(LinalgFoldConstantTransposes::default());
        pipeline.add(LinalgFuseElementwiseOps::default());
        pipeline.add(LinalgPackConstants { vector_bits: self.vector_bits, accumulators: self.accumulators });
        clean_up(pipeline);
        // After the last CSE on tensors, which would undo it.
        pipeline.add(LinalgSeparateInits::default());
        pipeline.add(LinalgComputeInParts { parts: self.parts, ..Default::default() });
    }

    fn make_loops(&self, pipeline: &mut Pipeline) {
        // Nests that share only a recycled buffer would look dependent to fusion.
        pipeline.add(ReuseBuffers { dead_buffers: false });
        pipeline.add(LinalgTileRegisters { vector_bits: self.vector_bits, accumulators: self.accumulators });
        pipeline.add(ConvertLinalgToAffineLoops::default());
        // Before fusion, which makes nests imperfect.
        pipeline.add(AffineLoopInterchange::default());
        pipeline.add(AffineLoopFusion { keep_vectorizable: true, ..Default::default() });
    }
}

fn bufferize(pipeline: &mut Pipeline) {
    pipeline.add(OneShotBufferize {
        bufferize_function_boundaries: true,
        function_boundary_type_conversion: Layouts::IdentityLayoutMap,
        ..Default::default()
    });
    clean_up(pipeline);
}

fn lower(pipeline: &mut Pipeline) {
    pipeline.add(ReuseBuffers::default());
    // A private function that returns its argument must not return a copy: the caller may write through it.
    pipeline.add(BufferDeallocationPipeline { private_function_dynamic_ownership: true });
    pipeline.add(ConvertBufferizationToMemref::default());
    pipeline.add(LowerAffine::default());
    clean_up(pipeline);
    pipeline.add(ConvertScfToCf::default());
}

fn clean_up(pipeline: &mut Pipeline) {
    pipeline.add(Canonicalize::default()).add(Cse::default());
}
