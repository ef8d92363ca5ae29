//! Simplifications of structured ops. None takes more than a bounded look beyond its op.

mod alternatives;
mod conditional;
mod loops;
mod parallel;

pub(super) use alternatives::{execute_region, index_switch};
pub(super) use conditional::conditional;
pub(super) use loops::{for_loop, while_loop};
pub(super) use parallel::{forall, parallel};
use tessir_ir_core::{Block, Changed, InsertPoint, Ir, Op, Value};

/// Many ops may test one condition, so each looks at no more than this many of its uses.
const MAX_USES: usize = 32;

/// Puts the ops of `block` in the place of `op`, whose results become what the block yields.
fn replace_with_block(ir: &mut Ir, op: Op, block: Block, arguments: &[Value]) -> Option<Changed> {
    let results = ir.inline_body(block, InsertPoint::Before(op), arguments);
    ir.replace(op, &results);
    Some(Changed)
}

/// Makes the uses of each first value use the second. It is a change only if there is such a use.
fn forward(ir: &mut Ir, pairs: impl IntoIterator<Item = (Value, Value)>) -> Option<Changed> {
    let mut changed = None;
    for (old, new) in pairs {
        if old != new && old.is_used(ir) {
            ir.replace_uses(old, new);
            changed = Some(Changed);
        }
    }
    changed
}

/// Keeps the first `skipped` operands of `op`, and of the others those that `is_kept` says.
fn retain_operands(ir: &mut Ir, op: Op, skipped: usize, is_kept: &[bool]) {
    let (leading, others) = op.operands(ir).split_at(skipped);
    let kept = others.iter().zip(is_kept).filter_map(|(value, is_kept)| is_kept.then_some(value));
    ir.set_operands(op, &leading.iter().chain(kept).copied().collect::<Vec<_>>());
}

/// The mask of the positions below `count` that `is_kept` accepts; `None` if it accepts all, so that nothing changes.
fn some_dropped(count: usize, is_kept: impl Fn(usize) -> bool) -> Option<Vec<bool>> {
    (!(0..count).all(&is_kept)).then(|| (0..count).map(is_kept).collect())
}
