//! The graph of a region's blocks.

use hashbrown::HashSet;
use smallvec::SmallVec;

use crate::block_table::BlockTable;
use crate::{Block, Ir, Op, Region};

/// A terminator's successor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    from: Block,
    branch: Op,
    position: usize,
}

impl Edge {
    /// The block that the edge leaves.
    pub fn from(self) -> Block {
        self.from
    }

    /// That block's terminator.
    pub fn branch(self) -> Op {
        self.branch
    }

    /// The position among the terminator's successors.
    pub fn position(self) -> usize {
        self.position
    }
}

/// The edges into each block of a region, as they were when this was made.
#[derive(Clone, Debug, Default)]
pub struct Predecessors {
    edges: BlockTable<SmallVec<[Edge; 2]>>,
}

impl Predecessors {
    /// Collects the edges of `region`.
    pub fn new(ir: &Ir, region: Region) -> Self {
        let mut edges = BlockTable::<SmallVec<_>>::new(ir, region);
        for (from, branch) in region.blocks(ir).filter_map(|block| Some((block, block.last_op(ir)?))) {
            for (position, &to) in branch.successors(ir).iter().enumerate() {
                edges[to].push(Edge { from, branch, position });
            }
        }
        Self { edges }
    }

    /// The edges into `block`, in the order of the blocks that they leave.
    pub fn of(&self, block: Block) -> &[Edge] {
        &self.edges[block]
    }
}

/// A step of a depth-first search.
pub(crate) enum Visit {
    Enter { block: Block, parent: Option<Block> },
    Leave(Block),
}

/// Searches the blocks that the entry reaches, without recursion.
pub(crate) fn depth_first(ir: &Ir, region: Region, mut visit: impl FnMut(Visit)) {
    let Some(entry) = region.entry(ir) else { return };
    let mut seen: HashSet<Block> = [entry].into_iter().collect();
    let mut path = vec![(entry, entry.successors(ir).iter())];
    visit(Visit::Enter { block: entry, parent: None });
    while let Some((parent, successors)) = path.last_mut() {
        if let Some(&block) = successors.find(|&&block| seen.insert(block)) {
            visit(Visit::Enter { block, parent: Some(*parent) });
            path.push((block, block.successors(ir).iter()));
        } else {
            visit(Visit::Leave(*parent));
            path.pop();
        }
    }
}

impl Region {
    /// The blocks that the entry reaches, each before its successors but for the edges that close loops.
    pub fn reverse_post_order(self, ir: &Ir) -> Vec<Block> {
        if let Some(block) = self.single_block(ir) {
            return vec![block];
        }
        let mut order = Vec::new();
        depth_first(ir, self, |visit| {
            if let Visit::Leave(block) = visit {
                order.push(block);
            }
        });
        order.reverse();
        order
    }
}

impl Ir {
    /// Erases the blocks of `region` that its entry does not reach, and returns their number.
    pub fn erase_unreachable_blocks(&mut self, region: Region) -> usize {
        let reachable: HashSet<Block> = region.reverse_post_order(self).into_iter().collect();
        let unreachable: Vec<Block> = region.blocks(self).filter(|block| !reachable.contains(block)).collect();
        for &block in &unreachable {
            self.erase_block(block);
        }
        unreachable.len()
    }
}
