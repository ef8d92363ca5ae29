//! The stage that rewrites the input into the ops that later stages know.

use tessir_ir_core::pass::Pipeline;

use super::TensorToCfgPipeline;
use crate::lower::{DecomposeAggregateOps, LowerVectorMask};

impl TensorToCfgPipeline {
    pub(super) fn prepare(&self, pipeline: &mut Pipeline) {
        pipeline.add(LowerVectorMask::default());
        pipeline.add(DecomposeAggregateOps::default());
    }
}
