//! The ops of `memref` that make and end buffers.

use tessir_dialects::memref::{Alloc, Alloca, AllocaScope, Dealloc, GetGlobal, Realloc};
use tessir_dialects::shaped::Mixed;
use tessir_ir_core::{Result, Value};

use super::models;
use crate::llvm::descriptor::Descriptor;
use crate::llvm::instructions::Overflow;
use crate::llvm::types::{I8, PTR};
use crate::llvm::{Emitter, LlvmType, Operand};

models! {
    Alloc => alloc,
    Alloca => alloca,
    AllocaScope => alloca_scope,
    Realloc => realloc,
    Dealloc => dealloc,
    GetGlobal => get_global,
}

/// What `malloc` gives unasked on any 64-bit system.
const MALLOC_ALIGNMENT: i64 = 8;

impl Emitter<'_> {
    pub(super) fn malloc(&mut self, bytes: &Operand) -> Operand {
        let malloc = self.module.require("malloc", |name| format!("declare noalias ptr {name}(i64)"));
        self.call(&malloc, PTR, std::slice::from_ref(bytes))
    }

    pub(super) fn free(&mut self, address: Operand) {
        self.call_external("free", LlvmType::Void, &[address]);
    }
}

/// A descriptor for the new buffer `result` that has no pointers yet, and the number of elements that it spans.
fn plan(e: &mut Emitter, result: Value, dynamic_sizes: &[Value]) -> Result<(Descriptor, Operand)> {
    let ty = result.ty(e.ir);
    let sizes = e.mixed_values(&Mixed::sizes(e.ir, ty, dynamic_sizes))?;
    let (strides, count) = e.row_major_strides(&sizes, Operand::index(1));
    let nowhere = Operand::poison(PTR);
    let mut buffer =
        Descriptor { allocated: nowhere.clone(), aligned: nowhere, offset: Operand::index(0), sizes, strides };
    if ty.layout(e.ir).is_none() {
        return Ok((buffer, count));
    }
    let (strides, offset) = e.layout(ty)?;
    let fixed = strides.iter().chain([&offset]).map(|extent| extent.fixed().filter(|&it| it >= 0).map(Operand::index));
    let fixed = fixed
        .collect::<Option<Vec<_>>>()
        .ok_or_else(|| e.refuse("its strides and offset must be constants, and not negative"))?;
    (buffer.strides, buffer.offset) = (fixed[..strides.len()].to_vec(), fixed[strides.len()].clone());
    let last: Vec<_> =
        buffer.sizes.iter().map(|size| e.add_indices(Overflow::Wraps, size, &Operand::index(-1))).collect();
    let end = e.position(Overflow::Wraps, &buffer, &last);
    let span = e.add_indices(Overflow::Wraps, &end, &Operand::index(1));
    // An empty buffer has no last element.
    Ok((buffer, e.intrinsic("smax", &[span, Operand::index(0)])))
}

fn allocate_on_heap(
    e: &mut Emitter,
    result: Value,
    dynamic_sizes: &[Value],
    alignment: Option<i64>,
) -> Result<Descriptor> {
    let ((buffer, count), element) = (plan(e, result, dynamic_sizes)?, e.element_type(result)?);
    let bytes = e.byte_count(&element, &count);
    let Some(alignment) = alignment.filter(|&alignment| alignment > MALLOC_ALIGNMENT) else {
        let allocated = e.malloc(&bytes);
        return Ok(Descriptor { aligned: allocated.clone(), allocated, ..buffer });
    };
    let slack = Operand::index(alignment - 1);
    let padded = e.add_indices(Overflow::Wraps, &bytes, &slack);
    let allocated = e.malloc(&padded);
    // Unlike a detour through an integer, the mask lets LLVM see both the allocation and the alignment.
    let arguments = [e.offset_pointer(&I8, &allocated, &slack), Operand::index(-alignment)];
    Ok(Descriptor { aligned: e.call_external("llvm.ptrmask.p0.i64", PTR, &arguments), allocated, ..buffer })
}

fn alloc(e: &mut Emitter, op: Alloc) -> Result {
    let buffer = allocate_on_heap(e, op.result(e.ir), op.dynamic_sizes(e.ir), op.alignment(e.ir))?;
    e.define_memref(op.result(e.ir), buffer)
}

fn alloca(e: &mut Emitter, op: Alloca) -> Result {
    let result = op.result(e.ir);
    let ((buffer, count), element) = (plan(e, result, op.dynamic_sizes(e.ir))?, e.element_type(result)?);
    let slot = e.stack_space(result, &element, &count, op.alignment(e.ir).unwrap_or(1).max(element.alignment()));
    e.define_memref(result, Descriptor { allocated: slot.clone(), aligned: slot, ..buffer })
}

fn alloca_scope(e: &mut Emitter, op: AllocaScope) -> Result {
    let top = e.call_external("llvm.stacksave", PTR, &[]);
    for (&result, &value) in op.outputs(e.ir).iter().zip(e.write_nested(op.body(e.ir))?) {
        e.define_parts(result, e.parts(value)?.to_vec());
    }
    e.call_external("llvm.stackrestore", LlvmType::Void, &[top]);
    Ok(())
}

fn realloc(e: &mut Emitter, op: Realloc) -> Result {
    let (old, result) = (e.descriptor(op.source(e.ir))?, op.result(e.ir));
    let new = allocate_on_heap(e, result, op.dynamic_size(e.ir).as_slice(), op.alignment(e.ir))?;
    let kept = e.intrinsic("smin", &[old.sizes[0].clone(), new.sizes[0].clone()]);
    let bytes = e.byte_count(&e.element_type(result)?, &kept);
    e.move_bytes(&new.aligned, &old.aligned, &bytes);
    e.free(old.allocated);
    e.define_memref(result, new)
}

fn dealloc(e: &mut Emitter, op: Dealloc) -> Result {
    let buffer = e.descriptor_of_rank(op.memref(e.ir), 0)?;
    e.free(buffer.allocated);
    Ok(())
}

fn get_global(e: &mut Emitter, op: GetGlobal) -> Result {
    let (result, address) = (op.result(e.ir), e.module.address_of(op.global(e.ir).as_str(e.ir)));
    let (buffer, _) = plan(e, result, &[])?;
    e.define_memref(result, Descriptor { allocated: address.clone(), aligned: address, ..buffer })
}
