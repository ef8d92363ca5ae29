//! Changes what the edges of branches pass. Each branch is rewritten once, as that costs the number of all its edges.

use std::collections::BTreeMap;

use tessir_dialects::cf;
use tessir_dialects::interfaces::Branch;
use tessir_ir_core::{Builder, InsertPoint, Ir, Op, Value};

/// For each branch that changes, the values that it is to pass to each successor.
#[derive(Default)]
pub(super) struct EdgeEdits(BTreeMap<Op, Vec<Vec<Value>>>);

impl EdgeEdits {
    /// Makes an edge pass `values` too.
    pub(super) fn append(&mut self, ir: &Ir, branch: Op, position: usize, values: &[Value]) {
        self.forwarded(ir, branch, position).extend(values);
    }

    /// Puts a block on an edge, and returns its branch.
    pub(super) fn split(&mut self, ir: &mut Ir, branch: Op, position: usize) -> Op {
        let forwarded = std::mem::take(self.forwarded(ir, branch, position));
        let target = branch.successors(ir)[position];
        let block = ir.new_block();
        let location = branch.location(ir);
        ir.move_block_after(block, branch.block(ir).expect("the branch ends a block"));
        ir.set_successor(branch, position, block);
        *cf::Br::build(&mut Builder::new(ir, InsertPoint::End(block), location), &forwarded, target)
    }

    /// Rewrites the branches, which are invalid until then. No value that they pass may have been replaced.
    pub(super) fn apply(self, ir: &mut Ir) {
        for (branch, forwarded) in self.0 {
            model_of(ir, branch).set_all_forwarded(ir, branch, &forwarded);
        }
    }

    fn forwarded(&mut self, ir: &Ir, branch: Op, position: usize) -> &mut Vec<Value> {
        let all = self.0.entry(branch).or_insert_with(|| {
            let ranges = model_of(ir, branch).forwarded_ranges(ir, branch);
            ranges.into_iter().map(|range| branch.operands(ir)[range].to_vec()).collect()
        });
        &mut all[position]
    }
}

fn model_of(ir: &Ir, branch: Op) -> &'static dyn Branch {
    branch.interface::<dyn Branch>(ir).expect("an unknown branch has blocks of its own")
}
