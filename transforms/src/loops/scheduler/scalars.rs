//! Takes local variables out of memory.
//!
//! Front ends keep a C variable in a fixed element of a local buffer. Each iteration of every loop around its uses then
//! seems to depend on the last, although it sets the variable before it reads it.

use tessir_analysis::schedule::LoopNest;
use tessir_analysis::storage::StorageMap;
use tessir_dialects::affine::AccessOp;
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Ir, Op};

use super::profile;
use crate::loops::rewrite::edit;
use crate::loops::rewrite::promote::{is_stored_before, promote};
use crate::loops::scalars::replace_scalars;

/// Makes carried values of the variables that are set right before an innermost loop updates them.
pub(crate) fn promote_variables(ir: &mut Ir, storage: &StorageMap, root: Op) {
    let is_variable = |ir: &Ir, access: AccessOp| {
        access.indices(ir).is_empty() && storage.private_storage(ir, access.memref(ir)).is_some()
    };
    let mut has_promoted = false;
    for innermost in edit::innermost_loops(ir, root) {
        if !profile::stores(ir, innermost).any(|store| is_variable(ir, store)) {
            continue;
        }
        let mut variables = LoopNest::of(ir, storage, innermost).promotable(ir);
        variables
            .retain(|variable| is_variable(ir, variable.accesses()[0]) && is_stored_before(ir, variable, innermost));
        has_promoted |= !variables.is_empty();
        promote(ir, innermost, &variables);
    }
    if has_promoted {
        replace_scalars(ir, root, storage, &mut Log::default());
    }
}
