//! Removes the blocks that never run, and the block arguments and ops that only feed each other.

use hashbrown::HashSet;
use tessir_dialects::interfaces::Branch;
use tessir_ir_core::{Block, Definition, Ir, Op, Predecessors, Region, Value};

use super::branches::{absorb_single_edges, skip_empty_blocks};

/// Simplifies each region within `root` that has several blocks, and returns the number of changes.
pub(crate) fn simplify(ir: &mut Ir, root: Op) -> usize {
    let regions = root.walk_post_order(ir).flat_map(|op| op.regions(ir).iter().copied());
    let branching: Vec<Region> = regions.filter(|region| region.entry(ir) != region.last_block(ir)).collect();
    let steps = [skip_empty_blocks, Ir::erase_unreachable_blocks, absorb_single_edges, erase_unneeded_values];
    branching.into_iter().map(|region| steps.iter().map(|step| step(ir, region)).sum::<usize>()).sum()
}

fn erase_unneeded_values(ir: &mut Ir, region: Region) -> usize {
    let predecessors = Predecessors::new(ir, region);
    let needed = Needed::find(ir, region, &predecessors);
    let unneeded: Vec<Op> = region.ops(ir).filter(|op| !needed.ops.contains(op)).collect();
    let mut erased = unneeded.len();
    for op in unneeded {
        ir.erase(op);
    }
    for block in region.blocks(ir).skip(1).collect::<Vec<_>>() {
        let is_kept: Vec<bool> = block.arguments(ir).iter().map(|argument| needed.values.contains(argument)).collect();
        if is_kept.contains(&false) {
            erased += is_kept.iter().filter(|is_kept| !**is_kept).count();
            retain_arguments(ir, block, &is_kept, &predecessors);
        }
    }
    erased
}

fn retain_arguments(ir: &mut Ir, block: Block, is_kept: &[bool], predecessors: &Predecessors) {
    for edge in predecessors.of(block) {
        if let Some(branch) = edge.branch().interface::<dyn Branch>(ir) {
            let forwarded = branch.forwarded(ir, edge.branch(), edge.position()).iter().zip(is_kept);
            let kept: Vec<Value> = forwarded.filter_map(|(&value, is_kept)| is_kept.then_some(value)).collect();
            branch.set_forwarded(ir, edge.branch(), edge.position(), &kept);
        }
    }
    ir.retain_arguments(block, |position| is_kept[position]);
}

/// The ops of a region that have effects, and all that these depend on.
#[derive(Default)]
struct Needed {
    ops: HashSet<Op>,
    values: HashSet<Value>,
    pending: Vec<Value>,
}

impl Needed {
    fn find(ir: &Ir, region: Region, predecessors: &Predecessors) -> Self {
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
                    needed.pending.extend(predecessors.of(block).iter().filter_map(|edge| {
                        let branch = edge.branch().interface::<dyn Branch>(ir)?;
                        Some(branch.forwarded(ir, edge.branch(), edge.position())[position])
                    }))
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
        for successor in 0..op.successors(ir).len() {
            own[branch.forwarded_range(ir, op, successor)].fill(None);
        }
        self.pending.extend(own.into_iter().flatten());
    }
}
