//! The parts of one function that have to do with tensors.

use tessir_analysis::bufferization::{InPlaceAnalysis, block_order};
use tessir_dialects::interfaces::Bufferizable;
use tessir_ir_core::{Ir, Op, Trait, Use, Value};

/// An op with a tensor operand or result that is bufferized.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) op: Op,
    pub(super) model: &'static dyn Bufferizable,
}

#[derive(Default)]
pub(super) struct Body {
    /// Each comes after the ops that define its operands.
    pub(super) steps: Vec<Step>,
    /// The tensor arguments of blocks that become buffers.
    pub(super) arguments: Vec<Value>,
    /// The results and block arguments that stay tensors.
    pub(super) kept_tensors: Vec<Value>,
    /// The tensor operands of the ops that stay on tensors.
    pub(super) kept_uses: Vec<Use>,
}

impl Body {
    /// What lies in the regions of `unit`, but not within the isolated ops there.
    pub(super) fn of(ir: &Ir, unit: Op, analysis: &InPlaceAnalysis) -> Self {
        let mut body = Self::default();
        body.add_regions(ir, unit, analysis);
        body
    }

    fn add_regions(&mut self, ir: &Ir, op: Op, analysis: &InPlaceAnalysis) {
        for block in op.regions(ir).iter().flat_map(|&region| block_order(ir, region)) {
            for argument in tensors(ir, block.arguments(ir)) {
                if analysis.becomes_buffer(ir, argument) {
                    self.arguments.push(argument);
                } else {
                    self.kept_tensors.push(argument);
                }
            }
            block.ops(ir).for_each(|op| self.add_op(ir, op, analysis));
        }
    }

    fn add_op(&mut self, ir: &Ir, op: Op, analysis: &InPlaceAnalysis) {
        if has_tensor(ir, op.operands(ir)) || has_tensor(ir, op.results(ir)) {
            if let Some(model) = analysis.model(ir, op) {
                self.steps.push(Step { op, model });
            } else {
                self.kept_tensors.extend(tensors(ir, op.results(ir)));
                self.kept_uses.extend(tensor_operands(ir, op));
            }
        }
        if !op.has(ir, Trait::IsolatedFromAbove) {
            self.add_regions(ir, op, analysis);
        }
    }
}

/// The terminator that holds `op`, as `scf.forall.in_parallel` does, or else `op`. New ops can stand before that.
pub(super) fn outside_terminator(ir: &Ir, op: Op) -> Op {
    op.parent(ir).filter(|parent| parent.has(ir, Trait::Terminator)).unwrap_or(op)
}

pub(super) fn tensors<'a>(ir: &'a Ir, values: &'a [Value]) -> impl Iterator<Item = Value> + use<'a> {
    values.iter().copied().filter(|value| value.ty(ir).is_tensor(ir))
}

pub(super) fn has_tensor(ir: &Ir, values: &[Value]) -> bool {
    tensors(ir, values).next().is_some()
}

pub(super) fn tensor_operands(ir: &Ir, op: Op) -> impl Iterator<Item = Use> + use<'_> {
    op.operand_uses(ir).filter(|operand| operand.value(ir).ty(ir).is_tensor(ir))
}
