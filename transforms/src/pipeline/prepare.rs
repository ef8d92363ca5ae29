//! The stage that rewrites the input into the ops that later stages know.

use tessir_ir_core::pass::Pipeline;

use super::TensorToCfgPipeline;
use crate::lower::{DecomposeAggregateOps, LowerVectorMask};
use crate::verification::GenerateRuntimeVerification;

impl TensorToCfgPipeline {
    /// It comes first, so that the checks speak of the user's ops, and a structured op is checked once.
    pub(super) fn verify_at_run_time(&self, pipeline: &mut Pipeline) {
        if self.runtime_verification {
            pipeline.add(GenerateRuntimeVerification::default());
        }
    }

    pub(super) fn prepare(&self, pipeline: &mut Pipeline) {
        pipeline.add(LowerVectorMask::default());
        pipeline.add(DecomposeAggregateOps::default());
    }
}
