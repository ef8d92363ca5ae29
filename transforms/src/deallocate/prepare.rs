//! Brings a program into the form that deallocation plans for.

use tessir_analysis::CallGraph;
use tessir_dialects::interfaces::{Branch, is_function};
use tessir_dialects::{bufferization, cf, memref};
use tessir_ir_core::{Attr, Builder, Diagnostic, InsertPoint, Ir, Op, Region, Result};

use super::untracked::Untracked;
use crate::buffers::lower_ownership_op;

/// Leaves `memref.alloc` and `memref.dealloc` as the only ops that make and free buffers, no block that cannot be
/// reached, and a block of its own on each edge of an unknown branch.
pub(super) fn simplify_ops(ir: &mut Ir, root: Op) -> Result {
    let may_change =
        |op: &Op| !op.regions(ir).is_empty() || op.operands(ir).iter().any(|operand| operand.ty(ir).is_memref(ir));
    for op in root.walk_post_order(ir).filter(may_change).collect::<Vec<_>>() {
        if op.is_registered(ir) {
            op.regions(ir).to_vec().into_iter().for_each(|region| simplify_graph(ir, region));
        }
        lower_ownership_op(ir, op)?;
    }
    Ok(())
}

fn simplify_graph(ir: &mut Ir, region: Region) {
    if region.entry(ir) == region.last_block(ir) {
        return;
    }
    ir.erase_unreachable_blocks(region);
    for block in region.blocks(ir).collect::<Vec<_>>() {
        if let Some(last) = block.last_op(ir)
            && last.interface::<dyn Branch>(ir).is_none()
        {
            (0..last.successors(ir).len()).for_each(|position| give_edge_a_block(ir, region, last, position));
        }
    }
}

fn give_edge_a_block(ir: &mut Ir, region: Region, branch: Op, position: usize) {
    let target = branch.successors(ir)[position];
    let location = branch.location(ir);
    let types = ir.types_of(target.arguments(ir));
    let block = ir.append_block(region, &types, location);
    let arguments = block.arguments(ir).to_vec();
    cf::Br::build(&mut Builder::new(ir, InsertPoint::End(block), location), &arguments, target);
    ir.set_successor(branch, position, block);
}

/// The frees that are to be placed anew.
pub(super) fn replaced_frees(ir: &Ir, function: Op, untracked: &Untracked) -> Vec<Op> {
    let is_replaced = |op: &Op| memref::Dealloc::cast(ir, *op).is_some_and(|free| !untracked.contains(free.memref(ir)));
    function.walk(ir).filter(is_replaced).collect()
}

/// Erases frees, and whatever served only them.
pub(super) fn erase_frees(ir: &mut Ir, mut pending: Vec<Op>) {
    while let Some(op) = pending.pop() {
        if op.is_erased(ir) {
            continue;
        }
        // An op such as an `scf.if` whose block has just this op and a terminator may be dead afterwards.
        let is_all_of_block = op.previous(ir).is_none() && op.next(ir).is_some_and(|next| next.next(ir).is_none());
        let guard = if is_all_of_block { op.parent(ir) } else { None };
        let served: Vec<_> =
            op.operands(ir).iter().filter_map(|operand| operand.defining_op(ir)).chain(guard).collect();
        ir.erase(op);
        let is_dead = |other: &Op| !other.is_erased(ir) && !other.is_used(ir) && other.is_effect_free(ir);
        pending.extend(served.into_iter().filter(is_dead));
    }
}

/// The attribute of a function that still made tensors when it was deallocated.
const DEALLOCATED: &str = "tessir.deallocated";

/// Notes which functions would leak if they were bufferized now.
pub(super) fn mark_functions_on_tensors(ir: &mut Ir, calls: &CallGraph) {
    for &function in calls.functions() {
        let makes_tensor = |op: Op| {
            let is_conversion = bufferization::ToTensor::cast(ir, op).is_some();
            !is_conversion && op.results(ir).iter().any(|result| result.ty(ir).is_tensor(ir))
        };
        let mark = function.walk(ir).any(makes_tensor).then_some(Attr::UNIT);
        if function.attr(ir, DEALLOCATED) != mark {
            ir.set_attr(function, DEALLOCATED, mark);
        }
    }
}

/// Fails if deallocation has already run on a function of `root` that has tensors, whose buffers nothing would free.
pub fn require_not_deallocated(ir: &Ir, root: Op) -> Result {
    let mut outside_bodies = root.walk_where(ir, |op| !is_function(ir, op));
    let Some(function) = outside_bodies.find(|op| op.attr(ir, DEALLOCATED).is_some()) else { return Ok(()) };
    let message = "this function was deallocated before it was bufferized, so the buffers of its tensors would leak: \
                   bufferize first, and deallocate afterwards";
    Err(Diagnostic::error(function.location(ir), message))
}
