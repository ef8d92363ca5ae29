//! A picture of the dependence graph.

use petgraph::Direction;
use tessir_ir_core::Ir;

use super::graph::Edge;
use super::{DependenceGraph, NodeId};
use crate::dot::Digraph;

impl DependenceGraph {
    /// The graph as it now is, in DOT.
    pub fn to_dot(&self, ir: &Ir) -> String {
        let mut picture = Digraph::new("dependences");
        for node in self.graph.node_indices().map(NodeId).filter(|&node| self.current(node) == node) {
            let op = self.op(node);
            let line = op.location(ir).position(ir).map(|position| format!(" at line {}", position.line()));
            let figures = self.nest(node).map(|nest| format!("\n{} ops, cost {:.0}\n", nest.size(), nest.cost()));
            picture.node(
                node.0.index(),
                &format!("{}{}{}", op.name(ir), line.unwrap_or_default(), figures.unwrap_or_default()),
            );

            let mut edges: Vec<_> = self.neighbors(node, Direction::Incoming).flatten().collect();
            edges.sort_unstable();
            edges.dedup();
            for (earlier, edge) in edges {
                let label = match edge {
                    Edge::Value => "value",
                    Edge::Memory => "memory",
                    Edge::Effect => "effect",
                };
                picture.edge(earlier.0.index(), node.0.index(), label);
            }
        }
        picture.finish()
    }
}
