//! The stage that orders and fuses loop nests.

use tessir_ir_core::pass::Pipeline;

use super::TensorToCfgPipeline;
use crate::fusion::AffineLoopFusion;
use crate::loops::AffineLoopInterchange;
use crate::lower::ConvertLinalgToAffineLoops;

impl TensorToCfgPipeline {
    pub(super) fn optimize_loops(&self, pipeline: &mut Pipeline) {
        pipeline.add(ConvertLinalgToAffineLoops::default());
        // Before fusion, which makes nests imperfect.
        pipeline.add(AffineLoopInterchange::default());
        pipeline.add(AffineLoopFusion { keep_vectorizable: true, ..Default::default() });
    }
}
