//! How many loops lie around each op, be they ops or branches.

use hashbrown::{HashMap, HashSet};
use tessir_dialects::interfaces::Loop;
use tessir_ir_core::{Block, DominatorTree, Ir, Op, Predecessors, Region};

use crate::forest::find_root;

/// The loop depth of each block within an op. Among branches it counts the natural loops, those with one entry.
#[derive(Clone, Debug, Default)]
pub struct LoopDepths(HashMap<Block, usize>);

impl LoopDepths {
    /// Looks at all blocks within `root`, in near-linear time.
    pub fn new(ir: &Ir, root: Op) -> Self {
        let mut depths = Self::default();
        for op in root.walk(ir).filter(|op| !op.regions(ir).is_empty()) {
            let outer = depths.of(ir, op) + usize::from(op.interface::<dyn Loop>(ir).is_some());
            for &region in op.regions(ir) {
                depths.0.extend(region.blocks(ir).map(|block| (block, outer)));
                if region.single_block(ir).is_none() && region.entry(ir).is_some() {
                    depths.add_natural_loops(ir, region, outer);
                }
            }
        }
        depths
    }

    /// The number of loops around `op`.
    pub fn of(&self, ir: &Ir, op: Op) -> usize {
        op.block(ir).and_then(|block| self.0.get(&block)).copied().unwrap_or(0)
    }

    /// Builds the loop nesting forest as Tarjan does. From the innermost header outwards, it walks back from the
    /// latches and collapses each loop that it has found into its header.
    fn add_natural_loops(&mut self, ir: &Ir, region: Region, outer: usize) {
        let dominators = DominatorTree::new(ir, region);
        let predecessors = Predecessors::new(ir, region);
        let before = |block: Block| {
            predecessors.of(block).iter().map(|edge| edge.from()).filter(|&from| dominators.is_reachable(from))
        };
        let order = dominators.preorder();
        // For each block, the header of the innermost loop that holds it and that it does not head itself.
        let mut parents = HashMap::<Block, Block>::new();
        // The same, with paths shortened to the outermost header so far.
        let mut outermost = HashMap::new();
        let mut headers = HashSet::new();
        for &header in order.iter().rev() {
            let mut pending: Vec<_> = before(header).filter(|&latch| dominators.dominates(header, latch)).collect();
            if !pending.is_empty() {
                headers.insert(header);
            }
            while let Some(block) = pending.pop() {
                let block = find_root(&mut outermost, block);
                if block != header {
                    parents.insert(block, header);
                    outermost.insert(block, header);
                    pending.extend(before(block));
                }
            }
        }
        for block in order {
            let around = parents.get(&block).map_or(outer, |header| self.0[header]);
            self.0.insert(block, around + usize::from(headers.contains(&block)));
        }
    }
}
