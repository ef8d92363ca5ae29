//! How two nests come to stand next to each other.
//!
//! The ops between them that depend on the first must move below both, or those on which the second depends must move
//! above both. If an op is of both kinds, the nests cannot be fused.
//!
//! ```mlir
//! affine.for %i = 0 to 8 { affine.store %x, %a[%i] : memref<8xf32> }
//! %b = memref.alloc() : memref<8xf32>
//! affine.for %i = 0 to 8 { affine.store %x, %b[%i] : memref<8xf32> }
//! ```
//!
//! Either the allocation is hoisted above the first loop, or the first loop sinks below the allocation.

use hashbrown::HashSet;
use petgraph::Direction;
use tessir_ir_core::{Ir, Op};

use super::{DependenceGraph, Edge, NodeId, Refusal};
use crate::presburger::Budget;

/// How many edges a search for a placement may follow, beside a few for each op of the smaller nest.
const SEARCH_LIMIT: usize = 1024;

/// The ops between two nests that have to make way, in their order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Placement {
    /// The second nest moves up to the first, and these ops, on which it depends, move above both.
    Hoist(Vec<Op>),
    /// The first nest moves down to the second, and these ops, which depend on it, move below both.
    Sink(Vec<Op>),
}

impl DependenceGraph {
    /// The first op between the two that has an edge from `first`.
    pub fn first_dependent_between(&self, ir: &Ir, first: NodeId, second: NodeId) -> Option<Op> {
        let dependents = self.neighbors(self.current(first), Direction::Outgoing).flatten();
        let ops = dependents.map(|(node, _)| self.op(node));
        ops.filter(|op| op.is_before(ir, self.op(second))).min_by_key(|op| op.order(ir))
    }

    /// The last op between the two that has an edge to `second`.
    pub fn last_dependence_between(&self, ir: &Ir, first: NodeId, second: NodeId) -> Option<Op> {
        let dependences = self.neighbors(self.current(second), Direction::Incoming).flatten();
        let ops = dependences.map(|(node, _)| self.op(node));
        ops.filter(|&op| self.op(first).is_before(ir, op)).max_by_key(|op| op.order(ir))
    }

    /// Where the fusion of `first` and the later `second` can stand.
    pub fn placement(&self, ir: &Ir, first: NodeId, second: NodeId) -> Result<Placement, Refusal> {
        let first = self.current(first);
        let second = self.current(second);
        let hoist = || self.reached_between(ir, second, first, Direction::Incoming).map(Placement::Hoist);
        let sink = || self.reached_between(ir, first, second, Direction::Outgoing).map(Placement::Sink);
        // Both succeed or fail alike, unless one has too many edges to follow.
        let is_hoist_cheaper = self.graph[second.0].degree <= self.graph[first.0].degree;
        let cheaper = if is_hoist_cheaper { hoist() } else { sink() };
        match cheaper {
            Err(Refusal::Unknown(_)) if is_hoist_cheaper => sink(),
            Err(Refusal::Unknown(_)) => hoist(),
            outcome => outcome,
        }
    }

    /// The ops between `start` and `goal` that paths from `start` reach. It is a refusal if one has an edge to `goal`.
    fn reached_between(&self, ir: &Ir, start: NodeId, goal: NodeId, direction: Direction) -> Result<Vec<Op>, Refusal> {
        let size = |node| self.nest(node).map_or(0, |nest| nest.size());
        let mut budget = Budget::new(SEARCH_LIMIT + 4 * size(start).min(size(goal)));
        let mut pending = vec![start];
        let mut seen = HashSet::new();
        let mut reached = Vec::new();
        while let Some(node) = pending.pop() {
            for neighbor in self.neighbors(node, direction) {
                budget.spend(1)?;
                let Some((next, edge)) = neighbor else { continue };
                if next != goal {
                    let is_between = match direction {
                        Direction::Outgoing => self.op(next).is_before(ir, self.op(goal)),
                        Direction::Incoming => self.op(goal).is_before(ir, self.op(next)),
                    };
                    if is_between && seen.insert(next) {
                        pending.push(next);
                        reached.push(self.op(next));
                    }
                } else if node != start {
                    return Err(Refusal::BlockDependence(self.op(node)));
                } else if edge == Edge::Value {
                    let definer = if direction == Direction::Outgoing { start } else { goal };
                    return Err(Refusal::BlockDependence(self.op(definer)));
                }
            }
        }
        reached.sort_unstable_by_key(|op| op.order(ir));
        Ok(reached)
    }
}
