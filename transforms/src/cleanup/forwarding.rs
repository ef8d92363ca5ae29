//! The values that the branches of a region pass along each edge.

use std::ops::Range;

use hashbrown::HashMap;
use tessir_dialects::interfaces::Branch;
use tessir_ir_core::{Edge, Ir, Op, Value};

/// Finds the values on an edge in constant time, even if its branch is a switch with many cases.
///
/// It remembers where they are among a branch's operands, so their number must not change meanwhile.
#[derive(Default)]
pub(super) struct Forwarding {
    ranges: HashMap<Op, Vec<Range<usize>>>,
}

impl Forwarding {
    /// The values for the arguments of the block that `edge` leads to; none if the branch is unknown.
    pub(super) fn along<'a>(&mut self, ir: &'a Ir, edge: Edge) -> Option<&'a [Value]> {
        let op = edge.branch();
        let branch = op.interface::<dyn Branch>(ir)?;
        let ranges = self.ranges.entry(op).or_insert_with(|| branch.forwarded_ranges(ir, op));
        Some(&op.operands(ir)[ranges[edge.position()].clone()])
    }
}

/// Lets `edit` change the values that `op` passes to each successor, which it gets with that successor's position.
///
/// The operands are rewritten once, and only if something has changed. An unknown branch is left as it is.
pub(super) fn edit_forwarded(ir: &mut Ir, op: Op, mut edit: impl FnMut(&mut Ir, usize, &mut Vec<Value>)) {
    let Some(branch) = op.interface::<dyn Branch>(ir) else { return };
    let ranges = branch.forwarded_ranges(ir, op);
    let old: Vec<Vec<Value>> = ranges.into_iter().map(|range| op.operands(ir)[range].to_vec()).collect();
    let mut new = old.clone();
    for (position, values) in new.iter_mut().enumerate() {
        edit(ir, position, values);
    }
    if new != old {
        branch.set_all_forwarded(ir, op, &new);
    }
}
