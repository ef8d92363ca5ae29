//! The stage that rewrites the input into the ops that later stages know.

use tessir_ir_core::pass::Pipeline;

use super::{TensorToCfgPipeline, clean_up};

impl TensorToCfgPipeline {
    pub(super) fn prepare(&self, pipeline: &mut Pipeline) {
        clean_up(pipeline);
    }
}
