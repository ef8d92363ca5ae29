//! A picture of the dependence graph.

use tessir_ir_core::Ir;

use super::{DependenceGraph, Edge};
use crate::dot::Digraph;

impl DependenceGraph {
    /// The graph as it now is, in DOT.
    pub fn to_dot(&self, ir: &Ir) -> String {
        let mut picture = Digraph::new("dependences");
        for node in self.nodes() {
            let op = self.op(node);
            let line = op.location(ir).position(ir).map(|position| format!(" at line {}", position.line()));
            let figures = self.nest(node).map(|nest| format!("\n{} ops, cost {:.0}\n", nest.size(), nest.cost()));
            let label = format!("{}{}{}", op.name(ir), line.unwrap_or_default(), figures.unwrap_or_default());
            picture.node(node.0.index(), &label);
            for (earlier, edge) in self.predecessors(node) {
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
