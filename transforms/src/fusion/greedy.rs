//! Chooses the order in which pairs of nests are tried: block by block, from the outside in.
//!
//! Each pair is fused as soon as the analysis offers a way. A nest has a few partners for each storage, and a large
//! nest is rewritten only for a partner of comparable size, so the work is near-linear in the size of the block.

use hashbrown::HashSet;
use tessir_analysis::fusion::{DependenceGraph, NodeId, Policy, Refusal, Strategy};
use tessir_analysis::storage::{StorageId, StorageMap};
use tessir_dialects::affine;
use tessir_ir_core::pass::{Log, Topic};
use tessir_ir_core::{Block, Ir, Op};

use super::{fuse_loops, report};

/// A nest of up to this many ops may be rewritten to fuse with any other. A larger one only for a partner of
/// comparable size, which keeps the pass near-linear.
const SMALL_NEST: usize = 512;

/// How often the pairs of a block are gone through. One fusion can clear the way for another.
const MAX_ROUNDS: usize = 3;

pub(super) struct Fuser<'a> {
    storage: &'a StorageMap,
    strategies: &'a [Strategy],
    policy: Policy,
    log: &'a mut Log,
    /// The storage that two fused nests had in common.
    shared: HashSet<StorageId>,
}

/// The pairs of one block that have been refused.
#[derive(Default)]
struct Refused {
    /// Each node with its size at the time, as a pair is worth another try once either has grown.
    attempts: HashSet<[(NodeId, usize); 2]>,
    reasons: Vec<((NodeId, NodeId), Refusal)>,
}

impl<'a> Fuser<'a> {
    pub fn new(storage: &'a StorageMap, strategies: &'a [Strategy], policy: Policy, log: &'a mut Log) -> Self {
        Self { storage, strategies, policy, log, shared: HashSet::new() }
    }

    /// Returns the storage that fused nests had in common.
    pub fn fuse_within(mut self, ir: &mut Ir, root: Op) -> HashSet<StorageId> {
        let mut pending = vec![root];
        while let Some(op) = pending.pop() {
            let blocks: Vec<Block> = op.regions(ir).iter().flat_map(|region| region.blocks(ir)).collect();
            for block in blocks {
                let is_ordered = block.region(ir).is_some_and(|region| !region.is_graph(ir));
                if is_ordered && block.ops(ir).filter_map(|op| affine::For::cast(ir, op)).nth(1).is_some() {
                    self.fuse_block(ir, block);
                }
                report::skipped_loops(ir, block, self.log);
                pending.extend(block.ops_reversed(ir).filter(|op| !op.regions(ir).is_empty()));
            }
        }
        self.shared
    }

    fn fuse_block(&mut self, ir: &mut Ir, block: Block) {
        let mut graph = DependenceGraph::new(ir, self.storage, block);
        self.log.graph("dependences", || graph.to_dot(ir));
        self.log.report("dependence-graph", || report::graph(ir, &graph));
        let pairs: Vec<_> = graph.candidate_pairs().collect();
        let mut refused = Refused::default();
        for _ in 0..MAX_ROUNDS {
            let mut has_fused = false;
            for &strategy in self.strategies {
                // A nest can run while a sum waits although the two share no storage.
                let consecutive = (strategy == Strategy::HideLatency).then(|| graph.consecutive_pairs(ir));
                for &pair in consecutive.as_ref().unwrap_or(&pairs) {
                    has_fused |= self.try_fuse(ir, &mut graph, pair, strategy, &mut refused);
                }
            }
            if !has_fused {
                break;
            }
        }
        report::refusals(ir, &graph, refused.reasons, self.log);
    }

    fn try_fuse(
        &mut self,
        ir: &mut Ir,
        graph: &mut DependenceGraph,
        pair: (NodeId, NodeId),
        strategy: Strategy,
        refused: &mut Refused,
    ) -> bool {
        let one = graph.current(pair.0);
        let other = graph.current(pair.1);
        if one == other {
            return false;
        }
        let nests = if graph.op(one).is_before(ir, graph.op(other)) { (one, other) } else { (other, one) };
        let Some(first) = graph.nest(nests.0) else { return false };
        let Some(second) = graph.nest(nests.1) else { return false };
        // A large nest gets another try only once it has doubled.
        let coarse = |size: usize| if size <= SMALL_NEST { size } else { size.next_power_of_two() };
        let attempt = [(nests.0, coarse(first.size())), (nests.1, coarse(second.size()))];
        if refused.attempts.contains(&attempt) {
            return false;
        }
        self.policy.max_rewritten_size = SMALL_NEST.max(4 * first.size().min(second.size()));
        match graph.best_fusion(ir, nests, strategy, &self.policy) {
            Ok(fusion) => {
                self.shared.extend(first.shared_with(second));
                report::fusion(ir, first, second, fusion.slice(), self.log);
                fuse_loops(ir, graph, fusion);
                true
            }
            // The pair is for another strategy.
            Err(Refusal::Precondition(_)) => false,
            Err(refusal) => {
                tracing::debug!(%refusal, "left two nests apart");
                refused.attempts.insert(attempt);
                if self.log.wants(Topic::Remarks) {
                    refused.reasons.push((nests, refusal));
                }
                false
            }
        }
    }
}
