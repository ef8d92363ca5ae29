//! The stages that check what unseen callers pass.

use tessir_ir_core::pass::Pipeline;

use super::{TensorToCfgPipeline, clean_up};
use crate::boundary::{AddCEntries, CheckArgumentSizes, SkipProvedEntryTests};

impl TensorToCfgPipeline {
    /// This comes before any fold or kernel relies on the sizes that an op requires.
    pub(super) fn check_sizes(&self, pipeline: &mut Pipeline) {
        pipeline.add(CheckArgumentSizes::default());
        clean_up(pipeline);
    }

    pub(super) fn skip_proved_tests(&self, pipeline: &mut Pipeline) {
        pipeline.add(SkipProvedEntryTests::default());
    }

    /// This comes after deallocation, as an entry frees its own copies.
    pub(super) fn add_entries(&self, pipeline: &mut Pipeline) {
        pipeline.add(AddCEntries::default());
    }
}
