//! The `to_buffer` and `to_tensor` ops at the borders between what is bufferized and what stays on tensors.

use hashbrown::HashMap;
use tessir_dialects::bufferization::{AllocTensor, ToBuffer, ToTensor};
use tessir_ir_core::{Attr, Builder, Ir, Op, Result, Use};

use super::body::{Body, outside_terminator};
use super::types::Types;

/// Gives each op that is bufferized a buffer for every tensor that is not, and the reverse.
///
/// It returns the new `to_buffer` ops. A `to_tensor` starts with a tensor operand, which is replaced with its buffer
/// like any other use.
pub(super) fn add_borders(ir: &mut Ir, body: &Body, types: &Types) -> Result<Vec<Op>> {
    let mut borders = Vec::new();
    for &tensor in &body.kept_tensors {
        let uses: Vec<Use> = tensor.uses(ir).filter(|it| types.analysis.model(ir, it.user()).is_some()).collect();
        if !uses.is_empty() {
            let ty = types.of(ir, tensor)?;
            let border = ToBuffer::build(&mut Builder::after_definition(ir, tensor), tensor, ty);
            ir.set_attr(border, "read_only", Attr::UNIT);
            uses.into_iter().for_each(|operand| ir.set_operand(operand, border.result(ir)));
            borders.push(*border);
        }
    }
    let mut as_tensors = HashMap::new();
    for &operand in &body.kept_uses {
        let tensor = operand.value(ir);
        let ty = tensor.ty(ir);
        if types.analysis.becomes_buffer(ir, tensor) {
            let border = as_tensors
                .entry(tensor)
                .or_insert_with(|| ToTensor::build(&mut Builder::after_definition(ir, tensor), tensor, ty));
            ir.set_operand(operand, border.result(ir));
        }
        if types.analysis.copy(operand).is_some() {
            copy_as_tensor(ir, operand);
        }
    }
    Ok(borders)
}

/// An op that stays on tensors gets its copy as a tensor.
fn copy_as_tensor(ir: &mut Ir, operand: Use) {
    let tensor = operand.value(ir);
    let anchor = outside_terminator(ir, operand.user());
    let copy = AllocTensor::create_copy(&mut Builder::before(ir, anchor), tensor);
    ir.set_operand(operand, copy.result(ir));
}
