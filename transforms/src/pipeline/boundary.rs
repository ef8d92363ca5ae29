//! The stages that check what unseen callers pass.

use tessir_ir_core::pass::Pipeline;

use super::TensorToCfgPipeline;
use crate::boundary::{AddCEntries, CheckArgumentSizes};

impl TensorToCfgPipeline {
    /// This comes before any pass that takes the sizes which an op requires to be equal for the same.
    pub(super) fn check_sizes(&self, pipeline: &mut Pipeline) {
        pipeline.add(CheckArgumentSizes::default());
    }

    /// This comes after deallocation, as an entry frees its own copies.
    pub(super) fn add_entries(&self, pipeline: &mut Pipeline) {
        pipeline.add(AddCEntries::default());
    }
}
