//! The stages that open up time loops, find products among loop nests, and fuse and schedule the others.

use tessir_ir_core::pass::Pipeline;

use super::TensorToCfgPipeline;
use crate::fusion::AffineLoopFusion;
use crate::loops::{
    AffineFoldPadding, AffineLoopInterchange, AffineLoopSchedule, AffineRaiseProducts, InlineTimeLoops,
    PinCarriedTensors, ResolveCarriedSizes, ReuseCarriedTensors, RotateLoopBuffers,
};
use crate::lower::ConvertLinalgToAffineLoops;

impl TensorToCfgPipeline {
    pub(super) fn prepare_time_loops(&self, pipeline: &mut Pipeline) {
        pipeline.add(InlineTimeLoops::default());
        pipeline.add(ResolveCarriedSizes::default());
    }

    pub(super) fn choose_destinations(&self, pipeline: &mut Pipeline) {
        pipeline.add(ReuseCarriedTensors::default());
        pipeline.add(PinCarriedTensors::default());
    }

    pub(super) fn raise_products(&self, pipeline: &mut Pipeline) {
        pipeline.add(AffineRaiseProducts {
            assume_distinct_arguments: self.assume_distinct_arguments,
            ..Default::default()
        });
    }

    pub(super) fn optimize_loops(&self, pipeline: &mut Pipeline) {
        let &Self { target, threads, assume_distinct_arguments, .. } = self;
        pipeline.add(ResolveCarriedSizes::default());
        pipeline.add(ConvertLinalgToAffineLoops::default());
        pipeline.add(AffineFoldPadding { assume_distinct_arguments });
        // Before fusion, which makes nests imperfect.
        pipeline.add(AffineLoopInterchange { assume_distinct_arguments, ..Default::default() });
        pipeline.add(AffineLoopFusion { keep_vectorizable: true, assume_distinct_arguments, ..Default::default() });
        pipeline.add(AffineLoopSchedule { target, threads, assume_distinct_arguments, ..Default::default() });
        pipeline.add(RotateLoopBuffers::default());
    }
}
