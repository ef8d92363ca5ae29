//! Lowers the peak heap by computing runs of ops part by part.
//!
//! Where ops are independent along one dimension, such as a batch, channels or rows, a loop can run them all on one
//! part of it after the other. The tensors between them then exist only a part at a time.

mod cut;
mod rewrite;
mod run;
mod timeline;

use hashbrown::HashSet;
use run::{Run, Search};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Block, Diagnostic, Ir, Op, Result, pass};
use timeline::{Bytes, Timeline};

use super::tensor_ops;

/// The default of the `parts` options.
pub(crate) const MOST_PARTS: u8 = 4;

pass! {
    /// Computes runs of ops on tensors in a loop over parts of a batch, of channels or of rows, where that lowers the
    /// peak heap.
    pub struct LinalgComputeInParts("linalg-compute-in-parts", Function) {
        /// The most parts of a static dimension; 1 to split nothing. A dynamic one has a part for each index.
        parts: u8 = MOST_PARTS,
        /// The fewest outputs that a reduction may be left with in one part. Fewer would not fill a register tile.
        min_outputs: u32 = 256,
    }
}

/// No loop is made to save less than one part in this many of the peak.
const NEGLIGIBLE: Bytes = 16;

impl Pass for LinalgComputeInParts {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let mut blocks: Vec<Block> = tensor_ops(ir, root).into_iter().filter_map(|op| op.block(ir)).collect();
        let mut seen = HashSet::new();
        blocks.retain(|&block| seen.insert(block) && block.region(ir).is_some_and(|region| !region.is_graph(ir)));
        for block in blocks {
            let timeline = Timeline::of(ir, block);
            for run in self.choose(ir, &timeline) {
                let text = || format!("computed {}, with {} earlier ops", run.parts, run.members.len() - 1);
                log.passed(|| Diagnostic::remark(run.root().op.location(ir), text()));
                log.count("split-runs", 1);
                rewrite::compute_in_parts(ir, &run);
            }
        }
        Ok(())
    }
}

impl LinalgComputeInParts {
    /// Runs that do not overlap, and bring the block close to the lowest peak that any such runs could.
    fn choose(&self, ir: &Ir, timeline: &Timeline) -> Vec<Run> {
        let peak = timeline.steps().iter().map(|step| step.live_during).max().unwrap_or(0);
        // A heap of a few register tiles is too small to matter.
        if self.parts < 2 || peak < NEGLIGIBLE * Bytes::from(self.min_outputs) {
            return Vec::new();
        }
        let search = Search::new(ir, timeline, self);
        // `lowest[n]` is the lowest peak that the first `n` ops can have.
        let mut lowest = vec![0];
        for (position, step) in timeline.steps().iter().enumerate() {
            let unsplit = lowest[position].max(step.live_during);
            let runs = search.candidates(position).into_iter();
            lowest.push(runs.map(|run| lowest[run.start].max(run.peak)).fold(unsplit, Bytes::min));
        }

        let goal = lowest[lowest.len() - 1].saturating_add(peak / NEGLIGIBLE);
        let (mut runs, mut end) = (Vec::new(), timeline.steps().len());
        while let Some(last) = end.checked_sub(1) {
            end = last;
            if lowest[last].max(timeline.steps()[last].live_during) <= goal {
                continue;
            }
            let enough = search.candidates(last).into_iter().filter(|run| lowest[run.start].max(run.peak) <= goal);
            if let Some(shortest) = enough.min_by_key(|run| last - run.start) {
                end = shortest.start;
                runs.push(search.run(&shortest));
            }
        }
        runs
    }
}
