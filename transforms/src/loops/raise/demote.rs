//! Moves the sum of a product from a carried value to the element that it is stored in, as a linalg op has it.
//!
//! ```text
//! sum = for k iter_args(s = 0): s + a[i, k] * b[k, j]        c[i, j] = 0
//! c[i, j] = sum                                         =>   for k: c[i, j] += a[i, k] * b[k, j]
//! ```
//!
//! The body reads nothing that may overlap `c`, so it cannot see the partial sums.

use tessir_analysis::storage::StorageMap;
use tessir_dialects::affine::{self, AccessKind, AccessOp, For};
use tessir_ir_core::{Builder, InsertPoint, Ir, Op};

use crate::loops::scheduler::accesses;

/// The store right after `sum` that takes the one value that it carries, if its body only reads two other elements.
pub(super) fn store_of_sum(ir: &Ir, storage: &StorageMap, sum: For) -> Option<AccessOp> {
    let &[total] = sum.results(ir) else { return None };
    let user = total.single_use(ir)?.user();
    if sum.next(ir) != Some(user) || affine::Store::cast(ir, user)?.value(ir) != total {
        return None;
    }
    let store = AccessOp::cast(ir, user)?;
    let is_harmless = |op: Op| match AccessOp::cast(ir, op) {
        Some(access) => access.kind() == AccessKind::Load && !storage.may_alias(access.memref(ir), store.memref(ir)),
        None => op.regions(ir).is_empty() && op.is_speculatable(ir),
    };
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
