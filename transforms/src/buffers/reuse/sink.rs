//! Moves each allocation, with its views, to just before the first op that needs it.
//!
//! A buffer whose uses all lie in one branch of an `scf.if` moves into that branch. None moves into a loop.

use tessir_analysis::{BufferOrigins, Origin};
use tessir_dialects::interfaces::{AllocationKind, Recurrence, recurrence_of, view_source};
use tessir_dialects::memref;
use tessir_ir_core::{Block, InsertPoint, Ir, Op, Trait, Value};

pub(super) fn allocate_late(ir: &mut Ir, root: Op) {
    let origins = BufferOrigins::new(ir, root);
    let is_local_view = |op: Op, result: Value| {
        op.has(ir, Trait::Pure)
            && view_source(ir, result).is_some()
            && origins.origin(ir, result) == Origin::Allocated(AllocationKind::Heap)
    };
    let can_sink = |&op: &Op| match op.results(ir) {
        &[result] => memref::Alloc::cast(ir, op).is_some() || is_local_view(op, result),
        _ => false,
    };
    // Backwards, so that a view has moved before its source does.
    for op in root.walk(ir).filter(can_sink).collect::<Vec<_>>().into_iter().rev() {
        if let Some(user) = op.block(ir).and_then(|block| first_need(ir, op.results(ir)[0], block)) {
            ir.move_op(op, InsertPoint::Before(user));
        }
    }
}

/// The last op before which `value` can be defined: in `block`, or within a branch that has all its uses.
fn first_need(ir: &Ir, value: Value, block: Block) -> Option<Op> {
    if block.region(ir)?.is_graph(ir) {
        return None;
    }
    let users = value.users(ir).map(|user| user.ancestor_in(ir, block).or(block.last_op(ir)));
    let first = users.flatten().min_by_key(|user| user.order(ir))?;
    let runs_once = recurrence_of(ir, first) == Some(Recurrence::AtMostOne);
    let branch_of = |user: Op| user.ancestors(ir).find(|inner| inner.parent(ir) == Some(first))?.parent_region(ir);
    let mut branches = value.users(ir).map(branch_of);
    if runs_once
        && let Some(Some(branch)) = branches.next()
        && branches.all(|other| other == Some(branch))
        && let Some(inner) = branch.entry(ir).and_then(|entry| first_need(ir, value, entry))
    {
        return Some(inner);
    }
    Some(first)
}
