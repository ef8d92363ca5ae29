//! The errors for ops that would be left on tensors though the options do not ask for that.

use tessir_dialects::interfaces::{Bufferizable, Call, is_function};
use tessir_ir_core::{Ir, Op, Result};

use super::OneShotBufferize;
use super::body::has_tensor;

pub(super) fn require_support(ir: &Ir, op: Op, options: &OneShotBufferize) -> Result {
    if options.allow_unknown_ops || !is_stuck_on_tensors(ir, op, options) {
        return Ok(());
    }
    let is_filtered_out = !options.covers_dialect(op.name(ir).split('.').next().unwrap_or_default());
    let complaint = "was not bufferized: it has no form on buffers; 'allow-unknown-ops' would leave it on tensors";
    op.require(ir, is_filtered_out, complaint)
}

fn is_stuck_on_tensors(ir: &Ir, op: Op, options: &OneShotBufferize) -> bool {
    let is_boundary = || op.interface::<dyn Call>(ir).is_some() || is_function(ir, op);
    (has_tensor(ir, op.operands(ir)) || has_tensor(ir, op.results(ir)))
        && !op.interface::<dyn Bufferizable>(ir).is_some_and(|model| model.can_rewrite(ir, op))
        && (options.bufferize_function_boundaries || !is_boundary())
}
