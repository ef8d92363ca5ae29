//! The stage that turns tensors into buffers.

use tessir_ir_core::pass::Pipeline;

use super::{TensorToCfgPipeline, clean_up};
use crate::bufferize::{Layouts, OneShotBufferize};

impl TensorToCfgPipeline {
    pub(super) fn bufferize(&self, pipeline: &mut Pipeline) {
        pipeline.add(OneShotBufferize {
            bufferize_function_boundaries: true,
            protect_arguments: true,
            function_boundary_type_conversion: Layouts::IdentityLayoutMap,
            ..Default::default()
        });
        clean_up(pipeline);
    }
}
