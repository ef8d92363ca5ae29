//! Whether, how deeply and how best two nests of a graph fuse.

use tessir_ir_core::Ir;

use super::search::best_slice;
use super::{DependenceGraph, Nest, NodeId, Placement, Policy, Precondition, Refusal, Slice, Strategy};
use crate::access::Access;

/// A legal way to fuse two nests of a [`DependenceGraph`]. It holds until the graph changes.
#[derive(Clone, Debug)]
pub struct Fusion {
    pub(super) first: NodeId,
    pub(super) second: NodeId,
    pub(super) slice: Slice,
    /// The guest's accesses, as they are in the fused loops.
    pub(super) placed: Vec<Access>,
    placement: Placement,
}

impl Fusion {
    /// The first and the second nest.
    pub fn nests(&self) -> (NodeId, NodeId) {
        (self.first, self.second)
    }

    /// How their iterations interleave.
    pub fn slice(&self) -> &Slice {
        &self.slice
    }

    /// How they come to stand next to each other.
    pub fn placement(&self) -> &Placement {
        &self.placement
    }
}

impl DependenceGraph {
    /// A legal fusion of `depth` loops of the two, whatever it costs.
    pub fn can_fuse(
        &self,
        ir: &Ir,
        nests: (NodeId, NodeId),
        strategy: Strategy,
        depth: usize,
    ) -> Result<Fusion, Refusal> {
        self.best_fusion(ir, nests, strategy, &Policy { maximal: true, depth: Some(depth), ..Policy::default() })
    }

    /// The greatest depth at which fusing the two keeps every dependence.
    pub fn deepest_legal_depth(&self, ir: &Ir, nests: (NodeId, NodeId)) -> Result<usize, Refusal> {
        let deepest = self.best_fusion(ir, nests, Strategy::Generic, &Policy { maximal: true, ..Policy::default() })?;
        Ok(deepest.slice.depth())
    }

    /// The legal fusion of the two that `policy` likes best: the one that removes most loops, and then the cheapest.
    pub fn best_fusion(
        &self,
        ir: &Ir,
        nests: (NodeId, NodeId),
        strategy: Strategy,
        policy: &Policy,
    ) -> Result<Fusion, Refusal> {
        let (first, second) = (self.current(nests.0), self.current(nests.1));
        let (earlier, later) = self.nest(first).zip(self.nest(second)).ok_or(Precondition::NotANest)?;
        if !earlier.root.is_before(ir, later.root) {
            return Err(Precondition::Order.into());
        }
        if earlier.size().min(later.size()) > policy.max_rewritten_size {
            return Err(Refusal::Size);
        }
        check_strategy(strategy, earlier, later)?;
        let placement = self.placement(ir, first, second)?;
        let slice = best_slice(ir, (earlier, later), policy, &|| self.writes_only_for(earlier, later))?;
        let placed = slice.place(slice.guest_side().pick(earlier, later).0)?;
        Ok(Fusion { first, second, slice, placed, placement })
    }
}

fn check_strategy(strategy: Strategy, first: &Nest, second: &Nest) -> Result<(), Precondition> {
    let feeds = || first.produced_for(second).next().is_some();
    match strategy {
        Strategy::ProducerConsumer if !feeds() => Err(Precondition::NotAProducer),
        Strategy::Sibling if feeds() || first.shared_with(second).next().is_none() => Err(Precondition::NotSiblings),
        _ => Ok(()),
    }
}
