//! Whether, how deeply and how best two nests of a graph fuse.

use tessir_ir_core::Ir;

use super::relocate::Relocator;
use super::search::best_slice;
use super::vectorization::hides_latency;
use super::{DependenceGraph, Nest, NodeId, Placement, Policy, Precondition, Refusal, Slice, Strategy};
use crate::access::Access;

/// A legal way to fuse two nests of a [`DependenceGraph`]. It holds until the graph changes.
#[derive(Clone, Debug)]
pub struct Fusion {
    pub(super) first: NodeId,
    pub(super) second: NodeId,
    pub(super) slice: Slice,
    /// The source's accesses, as they are in the fused loops.
    pub(super) relocated: Vec<Access>,
    placement: Placement,
}

impl Fusion {
    /// The nest that stands first in the block, and the other.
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
    ///
    /// Here and in the other queries the two may come in either order.
    pub fn best_fusion(
        &self,
        ir: &Ir,
        nests: (NodeId, NodeId),
        strategy: Strategy,
        policy: &Policy,
    ) -> Result<Fusion, Refusal> {
        let mut pair = [self.current(nests.0), self.current(nests.1)];
        pair.sort_by_key(|&node| self.op(node).order(ir));
        let [first, second] = pair;
        let earlier = self.nest(first).ok_or(Precondition::NotANest)?;
        let later = self.nest(second).ok_or(Precondition::NotANest)?;
        if first == second {
            return Err(Precondition::SameNest.into());
        }
        if earlier.size().min(later.size()) > policy.max_rewritten_size {
            return Err(Refusal::Size);
        }
        check_strategy(strategy, earlier, later)?;
        let placement = self.placement(ir, first, second)?;
        let slice = best_slice(ir, (earlier, later), policy, &|| self.writes_only_for(earlier, later))?;
        let (source, _) = slice.source_side().pick(earlier, later);
        let relocated = Relocator::new(&slice)?.relocate_all(source)?;
        Ok(Fusion { first, second, slice, relocated, placement })
    }
}

fn check_strategy(strategy: Strategy, first: &Nest, second: &Nest) -> Result<(), Precondition> {
    let feeds = || first.produced_for(second).next().is_some();
    match strategy {
        Strategy::ProducerConsumer if !feeds() => Err(Precondition::NotAProducer),
        Strategy::Sibling if feeds() || first.shared_with(second).next().is_none() => Err(Precondition::NotSiblings),
        Strategy::HideLatency if !hides_latency(first, second) => Err(Precondition::NoLatency),
        _ => Ok(()),
    }
}
