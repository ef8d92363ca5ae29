//! The stage that places buffers and frees them.

use tessir_ir_core::pass::Pipeline;

use super::TensorToCfgPipeline;
use crate::buffers::{ConvertBufferizationToMemref, ReuseBuffers};
use crate::deallocate::BufferDeallocationPipeline;

impl TensorToCfgPipeline {
    pub(super) fn manage_memory(&self, pipeline: &mut Pipeline) {
        pipeline.add(ReuseBuffers::default());
        // A private function that returns its argument must not return a copy: the caller may write through it.
        pipeline.add(BufferDeallocationPipeline { private_function_dynamic_ownership: true });
        pipeline.add(ConvertBufferizationToMemref::default());
    }
}
