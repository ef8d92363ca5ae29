//! The stage that lowers structured control flow to branches.

use tessir_ir_core::pass::Pipeline;

use super::{TensorToCfgPipeline, clean_up};
use crate::lower::{ConvertScfToCf, LowerAffine, OutlineAllocaScopes, OutlineParallelLoops};

impl TensorToCfgPipeline {
    pub(super) fn lower(&self, pipeline: &mut Pipeline) {
        pipeline.add(LowerAffine::default());
        clean_up(pipeline);
        pipeline.add(OutlineParallelLoops::default()).add(OutlineAllocaScopes::default());
        pipeline.add(ConvertScfToCf { keep_tasks: true, ..Default::default() });
    }
}
