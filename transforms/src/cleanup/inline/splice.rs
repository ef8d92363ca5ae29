//! Puts a body where a call was.

use tessir_dialects::cf::Br;
use tessir_dialects::interfaces::returns;
use tessir_ir_core::{Block, Builder, InsertPoint, Ir, Location, LocationKind, Op, Region, Value};

/// Replaces `call` with the blocks of `body`, which is left empty.
pub(super) fn replace_call(ir: &mut Ir, call: Op, arguments: &[Value], body: Region) {
    mark_as_inlined(ir, body, call.location(ir));
    let (blocks, returns): (Vec<Block>, Vec<Op>) = (body.blocks(ir).collect(), returns(ir, body).collect());
    if let (&[block], &[only_return]) = (&blocks[..], &returns[..]) {
        ir.inline_block(block, InsertPoint::Before(call), arguments);
        let results = only_return.operands(ir).to_vec();
        ir.erase(only_return);
        return ir.replace(call, &results);
    }
    let (head, tail) = (InsertPoint::Before(call).block(ir), ir.split_block_before(call));
    ir.inline_block(blocks[0], InsertPoint::End(head), arguments);
    blocks[1..].iter().rev().for_each(|&block| ir.move_block_after(block, head));
    for op in returns {
        let results = op.operands(ir).to_vec();
        Br::build(&mut Builder::before(ir, op), &results, tail);
        ir.erase(op);
    }
    let (types, location) = (ir.types_of(call.results(ir)), call.location(ir));
    let results: Vec<Value> = types.into_iter().map(|ty| ir.add_argument(tail, ty, location)).collect();
    ir.replace(call, &results);
}

/// Locates each op at its own place within the outermost call. The calls between them are left out, so that
/// locations do not nest as deeply as a chain of calls is long.
fn mark_as_inlined(ir: &mut Ir, body: Region, call: Location) {
    let ends = |ir: &Ir, location: Location| match location.kind(ir) {
        LocationKind::CallSite { callee, caller } => (callee, caller),
        _ => (location, location),
    };
    let (_, caller) = ends(ir, call);
    for op in body.walk(ir).collect::<Vec<_>>() {
        let (callee, _) = ends(ir, op.location(ir));
        ir.set_location(op, Location::new(ir, LocationKind::CallSite { callee, caller }));
    }
}
