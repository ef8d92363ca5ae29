//! Shortens the paths through a region's blocks. Each step is one sweep, as it must know the predecessors.

use tessir_dialects::arith;
use tessir_dialects::cf::Br;
use tessir_dialects::interfaces::Branch;
use tessir_ir_core::{Block, Builder, Edge, InsertPoint, Ir, Predecessors, Region, Use, Value};

use super::forwarding::{Forwarding, edit_forwarded};

/// Makes branches skip the blocks that only branch on, and returns the number of edges changed.
pub(super) fn skip_empty_blocks(ir: &mut Ir, region: Region) -> usize {
    let mut changes = 0;
    // With successors first, each edge leads to a block whose own branch has been shortened.
    for block in region.reverse_post_order(ir).into_iter().rev() {
        let Some(op) = block.last_op(ir) else { continue };
        edit_forwarded(ir, op, |ir, position, passed| {
            let skipped = op.successors(ir)[position];
            let Some(onward) = sole_branch(ir, skipped) else { return };
            let resolve =
                |&value: &Value| if value.block(ir) == Some(skipped) { passed[value.position(ir)] } else { value };
            *passed = onward.arguments(ir).iter().map(resolve).collect();
            ir.set_successor(op, position, onward.destination(ir));
            changes += 1;
        });
    }
    changes
}

/// The branch to another block that is all there is to `block`, and all that uses its arguments.
fn sole_branch(ir: &Ir, block: Block) -> Option<Br> {
    let branch = Br::cast(ir, block.first_op(ir)?).filter(|branch| branch.discardable_attrs(ir).is_empty())?;
    let is_local = |argument: &Value| argument.users(ir).all(|user| user == *branch);
    (branch.destination(ir) != block && block.arguments(ir).iter().all(is_local)).then_some(branch)
}

/// Uses what is known in each block with one predecessor, and appends it to that one if it is the only successor.
/// Returns the number of changes. All blocks must be reachable.
pub(super) fn absorb_single_edges(ir: &mut Ir, region: Region) -> usize {
    let predecessors = Predecessors::new(ir, region);
    let mut forwarding = Forwarding::default();
    let mut changes = 0;
    for block in region.reverse_post_order(ir) {
        let &[edge] = predecessors.of(block) else { continue };
        if let Some(jump) = Br::cast(ir, edge.branch()) {
            let arguments = jump.arguments(ir).to_vec();
            ir.inline_block(block, InsertPoint::Before(*jump), &arguments);
            ir.erase(jump);
            changes += 1;
        } else if let Some(passed) = forwarding.along(ir, edge).map(<[_]>::to_vec) {
            changes += replace_arguments(ir, block, &passed);
            changes += replace_tested_value(ir, block, edge);
        }
    }
    changes
}

/// Replaces the arguments of `block` with the values that are `passed` to them, and returns how many had uses.
fn replace_arguments(ir: &mut Ir, block: Block, passed: &[Value]) -> usize {
    let mut used: Vec<_> = block.arguments(ir).iter().copied().zip(passed).collect();
    used.retain(|(argument, _)| argument.is_used(ir));
    for &(argument, &value) in &used {
        ir.replace_uses(argument, value);
    }
    used.len()
}

/// In `block`, replaces what the branch has tested with the constant that it is on `edge`. Returns the number of uses.
fn replace_tested_value(ir: &mut Ir, block: Block, edge: Edge) -> usize {
    let Some(branch) = edge.branch().interface::<dyn Branch>(ir) else { return 0 };
    let Some((tested, constant)) = branch.implied_constant(ir, edge.branch(), edge.position()) else { return 0 };
    if tested.constant(ir).is_some() {
        return 0;
    }
    let operands = block.ops(ir).flat_map(|op| op.operand_uses(ir));
    let uses: Vec<Use> = operands.filter(|operand| operand.value(ir) == tested).collect();
    if let Some(first) = uses.first() {
        let constant = arith::constant(&mut Builder::before(ir, first.user()), constant);
        uses.iter().for_each(|&operand| ir.set_operand(operand, constant));
    }
    uses.len()
}
