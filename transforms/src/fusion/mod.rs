//! Loop fusion. [`tessir_analysis::fusion`] decides what is legal and worthwhile; this module edits the IR.

mod dependence_check;
mod fuse;
mod greedy;
mod report;
mod shrink;

use serde::{Deserialize, Serialize};
use tessir_analysis::fusion::{Policy, Strategy};
use tessir_analysis::storage::{Callers, StorageMap};
use tessir_ir_core::pass::{Declared, Log, PassDef};
use tessir_ir_core::{Diagnostic, Ir, Op, Result, pass};

pub use dependence_check::TestMemrefDependenceCheck;
pub use fuse::{fuse_loops, promote_single_iteration_loops};
use greedy::Fuser;
use shrink::FastMemory;

use crate::loops::storage_pass;

/// Which pairs of nests [`AffineLoopFusion`] fuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FusionMode {
    /// Producers with their consumers first, then siblings.
    Greedy,
    /// Pairs whose second reads what the first writes.
    Producer,
    /// Other pairs that share a buffer.
    Sibling,
}

pass! {
    /// Fuses affine loop nests that share a buffer, and shrinks the buffers that only a fused nest uses.
    pub struct AffineLoopFusion("affine-loop-fusion", SurveyedFunction) {
        /// Which pairs to fuse: greedy, producer or sibling.
        mode: FusionMode = FusionMode::Greedy,
        /// Fuses as deeply as is legal, whatever that costs.
        maximal: bool = false,
        /// The fraction of extra work, in guards and recomputation, that one fusion may add.
        compute_tolerance: f64 = 0.3,
        /// The size in KiB up to which a shrunk buffer goes to `fast-mem-space`.
        local_buf_threshold: u64 = 0,
        /// The memory space for shrunk buffers within `local-buf-threshold`.
        fast_mem_space: Option<u32> = None,
        /// Leaves innermost loops as easy to vectorise as they were.
        keep_vectorizable: bool = false,
        /// Takes the memref arguments to overlap nothing, without a test at the entry.
        assume_distinct_arguments: bool = false,
    }
}

storage_pass!(AffineLoopFusion);

impl AffineLoopFusion {
    fn apply(&self, ir: &mut Ir, root: Op, callers: &Callers, log: &mut Log) -> Result {
        if self.compute_tolerance.is_nan() || self.compute_tolerance < 0.0 {
            return Err(Diagnostic::error(root.location(ir), "the compute-tolerance of fusion must be 0 or more"));
        }
        let strategies: &[Strategy] = match self.mode {
            FusionMode::Greedy if self.keep_vectorizable => {
                &[Strategy::ProducerConsumer, Strategy::HideLatency, Strategy::Sibling]
            }
            FusionMode::Greedy => &[Strategy::ProducerConsumer, Strategy::Sibling],
            FusionMode::Producer => &[Strategy::ProducerConsumer],
            FusionMode::Sibling => &[Strategy::Sibling],
        };
        let mut policy = Policy::default();
        policy.maximal = self.maximal;
        policy.compute_tolerance = self.compute_tolerance;
        policy.keep_vectorizable = self.keep_vectorizable;
        let max_bytes = self.local_buf_threshold.saturating_mul(1024);
        let fast_memory = self.fast_mem_space.map(|space| FastMemory { space, max_bytes });

        promote_single_iteration_loops(ir, root);
        let storage = StorageMap::new(ir, root, callers);
        let shared = Fuser::new(&storage, strategies, policy, log).fuse_within(ir, root);
        shrink::shrink_buffers(ir, &storage, root, &shared, fast_memory, log);
        log.report("loop-nests", || report::nests(ir, &StorageMap::new(ir, root, callers), root));
        Ok(())
    }
}

pub(crate) const PASSES: &[&PassDef] = &[AffineLoopFusion::DEF, TestMemrefDependenceCheck::DEF];
