//! The errors for ops that would be left on tensors though the options do not ask for that.

use tessir_dialects::interfaces::{Bufferizable, Call, Function};
use tessir_ir_core::{Ir, Op, Result, Trait, Type};

use super::OneShotBufferize;

pub(super) fn require_support(ir: &Ir, op: Op, options: &OneShotBufferize) -> Result {
    let complaint = if options.bufferize_function_boundaries && names_tensor_function(ir, op) {
        "takes the address of a function on tensors, which 'bufferize-function-boundaries' cannot follow"
    } else if !options.allow_unknown_ops && is_stuck_on_tensors(ir, op, options) {
        "was not bufferized: it has no form on buffers; 'allow-unknown-ops' would leave it on tensors"
    } else {
        return Ok(());
    };
    let (filter, dialect) = (&options.dialect_filter, op.name(ir).split('.').next());
    let is_filtered_out = !filter.is_empty() && filter.iter().all(|name| Some(name.as_str()) != dialect);
    op.require(ir, is_filtered_out, complaint)
}

fn names_tensor_function(ir: &Ir, op: Op) -> bool {
    let has_tensors = |types: &[Type]| types.iter().any(|ty| ty.is_tensor(ir));
    let signature =
        op.results(ir).first().filter(|_| op.has(ir, Trait::ConstantLike)).map(|it| it.ty(ir).signature(ir));
    signature.flatten().is_some_and(|(inputs, results)| has_tensors(inputs) || has_tensors(results))
}

fn is_stuck_on_tensors(ir: &Ir, op: Op, options: &OneShotBufferize) -> bool {
    let is_boundary = || op.interface::<dyn Call>(ir).is_some() || op.interface::<dyn Function>(ir).is_some();
    op.operands(ir).iter().chain(op.results(ir)).any(|value| value.ty(ir).is_tensor(ir))
        && !op.interface::<dyn Bufferizable>(ir).is_some_and(|model| model.can_rewrite(ir, op))
        && (options.bufferize_function_boundaries || !is_boundary())
}
