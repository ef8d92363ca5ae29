//! Removes the blocks that never run, and the block arguments and ops that only feed each other.

use hashbrown::HashSet;
use tessir_dialects::interfaces::Branch;
use tessir_ir_core::{Block, Definition, Ir, Op, Predecessors, Region, Value};

use super::branches::{absorb_single_edges, skip_empty_blocks};
use super::forwarding::{Forwarding, edit_forwarded};

/// Simplifies each region within `root` that has several blocks, and returns the number of changes.
pub(crate) fn simplify(ir: &mut Ir, root: Op) -> usize {
    let regions = root.walk_post_order(ir).flat_map(|op| op.regions(ir).iter().copied());
    let branching: Vec<Region> = regions.filter(|region| region.entry(ir) != region.last_block(ir)).collect();
    let steps = [skip_empty_blocks, Ir::erase_unreachable_blocks, absorb_single_edges, erase_unneeded_values];
    branching.into_iter().map(|region| steps.iter().map(|step| step(ir, region)).sum::<usize>()).sum()
}

fn erase_unneeded_values(ir: &mut Ir, region: Region) -> usize {
    let needed = Needed::find(ir, region);
    let unneeded: Vec<Op> = region.ops(ir).filter(|op| !needed.ops.contains(op)).collect();
    let mut erased = unneeded.len();
    for op in unneeded {
        ir.erase(op);
    }
    let blocks: Vec<Block> = region.blocks(ir).collect();
    for &block in &blocks {
        let Some(branch) = block.last_op(ir) else { continue };
        edit_forwarded(ir, branch, |ir, successor, values| {
            let mut arguments = branch.successors(ir)[successor].arguments(ir).iter();
            values.retain(|_| arguments.next().is_some_and(|argument| needed.values.contains(argument)));
        });
    }
    for &block in &blocks[1..] {
        let is_kept: Vec<bool> = block.arguments(ir).iter().map(|argument| needed.values.contains(argument)).collect();
        if is_kept.contains(&false) {
            erased += is_kept.iter().filter(|is_kept| !**is_kept).count();
            ir.retain_arguments(block, |position| is_kept[position]);
        }
    }
    erased
}

/// The ops of a region that have effects, and all that these depend on.
#[derive(Default)]
struct Needed {
    ops: HashSet<Op>,
    values: HashSet<Value>,
    pending: Vec<Value>,
}

impl Needed {
    fn find(ir: &Ir, region: Region) -> Self {
        let predecessors = Predecessors::new(ir, region);
        let mut forwarding = Forwarding::default();
        let mut needed = Self::default();
        for op in region.ops(ir).filter(|op| !op.is_needed_only_for_results(ir)) {
            needed.add_op(ir, op);
        }
        while let Some(value) = needed.pending.pop() {
            if value.block(ir).and_then(|block| block.region(ir)) != Some(region) || !needed.values.insert(value) {
                continue;
            }
            match value.definition(ir) {
                Definition::Result(op, _) => needed.add_op(ir, op),
                Definition::Argument(block, position) => {
                    let passed = predecessors.of(block).iter().filter_map(|&edge| forwarding.along(ir, edge));
                    needed.pending.extend(passed.map(|values| values[position]));
                }
            }
        }
        needed
    }

    fn add_op(&mut self, ir: &Ir, op: Op) {
        if !self.ops.insert(op) {
            return;
        }
        let Some(branch) = op.interface::<dyn Branch>(ir) else {
            // There is no telling what an unknown branch passes on, so its successors keep their arguments.
            self.pending.extend(op.successors(ir).iter().flat_map(|successor| successor.arguments(ir)));
            return self.pending.extend(op.walk(ir).flat_map(|inner| inner.operands(ir)));
        };
        let mut own: Vec<Option<Value>> = op.operands(ir).iter().copied().map(Some).collect();
        for forwarded in branch.forwarded_ranges(ir, op) {
            own[forwarded].fill(None);
        }
        self.pending.extend(own.into_iter().flatten());
    }
}
