//! The stages that place buffers and free them.

use tessir_ir_core::pass::Pipeline;

use super::TensorToCfgPipeline;
use crate::buffers::{AlternateLoopBuffers, BufferLoopHoisting, PlanBufferArena, ReuseBuffers};
use crate::deallocate::BufferDeallocationPipeline;

impl TensorToCfgPipeline {
    pub(super) fn manage_memory(&self, pipeline: &mut Pipeline) {
        pipeline.add(AlternateLoopBuffers::default());
        pipeline.add(ReuseBuffers::default());
        pipeline.add(BufferDeallocationPipeline { private_function_dynamic_ownership: true });
        pipeline.add(PlanBufferArena::default());
        // After the arenas, so that the temporaries of an iteration share their space before they leave the loop.
        pipeline.add(BufferLoopHoisting::default());
    }
}
