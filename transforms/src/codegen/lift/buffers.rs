//! A structured op on memrefs as a graph of one stage.

use tessir_dialects::linalg::Structured;
use tessir_dialects::memref::SubView;
use tessir_ir_core::{Ir, Value};

use super::{Lifted, Lifter, MAX_VIEW_DEPTH, Refusal, has_plain_shape};
use crate::codegen::graph::{Access, Index, LoopKind, Node, Stage};

/// Lifts `op`, whose outputs overlap no other operand.
pub(crate) fn lift_on_buffers(ir: &Ir, op: Structured) -> Result<Lifted, Refusal> {
    let mut lifter = Lifter::new(ir);
    if op.operands(ir).iter().any(|operand| operand.ty(ir).is_memref(ir) && !has_plain_shape(ir, operand.ty(ir))) {
        return Err(Refusal::IrregularOperand);
    }
    let draft = lifter.start_draft(op)?;
    let outputs = op.inits(ir).iter().zip(&draft.subscripts[op.inputs(ir).len()..]);
    let targets = outputs.map(|(&init, indices)| lifter.access(init, indices.clone())).collect::<Result<_, _>>()?;
    let nest = lifter.finish_draft(draft, targets, Lifter::load)?;
    if !nest.reduces() || nest.loops_of(LoopKind::Parallel).is_empty() {
        return Err(Refusal::NoReduction);
    }
    lifter.graph.stages.push(Stage { nest: nest.without_unit_loops(), site: *op });
    Ok(Lifted { graph: lifter.graph, replaced: vec![*op], dims: Vec::new() })
}

impl Lifter<'_> {
    fn load(&mut self, memref: Value, indices: Vec<Index>) -> Result<Node, Refusal> {
        self.access(memref, indices).map(Node::Load)
    }

    /// The element of `memref` at `indices`, in the row-major buffer that it is or is a slice of.
    fn access(&mut self, mut memref: Value, mut indices: Vec<Index>) -> Result<Access, Refusal> {
        let ir = self.ir;
        for _ in 0..MAX_VIEW_DEPTH {
            let ty = memref.ty(ir);
            if ty.is_memref(ir) && ty.layout(ir).is_none() && ty.memory_space(ir).is_none() && has_plain_shape(ir, ty) {
                return Ok(Access { buffer: self.external_buffer(memref), indices });
            }
            let Some(view) = SubView::defining(ir, memref) else { break };
            let in_source = self.through_slice(&view.slice(ir), &view.dropped_dims(ir), indices);
            indices = in_source.ok_or(Refusal::IrregularOperand)?;
            memref = view.source(ir);
        }
        Err(Refusal::IrregularOperand)
    }
}
