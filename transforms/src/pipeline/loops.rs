//! The stages that find products among loop nests, and that fuse and schedule the others.

use tessir_ir_core::pass::Pipeline;

use super::TensorToCfgPipeline;
use crate::fusion::AffineLoopFusion;
use crate::loops::{AffineLoopInterchange, AffineRaiseProducts};
use crate::lower::ConvertLinalgToAffineLoops;

impl TensorToCfgPipeline {
    pub(super) fn raise_products(&self, pipeline: &mut Pipeline) {
        pipeline.add(AffineRaiseProducts {
            assume_distinct_arguments: self.assume_distinct_arguments,
            ..Default::default()
        });
    }

    pub(super) fn optimize_loops(&self, pipeline: &mut Pipeline) {
        let assume_distinct_arguments = self.assume_distinct_arguments;
        pipeline.add(ConvertLinalgToAffineLoops::default());
        // Before fusion, which makes nests imperfect.
        pipeline.add(AffineLoopInterchange { assume_distinct_arguments, ..Default::default() });
        pipeline.add(AffineLoopFusion { keep_vectorizable: true, assume_distinct_arguments, ..Default::default() });
    }
}
