//! Iterators over nested ops. They follow links, so they need neither recursion nor a stack.

use std::iter::successors;

use super::{Block, Ir, Op, Region};

impl Op {
    /// The op and all ops within it, each before those that it holds.
    pub fn walk(self, ir: &Ir) -> impl Iterator<Item = Op> + use<'_> {
        self.walk_where(ir, |_| true)
    }

    /// Like [`Op::walk`], but looks only into the ops that `enters` accepts. It always looks into this op.
    pub fn walk_where<F: FnMut(Op) -> bool>(self, ir: &Ir, mut enters: F) -> impl Iterator<Item = Op> + use<'_, F> {
        successors(Some(self), move |&op| {
            if let Some(nested) = first_op_of(ir, op.regions(ir))
                && (op == self || enters(op))
            {
                return Some(nested);
            }
            op.ancestors(ir).take_while(|&op| op != self).find_map(|op| next_under_parent(ir, op))
        })
    }

    /// The op and all ops within it, each after those that it holds.
    pub fn walk_post_order(self, ir: &Ir) -> impl Iterator<Item = Op> + use<'_> {
        let innermost = |op: Op| successors(Some(op), |op| first_op_of(ir, op.regions(ir))).last();
        successors(innermost(self), move |&op| {
            if op == self { None } else { next_under_parent(ir, op).map_or_else(|| op.parent(ir), innermost) }
        })
    }
}

impl Block {
    /// All ops within the block, each before those that it holds.
    pub fn walk(self, ir: &Ir) -> impl Iterator<Item = Op> + use<'_> {
        self.ops(ir).flat_map(|op| op.walk(ir))
    }
}

impl Region {
    /// All ops within the region, each before those that it holds.
    pub fn walk(self, ir: &Ir) -> impl Iterator<Item = Op> + use<'_> {
        self.ops(ir).flat_map(|op| op.walk(ir))
    }
}

#[inline]
fn first_op_of(ir: &Ir, regions: &[Region]) -> Option<Op> {
    regions.iter().find_map(|region| first_op_from(ir, region.entry(ir)))
}

fn first_op_from(ir: &Ir, block: Option<Block>) -> Option<Op> {
    successors(block, |block| block.next(ir)).find_map(|block| block.first_op(ir))
}

/// The next op with the same parent, which may be in a later block or region.
#[inline]
fn next_under_parent(ir: &Ir, op: Op) -> Option<Op> {
    op.next(ir).or_else(|| {
        let block = op.block(ir)?;
        first_op_from(ir, block.next(ir)).or_else(|| {
            let region = block.region(ir)?;
            first_op_of(ir, &region.parent(ir)?.regions(ir)[region.position(ir) + 1..])
        })
    })
}
