//! The stages that turn linalg ops into kernels.

use tessir_ir_core::pass::Pipeline;

use super::{TensorToCfgPipeline, clean_up};
use crate::buffers::ReuseBuffers;
use crate::linalg::{
    LinalgComputeInParts, LinalgFoldConstantTransposes, LinalgFuseElementwiseOps, LinalgPackConstants,
    LinalgSeparateInits, LinalgTileRegisters,
};

impl TensorToCfgPipeline {
    pub(super) fn plan_kernels(&self, pipeline: &mut Pipeline) {
        // Before fusion, which would take a transpose of weights into the op that reads them.
        pipeline.add(LinalgFoldConstantTransposes::default());
        pipeline.add(LinalgFuseElementwiseOps::default());
        pipeline.add(LinalgPackConstants { vector_bits: self.vector_bits, accumulators: self.accumulators });
        clean_up(pipeline);
        // After the last CSE on tensors, which would undo it.
        pipeline.add(LinalgSeparateInits::default());
        pipeline.add(LinalgComputeInParts { parts: self.parts, ..Default::default() });
    }

    pub(super) fn make_kernels(&self, pipeline: &mut Pipeline) {
        // Nests that share only a recycled buffer would look dependent to fusion.
        pipeline.add(ReuseBuffers { dead_buffers: false });
        pipeline.add(LinalgTileRegisters { vector_bits: self.vector_bits, accumulators: self.accumulators });
    }
}
