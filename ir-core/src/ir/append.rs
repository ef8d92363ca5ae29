//! Moves all of one IR to the end of another, which is much quicker than copying it op by op.

use super::{Block, BlockData, Ir, Op, OpData, Owner, Region, RegionData, Slot, Span, UseLink, Value, ValueData};
use crate::Id;

/// How far the ids and the pools of an appended IR have moved.
pub(crate) struct Shift {
    ops: usize,
    blocks: usize,
    regions: usize,
    values: usize,
    operand_pool: u32,
    result_pool: u32,
    region_pool: u32,
    successor_pool: u32,
    property_pool: u32,
    group_end_pool: u32,
    argument_locations: u32,
}

impl Ir {
    /// Takes over the contents of `other`, which has the same context. Their ids follow those that are here already.
    pub(crate) fn append(&mut self, other: Ir) -> Shift {
        let shift = Shift::past(self);
        let cx = self.cx.clone();
        // The ops are about half of the memory.
        let move_ops = || {
            for (_, data) in other.ops {
                self.ops.alloc(shift.op_data(data));
            }
        };
        let move_the_rest = || {
            for (_, data) in other.blocks {
                self.blocks.alloc(shift.block_data(data));
            }
            for (_, data) in other.regions {
                self.regions.alloc(shift.region_data(data));
            }
            for (_, data) in other.values {
                self.values.alloc(shift.value_data(data));
            }
            self.operand_pool.extend(other.operand_pool.into_iter().map(|value| shift.value(value)));
            self.use_links.extend(other.use_links.into_iter().map(|link| shift.use_link(link)));
            self.result_pool.extend(other.result_pool.into_iter().map(|value| shift.value(value)));
            self.region_pool.extend(other.region_pool.into_iter().map(|region| shift.region(region)));
            self.successor_pool.extend(other.successor_pool.into_iter().map(|block| shift.block(block)));
            self.property_pool.extend(other.property_pool);
            self.group_end_pool.extend(other.group_end_pool);
            self.argument_locations.extend(other.argument_locations);
        };
        cx.shared.workers.join(move_ops, move_the_rest);
        shift
    }
}

impl Shift {
    fn past(ir: &Ir) -> Self {
        Self {
            ops: ir.ops.len(),
            blocks: ir.blocks.len(),
            regions: ir.regions.len(),
            values: ir.values.len(),
            operand_pool: ir.operand_pool.len() as u32,
            result_pool: ir.result_pool.len() as u32,
            region_pool: ir.region_pool.len() as u32,
            successor_pool: ir.successor_pool.len() as u32,
            property_pool: ir.property_pool.len() as u32,
            group_end_pool: ir.group_end_pool.len() as u32,
            argument_locations: ir.argument_locations.len() as u32,
        }
    }

    pub(crate) fn op(&self, op: Op) -> Op {
        Op::from_index(op.index() + self.ops)
    }

    pub(crate) fn block(&self, block: Block) -> Block {
        Block::from_index(block.index() + self.blocks)
    }

    pub(crate) fn value(&self, value: Value) -> Value {
        Value::from_index(value.index() + self.values)
    }

    fn region(&self, region: Region) -> Region {
        Region::from_index(region.index() + self.regions)
    }

    fn slot(&self, slot: Slot) -> Slot {
        Slot::from_index(slot.index() + self.operand_pool as usize)
    }

    fn op_data(&self, data: OpData) -> OpData {
        let moved = |span: Span, distance| Span { start: span.start + distance, ..span };
        OpData {
            parent: data.parent.map(|block| self.block(block)),
            previous: data.previous.map(|op| self.op(op)),
            next: data.next.map(|op| self.op(op)),
            operands: moved(data.operands, self.operand_pool),
            results: moved(data.results, self.result_pool),
            regions: moved(data.regions, self.region_pool),
            successors: moved(data.successors, self.successor_pool),
            properties: data.properties + self.property_pool,
            group_ends: data.group_ends + self.group_end_pool,
            ..data
        }
    }

    fn block_data(&self, mut data: BlockData) -> BlockData {
        data.arguments.iter_mut().for_each(|argument| *argument = self.value(*argument));
        BlockData {
            arguments: data.arguments,
            parent: data.parent.map(|region| self.region(region)),
            previous: data.previous.map(|block| self.block(block)),
            next: data.next.map(|block| self.block(block)),
            first: data.first.map(|op| self.op(op)),
            last: data.last.map(|op| self.op(op)),
        }
    }

    fn region_data(&self, data: RegionData) -> RegionData {
        RegionData {
            parent: data.parent.map(|op| self.op(op)),
            position: data.position,
            first: data.first.map(|block| self.block(block)),
            last: data.last.map(|block| self.block(block)),
        }
    }

    fn value_data(&self, data: ValueData) -> ValueData {
        let owner = match data.owner {
            Owner::Op(op) => Owner::Op(self.op(op)),
            Owner::Block(block, location) => Owner::Block(self.block(block), location + self.argument_locations),
        };
        ValueData { first_use: data.first_use.map(|slot| self.slot(slot)), owner, ..data }
    }

    fn use_link(&self, link: UseLink) -> UseLink {
        let [previous, next] = [link.previous, link.next].map(|slot| slot.map(|slot| self.slot(slot)));
        UseLink { user: self.op(link.user), previous, next }
    }
}
