//! Support for the ops of outside dialects. Such an op keeps its own types, and stands between casts from and to the
//! types of the core.

use tessir_ir_core::builtin::UnrealizedConversionCast;
use tessir_ir_core::{Extent, Result, Value};

use super::Emitter;
use super::types::{I64, LlvmType, Operand};
use crate::lower::core::memory_layout;

impl Emitter<'_> {
    /// The address of the element of a ranked `memref` at `indices`, which must be in bounds.
    ///
    /// # Errors
    /// If the value is no such memref.
    pub fn element_address(&mut self, memref: Value, indices: &[Value]) -> Result<Operand> {
        let ir = self.ir;
        let ty = memref.ty(ir);
        let no_addresses = || self.refuse("only a ranked memref has addresses of elements");
        let (strides, offset) = ty.strides_and_offset(ir).ok_or_else(no_addresses)?;
        let element = memory_layout(ir, ty.element_or_self(ir)).ok_or_else(no_addresses)?;
        let cast = UnrealizedConversionCast::defining(ir, memref).ok_or_else(no_addresses)?;
        let [_, aligned, dynamic_offset, arrays @ ..] = cast.inputs(ir) else { return Err(no_addresses()) };
        let field = |e: &Self, extent: Extent, value: Value| match extent.fixed() {
            Some(number) => Ok(Operand::new(I64, number)),
            None => e.value(value),
        };
        let mut position = field(self, offset, *dynamic_offset)?;
        for ((&index, &stride), &dynamic_stride) in indices.iter().zip(&strides).zip(&arrays[strides.len()..]) {
            let index = self.value(index)?;
            let stride = field(self, stride, dynamic_stride)?;
            let distance = self.instruction(I64, format_args!("mul nsw {index}, {}", stride.text));
            position = self.instruction(I64, format_args!("add nsw {position}, {}", distance.text));
        }
        let aligned = self.value(*aligned)?;
        let text = format!("getelementptr inbounds [{} x i8], {aligned}, {position}", element.size);
        Ok(self.instruction(aligned.ty, text))
    }
}

/// A cast to a memref needs no instruction, since only its inputs are asked for. A cast from one takes a descriptor
/// apart, and any other keeps the bits.
pub(super) fn cast(e: &mut Emitter, op: UnrealizedConversionCast) -> Result {
    let ir = e.ir;
    let inputs = op.inputs(ir);
    let outputs = op.outputs(ir);
    if outputs[0].ty(ir).is_memref(ir) && inputs.len() > 1 {
        return Ok(());
    }
    let &[input] = inputs else { return Err(e.refuse("its types are not the same bits")) };
    let whole = e.defined(input)?;
    let fields = whole.ty.fields();
    let types = outputs.iter().map(|output| e.lower_type(output.ty(ir))).collect::<Result<Vec<_>>>()?;
    let is_16_bits = |ty: &LlvmType| ty.lane_bits() == 16 && ty.lanes() == whole.ty.lanes();
    if let [ty] = &types[..]
        && is_16_bits(ty)
        && is_16_bits(&whole.ty)
    {
        let same_bits = e.convert("bitcast", &whole, ty.clone());
        e.define(outputs[0], same_bits);
        return Ok(());
    }
    if !fields.iter().map(|(_, ty)| ty).eq(&types) {
        return Err(e.refuse("its types are not the same bits"));
    }
    for (&output, (path, ty)) in outputs.iter().zip(fields) {
        let field = match whole.ty {
            LlvmType::Struct(_) => e.instruction(ty, format_args!("extractvalue {whole}{path}")),
            _ => whole.clone(),
        };
        e.define(output, field);
    }
    Ok(())
}
