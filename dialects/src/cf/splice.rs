//! Puts a region's blocks in the place of an op.

use tessir_ir_core::{Block, Builder, InsertPoint, Ir, Op, Region, Value};

use super::Br;
use crate::interfaces::returns;

/// Replaces `op` with the blocks of `body`, whose entry gets `arguments` and whose [`returns`] give the results.
///
/// Unless `body` is one block that returns, the region around `op` must admit branches, and the call costs the number
/// of ops after `op` in its block.
#[doc(hidden)]
pub fn replace_with_region(ir: &mut Ir, op: Op, body: Region, arguments: &[Value]) {
    let blocks: Vec<Block> = body.blocks(ir).collect();
    let returns: Vec<Op> = returns(ir, body).collect();
    if blocks.len() == 1 && returns.len() == 1 {
        let results = ir.inline_body(blocks[0], InsertPoint::Before(op), arguments);
        return ir.replace(op, &results);
    }
    let head = InsertPoint::Before(op).block(ir);
    let tail = ir.split_block_before(op);
    ir.inline_block(blocks[0], InsertPoint::End(head), arguments);
    blocks[1..].iter().rev().for_each(|&block| ir.move_block_after(block, head));
    for end in returns {
        let results = end.operands(ir).to_vec();
        Br::build(&mut Builder::before(ir, end), &results, tail);
        ir.erase(end);
    }
    let types = ir.types_of(op.results(ir));
    let location = op.location(ir);
    let results: Vec<Value> = types.into_iter().map(|ty| ir.add_argument(tail, ty, location)).collect();
    ir.replace(op, &results);
}
