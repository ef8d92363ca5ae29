//! A picture of each function's blocks and branches.

use hashbrown::HashMap;
use tessir_dialects::interfaces::function_body;
use tessir_ir_core::{Block, Ir, Op, Region};

use crate::dot::Digraph;

/// The control-flow graphs of the functions within `root`, for Graphviz.
///
/// A block shows its label and the names of its ops. Where a block has several successors, its edges are numbered.
pub fn cfg_to_dot(ir: &Ir, root: Op) -> String {
    let mut dot = Digraph::new("cfg");
    let mut ids = HashMap::new();
    for function in root.walk(ir) {
        let Some(body) = function_body(ir, function) else { continue };
        let first = ids.len();
        ids.extend(body.blocks(ir).zip(first..));
        let title = format!("@{}", function.symbol_name(ir).unwrap_or_default());
        dot.cluster(first, &title, |dot| draw_region(ir, body, &ids, dot));
    }
    dot.finish()
}

fn draw_region(ir: &Ir, region: Region, ids: &HashMap<Block, usize>, dot: &mut Digraph) {
    for (number, block) in region.blocks(ir).enumerate() {
        let ops: String = block.ops(ir).flat_map(|op| ["  ", op.name(ir), "\n"]).collect();
        dot.node(ids[&block], &format!("^bb{number}:\n{ops}"));
        let successors = block.successors(ir);
        for (position, successor) in successors.iter().enumerate() {
            let label = if successors.len() > 1 { position.to_string() } else { String::new() };
            dot.edge(ids[&block], ids[successor], &label);
        }
    }
}
