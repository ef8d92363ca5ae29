//! Changes to where ops and blocks are.
//!
//! Blocks and ops are in doubly linked lists. Each op also has an order label, and the labels grow along a block, so
//! that [`Op::is_before`] compares two numbers. A new op takes a label in the gap between its neighbours'. If there is
//! no gap, a few of the ops after it are relabelled.

use super::{Block, BlockData, InsertPoint, Ir, Op, Region, RegionData, Value};
use crate::{Location, Type};

/// The distance between the order labels of ops that are appended to a block.
const APPEND_GAP: u64 = 1 << 32;
/// The most that an insertion in the middle takes of a gap, so that a run of insertions fits into one.
const INSERT_GAP: u64 = 1 << 16;

impl Ir {
    /// A region with no blocks, which belongs to no op yet.
    pub fn new_region(&mut self) -> Region {
        self.regions.alloc(RegionData::default())
    }

    /// A block with no arguments and no ops, which is in no region yet.
    pub fn new_block(&mut self) -> Block {
        self.blocks.alloc(BlockData::default())
    }

    /// Appends a block with arguments of these types to `region`.
    pub fn append_block(&mut self, region: Region, types: &[Type], location: Location) -> Block {
        let block = self.new_block();
        self.move_block_to_end(block, region);
        for &ty in types {
            self.add_argument(block, ty, location);
        }
        block
    }

    /// Puts `block` last in `region`.
    pub fn move_block_to_end(&mut self, block: Block, region: Region) {
        self.detach_block(block);
        self.link_block(block, region, region.last_block(self), None);
    }

    /// Puts `block` right after `anchor`.
    pub fn move_block_after(&mut self, block: Block, anchor: Block) {
        self.detach_block(block);
        let region = anchor.region(self).expect("the anchor is in a region");
        self.link_block(block, region, Some(anchor), anchor.next(self));
    }

    /// Moves all blocks of `from` to the end of `to`.
    pub fn move_blocks(&mut self, from: Region, to: Region) {
        while let Some(block) = from.entry(self) {
            self.move_block_to_end(block, to);
        }
    }

    fn link_block(&mut self, block: Block, region: Region, previous: Option<Block>, next: Option<Block>) {
        let data = &mut self.blocks[block];
        data.parent = Some(region);
        data.previous = previous;
        data.next = next;
        self.join_blocks(region, previous, Some(block));
        self.join_blocks(region, Some(block), next);
    }

    fn detach_block(&mut self, block: Block) {
        let data = &mut self.blocks[block];
        let previous = data.previous.take();
        let next = data.next.take();
        if let Some(region) = data.parent.take() {
            self.join_blocks(region, previous, next);
        }
    }

    fn join_blocks(&mut self, region: Region, left: Option<Block>, right: Option<Block>) {
        self.forget_verification();
        *left.map_or(&mut self.regions[region].first, |left| &mut self.blocks[left].next) = right;
        *right.map_or(&mut self.regions[region].last, |right| &mut self.blocks[right].previous) = left;
    }

    /// Removes a block and erases its ops. Nothing may branch to it, or use its values, afterwards.
    pub fn erase_block(&mut self, block: Block) {
        while let Some(op) = block.last_op(self) {
            self.erase(op);
        }
        self.detach_block(block);
    }

    /// Moves `op` and the ops after it into a new block that follows theirs. It costs the number of ops moved.
    pub fn split_block_before(&mut self, op: Op) -> Block {
        let tail = self.new_block();
        self.move_block_after(tail, op.block(self).expect("the op is in a block"));
        self.move_ops_from(Some(op), InsertPoint::End(tail));
        tail
    }

    /// Moves the ops of `block`, terminator and all, to `point`, replaces its arguments and removes it.
    pub fn inline_block(&mut self, block: Block, point: InsertPoint, arguments: &[Value]) {
        assert_eq!(block.arguments(self).len(), arguments.len(), "one value for each argument");
        for (position, &value) in arguments.iter().enumerate() {
            self.replace_uses(block.arguments(self)[position], value);
        }
        self.move_ops_from(block.first_op(self), point);
        self.detach_block(block);
    }

    /// Like [`Ir::inline_block`], but erases the terminator and returns its operands.
    pub fn inline_body(&mut self, block: Block, point: InsertPoint, arguments: &[Value]) -> Vec<Value> {
        let terminator = block.terminator(self);
        self.inline_block(block, point, arguments);
        let Some(terminator) = terminator else { return Vec::new() };
        let values = terminator.operands(self).to_vec();
        self.erase(terminator);
        values
    }

    fn move_ops_from(&mut self, mut next: Option<Op>, point: InsertPoint) {
        while let Some(op) = next {
            next = op.next(self);
            self.move_op(op, point);
        }
    }

    /// Puts `op` at `point`, taking it from where it was.
    pub fn move_op(&mut self, op: impl Into<Op>, point: InsertPoint) {
        let op = op.into();
        if point != InsertPoint::Before(op) {
            self.detach(op);
            self.link_op(op, point);
        }
    }

    pub(super) fn link_op(&mut self, op: Op, point: InsertPoint) {
        let block = point.block(self);
        let (previous, next) = match point {
            InsertPoint::Before(next) => (next.previous(self), Some(next)),
            InsertPoint::End(_) => (block.last_op(self), None),
        };
        self.ops[op].parent = Some(block);
        self.join_ops(block, previous, Some(op));
        self.join_ops(block, Some(op), next);
        self.label(op);
        self.touch(op);
    }

    /// Takes `op` out of its block. Its operands and uses stay.
    pub fn detach(&mut self, op: Op) {
        let data = &mut self.ops[op];
        let previous = data.previous.take();
        let next = data.next.take();
        if let Some(block) = data.parent.take() {
            self.join_ops(block, previous, next);
            if let Some(parent) = block.parent(self) {
                self.touch(parent);
            }
        }
    }

    #[inline]
    fn join_ops(&mut self, block: Block, left: Option<Op>, right: Option<Op>) {
        *left.map_or(&mut self.blocks[block].first, |left| &mut self.ops[left].next) = right;
        *right.map_or(&mut self.blocks[block].last, |right| &mut self.ops[right].previous) = left;
    }

    /// Gives a newly linked op an order label between its neighbours'.
    fn label(&mut self, op: Op) {
        let floor = op.previous(self).map_or(0, |previous| self.ops[previous].order);
        let step = op.next(self).map_or(APPEND_GAP, |next| ((self.ops[next].order - floor) / 2).min(INSERT_GAP));
        if step == 0 {
            return self.spread_labels(op, floor);
        }
        self.ops[op].order = floor + step;
    }

    /// Relabels the shortest run of `n` ops from `first` that has room for `n²` labels, which is Dietz and Sleator's
    /// rule: an insertion relabels a logarithmic number of ops, amortised.
    fn spread_labels(&mut self, first: Op, floor: u64) {
        let mut count = 1;
        let mut beyond = first.next(self);
        while let Some(op) = beyond.filter(|&op| self.ops[op].order - floor <= (count + 1) * (count + 1)) {
            count += 1;
            beyond = op.next(self);
        }
        let step = beyond.map_or(APPEND_GAP, |op| (self.ops[op].order - floor) / (count + 1));
        let mut label = floor;
        let mut next = Some(first);
        while let Some(op) = next
            && next != beyond
        {
            label += step;
            self.ops[op].order = label;
            next = op.next(self);
        }
    }
}
