//! Questions about blocks and regions.

use std::iter::successors;

use super::{Block, Ir, Op, Region, Value};
use crate::Trait;
use crate::define::BlockCount;

impl Block {
    /// The arguments.
    #[inline]
    pub fn arguments(self, ir: &Ir) -> &[Value] {
        &ir.blocks[self].arguments
    }

    /// The ops, first to last.
    #[inline]
    pub fn ops(self, ir: &Ir) -> impl Iterator<Item = Op> + use<'_> {
        successors(self.first_op(ir), |op| op.next(ir))
    }

    /// The ops, last to first.
    #[inline]
    pub fn ops_reversed(self, ir: &Ir) -> impl Iterator<Item = Op> + use<'_> {
        successors(self.last_op(ir), |op| op.previous(ir))
    }

    /// The ops but for the terminator.
    pub fn ops_before_terminator(self, ir: &Ir) -> impl Iterator<Item = Op> + use<'_> {
        let terminator = self.terminator(ir);
        self.ops(ir).take_while(move |&op| Some(op) != terminator)
    }

    /// The first op.
    #[inline]
    pub fn first_op(self, ir: &Ir) -> Option<Op> {
        ir.blocks[self].first
    }

    /// The last op.
    #[inline]
    pub fn last_op(self, ir: &Ir) -> Option<Op> {
        ir.blocks[self].last
    }

    /// The last op, if it is a registered terminator.
    #[inline]
    pub fn terminator(self, ir: &Ir) -> Option<Op> {
        self.last_op(ir).filter(|op| op.has(ir, Trait::Terminator))
    }

    /// The blocks that the last op may branch to.
    #[inline]
    pub fn successors(self, ir: &Ir) -> &[Block] {
        self.last_op(ir).map_or(&[], |op| op.successors(ir))
    }

    /// The region that holds the block.
    #[inline]
    pub fn region(self, ir: &Ir) -> Option<Region> {
        ir.blocks[self].parent
    }

    /// The op that holds the block.
    #[inline]
    pub fn parent(self, ir: &Ir) -> Option<Op> {
        self.region(ir)?.parent(ir)
    }

    /// Whether the block is the first of its region.
    #[inline]
    pub fn is_entry(self, ir: &Ir) -> bool {
        ir.blocks[self].previous.is_none()
    }

    /// The next block of the region.
    #[inline]
    pub fn next(self, ir: &Ir) -> Option<Block> {
        ir.blocks[self].next
    }
}

impl Region {
    /// The blocks, first to last.
    #[inline]
    pub fn blocks(self, ir: &Ir) -> impl Iterator<Item = Block> + use<'_> {
        successors(self.entry(ir), |block| block.next(ir))
    }

    /// The ops of all blocks, without those nested in them.
    pub fn ops(self, ir: &Ir) -> impl Iterator<Item = Op> + use<'_> {
        self.blocks(ir).flat_map(|block| block.ops(ir))
    }

    /// The first block.
    #[inline]
    pub fn entry(self, ir: &Ir) -> Option<Block> {
        ir.regions[self].first
    }

    /// The last block.
    #[inline]
    pub fn last_block(self, ir: &Ir) -> Option<Block> {
        ir.regions[self].last
    }

    /// The block, if there is exactly one.
    #[inline]
    pub fn single_block(self, ir: &Ir) -> Option<Block> {
        self.entry(ir).filter(|entry| entry.next(ir).is_none())
    }

    /// The arguments of the first block.
    pub fn arguments(self, ir: &Ir) -> &[Value] {
        self.entry(ir).map_or(&[], |entry| entry.arguments(ir))
    }

    /// The op that holds the region.
    #[inline]
    pub fn parent(self, ir: &Ir) -> Option<Op> {
        ir.regions[self].parent
    }

    /// The position among the parent's regions.
    #[inline]
    pub fn position(self, ir: &Ir) -> usize {
        ir.regions[self].position as usize
    }

    /// Whether the parent's definition lets the region have more than one block.
    pub fn admits_branches(self, ir: &Ir) -> bool {
        self.parent(ir).is_none_or(|op| op.def(ir).block_count(self.position(ir)) == BlockCount::AnyRegion)
    }

    /// Whether a value may be used here before it is defined, as in a module or, for all we know, an unregistered op.
    pub fn is_graph(self, ir: &Ir) -> bool {
        self.single_block(ir).is_some()
            && self.parent(ir).is_some_and(|op| op.has(ir, Trait::GraphRegions) || !op.is_registered(ir))
    }
}
