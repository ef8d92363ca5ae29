//! The stages that turn linalg ops into kernels.

use tessir_ir_core::pass::Pipeline;

use super::{TensorToCfgPipeline, clean_up};
use crate::buffers::ReuseBuffers;
use crate::codegen::{LinalgGenerateKernels, LinalgTileRegisters, OutlineKernels, RelaxFloatMath};
use crate::linalg::{LinalgFuseElementwiseOps, LinalgSeparateInits};

impl TensorToCfgPipeline {
    /// Makes kernels of ops on tensors, and prepares the ops that are left for bufferization.
    pub(super) fn plan_kernels(&self, pipeline: &mut Pipeline) {
        let &Self { target, threads, fast_math, vector_bits, accumulators, parts, .. } = self;
        pipeline.add(LinalgGenerateKernels {
            target,
            threads,
            fast_math,
            vector_bits,
            accumulators,
            parts,
            cache_size: None,
        });
        pipeline.add(OutlineKernels { time_kernels: self.time_kernels });
        pipeline.add(LinalgFuseElementwiseOps::default());
        clean_up(pipeline);
        // After the last CSE on tensors, which would undo it.
        pipeline.add(LinalgSeparateInits::default());
    }

    /// Makes kernels of the reductions that update a tensor in place, or that came on buffers.
    pub(super) fn make_kernels(&self, pipeline: &mut Pipeline) {
        let &Self { target, threads, fast_math, vector_bits, accumulators, assume_distinct_arguments, .. } = self;
        // Nests that share only a recycled buffer would look dependent to fusion.
        pipeline.add(ReuseBuffers { dead_buffers: false });
        pipeline.add(LinalgTileRegisters {
            target,
            threads,
            fast_math,
            vector_bits,
            accumulators,
            assume_distinct_arguments,
        });
        pipeline.add(OutlineKernels { time_kernels: self.time_kernels });
    }

    pub(super) fn relax_math(&self, pipeline: &mut Pipeline) {
        if self.fast_math {
            pipeline.add(RelaxFloatMath { target: self.target });
        }
    }
}
