//! Inlines one function, for a pass that cannot do its work across the call.

use tessir_analysis::CallGraph;
use tessir_dialects::interfaces::{Call, function_body};
use tessir_ir_core::{Ir, Mapping, Op};

use super::legality::Profile;
use super::replace_call;

/// Replaces each call of `callee` that can be with a copy of its body, while the ops that this adds fit the `budget`.
/// The callee, which must not be recursive, is erased if nothing else may call it.
pub(crate) fn inline_calls_to(ir: &mut Ir, callee: Op, graph: &CallGraph, budget: &mut usize) {
    let Some(body) = function_body(ir, callee) else { return };
    let profile = Profile::new(ir, callee, body);
    let calls = graph.calls_to(callee);
    // Splitting a block at each call from the last one on moves no op twice.
    for &call in calls.iter().rev() {
        let Some(model) = call.interface::<dyn Call>(ir) else { continue };
        let arguments = model.arguments(ir, call).to_vec();
        if model.allows_inlining(ir, call)
            && profile.fits_at(ir, call, &arguments).is_ok()
            && let Some(left) = budget.checked_sub(profile.growth())
        {
            *budget = left;
            let copy = ir.new_region();
            ir.clone_region(body, copy, &mut Mapping::default());
            replace_call(ir, call, &arguments, copy);
        }
    }
    if !calls.is_empty() && calls.iter().all(|call| call.is_erased(ir)) && !graph.has_unseen_callers(callee) {
        ir.erase(callee);
    }
}
