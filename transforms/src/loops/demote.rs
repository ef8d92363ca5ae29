//! Moves the sum of a product from a carried value to the element that it is stored in, as a linalg op has it.

use tessir_analysis::storage::StorageMap;
use tessir_dialects::affine::{self, AccessKind, AccessOp, For};
use tessir_ir_core::{Builder, InsertPoint, Ir};

use super::scheduler::accesses;

/// The store right after `sum` that takes the one value that it carries, if its body only reads two other elements.
pub(super) fn store_of_sum(ir: &Ir, storage: &StorageMap, sum: For) -> Option<AccessOp> {
    let &[total] = sum.results(ir) else { return None };
    let next = sum.next(ir).filter(|&next| total.single_use(ir).is_some_and(|it| it.user() == next))?;
    let store =
        AccessOp::cast(ir, next).filter(|it| affine::Store::cast(ir, next).is_some() && it.value(ir) == total)?;
    let reads_other =
        |it: AccessOp| it.kind() == AccessKind::Load && !storage.may_alias(it.memref(ir), store.memref(ir));
    let is_harmless =
        |op| AccessOp::cast(ir, op).map_or_else(|| op.regions(ir).is_empty() && op.is_speculatable(ir), reads_other);
    (sum.body(ir).ops_before_terminator(ir).all(is_harmless) && accesses(ir, sum).count() == 2).then_some(store)
}

/// Replaces `sum` and its [`store_of_sum`] with a loop that updates the element, and gives that.
pub(super) fn accumulate_in_memory(ir: &mut Ir, sum: For, store: AccessOp) -> For {
    let memref = store.memref(ir);
    let subscripts = store.subscripts(ir);
    let first = sum.inits(ir)[0];
    let range = sum.range(ir);
    let builder = &mut Builder::before(ir, sum);
    affine::Store::create(builder, first, memref, &subscripts);
    let updates = For::create(builder, &range, &[]);
    let end = InsertPoint::before_terminator(builder, updates.body(builder));
    builder.move_to(end);
    let old = affine::Load::create(builder, memref, &subscripts).result(builder);
    let arguments = [updates.induction_variable(builder), old];
    let body = sum.body(builder);
    let new = builder.inline_body(body, end, &arguments)[0];
    affine::Store::create(builder, new, memref, &subscripts);
    ir.erase(store.op());
    ir.erase(sum);
    updates
}
