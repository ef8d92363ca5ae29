//! The ops of `memref` that make descriptors from others, or read their fields.

use tessir_dialects::memref::*;
use tessir_dialects::shaped::{Mixed, Slice};
use tessir_ir_core::{Op, Result};

use super::models;
use crate::llvm::descriptor::Descriptor;
use crate::llvm::instructions::{Extension, Overflow};
use crate::llvm::types::{I8, I64, PTR};
use crate::llvm::{Emitter, LlvmType, Operand};

models! {
    Cast | MemorySpaceCast => cast,
    DistinctObjects => distinct_objects,
    AssumeAlignment => assume_alignment,
    SubView => subview,
    ReinterpretCast => reinterpret_cast,
    Transpose => transpose,
    View => view,
    ExpandShape => expand_shape,
    CollapseShape => collapse_shape,
    Reshape => reshape,
    Dim => dim,
    Rank => rank,
    ExtractAlignedPointerAsIndex => aligned_pointer,
    ExtractStridedMetadata => strided_metadata,
}

fn cast(e: &mut Emitter, op: Op) -> Result {
    let (source, result) = (op.operands(e.ir)[0], op.results(e.ir)[0]);
    let Some(rank) = source.ty(e.ir).rank(e.ir).or(result.ty(e.ir).rank(e.ir)) else {
        e.define_parts(result, e.parts(source)?.to_vec());
        return Ok(());
    };
    let descriptor = e.descriptor_of_rank(source, rank)?;
    e.define_memref(result, descriptor)
}

/// The op promises that the elements differ, not that the allocations do, which is all that LLVM could be told.
fn distinct_objects(e: &mut Emitter, op: DistinctObjects) -> Result {
    op.sources(e.ir)
        .iter()
        .zip(op.outputs(e.ir))
        .try_for_each(|(&source, &result)| e.define_memref(result, e.descriptor(source)?))
}

fn assume_alignment(e: &mut Emitter, op: AssumeAlignment) -> Result {
    let source = e.descriptor(op.source(e.ir))?;
    let start = e.offset_pointer(&e.element_type(op.source(e.ir))?, &source.aligned, &source.offset);
    let assume = e.module.require("llvm.assume", |name| format!("declare void {name}(i1)")).text;
    e.statement(format!("call void {assume}(i1 true) [ \"align\"({start}, i64 {}) ]", op.alignment(e.ir)));
    e.define_memref(op.result(e.ir), source)
}

fn subview(e: &mut Emitter, op: SubView) -> Result {
    let (source, slice, dropped) = (e.descriptor(op.source(e.ir))?, op.slice(e.ir), op.dropped_dims(e.ir));
    let offset = e.position(Overflow::Wraps, &source, &e.mixed_values(&slice.offsets)?);
    let (sizes, steps) = (e.mixed_values(&Slice::kept(&slice.sizes, &dropped))?, e.mixed_values(&slice.strides)?);
    let kept = source.strides.iter().zip(&steps).zip(&dropped).filter(|(_, is_dropped)| !**is_dropped);
    let strides = kept.map(|((stride, step), _)| e.multiply_indices(Overflow::Wraps, stride, step)).collect();
    e.define_memref(op.result(e.ir), Descriptor { offset, sizes, strides, ..source })
}

fn reinterpret_cast(e: &mut Emitter, op: ReinterpretCast) -> Result {
    let (source, layout) = (e.descriptor_of_rank(op.source(e.ir), 0)?, op.layout(e.ir));
    let (sizes, strides) = (e.mixed_values(&layout.sizes)?, e.mixed_values(&layout.strides)?);
    let offset = e.mixed_values(&layout.offsets)?.remove(0);
    e.define_memref(op.result(e.ir), Descriptor { offset, sizes, strides, ..source })
}

fn transpose(e: &mut Emitter, op: Transpose) -> Result {
    let (ir, source) = (e.ir, e.descriptor(op.source(e.ir))?);
    let dims = op.permutation(ir).results(ir).iter().filter_map(|result| result.as_dim(ir));
    let (sizes, strides) = dims.map(|dim| (source.sizes[dim].clone(), source.strides[dim].clone())).unzip();
    e.define_memref(op.result(ir), Descriptor { sizes, strides, ..source })
}

fn view(e: &mut Emitter, op: View) -> Result {
    let (source, result) = (e.descriptor(op.source(e.ir))?, op.result(e.ir));
    let sizes = e.mixed_values(&Mixed::sizes(e.ir, result.ty(e.ir), op.dynamic_sizes(e.ir)))?;
    let start = e.offset_pointer(&I8, &source.aligned, &e.value(op.byte_shift(e.ir))?);
    let descriptor = e.contiguous(source.allocated, start, sizes);
    e.define_memref(result, descriptor)
}

fn expand_shape(e: &mut Emitter, op: ExpandShape) -> Result {
    let (source, sizes) = (e.descriptor(op.source(e.ir))?, e.mixed_values(&op.sizes(e.ir))?);
    let mut strides = vec![Operand::index(1); sizes.len()];
    for (group, stride) in op.reassociation(e.ir).groups().zip(&source.strides) {
        strides[group.clone()].clone_from_slice(&e.row_major_strides(&sizes[group], stride.clone()).0);
    }
    e.define_memref(op.result(e.ir), Descriptor { sizes, strides, ..source })
}

/// A group's stride is that of its innermost dimension whose size is not one: the others' strides mean nothing.
fn collapse_shape(e: &mut Emitter, op: CollapseShape) -> Result {
    let source = e.descriptor(op.source(e.ir))?;
    let (mut sizes, mut strides) = (Vec::new(), Vec::new());
    for group in op.reassociation(e.ir).groups() {
        sizes.push(e.row_major_strides(&source.sizes[group.clone()], Operand::index(1)).1);
        let outermost = source.strides[group.start].clone();
        strides.push(group.skip(1).fold(outermost, |outer, dim| match source.sizes[dim].as_int() {
            Some(1) => outer,
            Some(_) => source.strides[dim].clone(),
            None => {
                let is_unit = e.compare("icmp eq", &source.sizes[dim], &Operand::index(1));
                e.select(&is_unit, &outer, &source.strides[dim])
            }
        }));
    }
    e.define_memref(op.result(e.ir), Descriptor { sizes, strides, ..source })
}

fn reshape(e: &mut Emitter, op: Reshape) -> Result {
    let (source, result) = (e.descriptor_of_rank(op.source(e.ir), 0)?, op.result(e.ir));
    let (shape, entry) = (e.descriptor(op.shape(e.ir))?, e.element_type(op.shape(e.ir))?);
    let size_at = |e: &mut Emitter, dim: Operand| {
        let address = e.address_in_bounds(&shape, &entry, &[dim]);
        let size = e.load(&entry, &address);
        e.resize_int(&size, 64, Extension::Sign)
    };
    if let Some(rank) = result.ty(e.ir).rank(e.ir) {
        let sizes = (0..rank as i64).map(|dim| size_at(e, Operand::index(dim))).collect();
        let descriptor = e.contiguous(source.allocated, source.aligned, sizes);
        return e.define_memref(result, descriptor);
    }
    let rank = shape.sizes[0].clone();
    let bytes = e.descriptor_bytes(&rank);
    let (slot, span) = (e.stack_space(result, &I8, &bytes, 8), e.stack_slot(I64));
    let header = e.pack(&LlvmType::descriptor(0), &[source.allocated, source.aligned, Operand::index(0)]);
    e.store(&header, &slot);
    e.store(&Operand::index(1), &span);
    let last = e.add_indices(Overflow::Wraps, &rank, &Operand::index(-1));
    e.counted_loop(&rank, |e, from_end| {
        let dim = e.binary("sub", &last, &from_end);
        let (size, stride) = (size_at(e, dim.clone()), e.load(&I64, &span));
        for (entry, value) in [(e.add_indices(Overflow::Wraps, &rank, &dim), &stride), (dim, &size)] {
            let address = e.extent_address(&slot, &entry);
            e.store(value, &address);
        }
        let outer_stride = e.binary("mul", &stride, &size);
        e.store(&outer_stride, &span);
    });
    e.define_parts(result, vec![rank, slot]);
    Ok(())
}

fn dim(e: &mut Emitter, op: Dim) -> Result {
    let (source, index) = (op.source(e.ir), e.value(op.index(e.ir))?);
    let size = if let Some(address) = e.unranked_address(source)? {
        let address = e.extent_address(&address, &index);
        e.load(&I64, &address)
    } else if let Some(dim) = op.dimension(e.ir) {
        e.descriptor(source)?.sizes.swap_remove(dim)
    } else {
        (0..).zip(e.descriptor(source)?.sizes).fold(Operand::index(0), |others, (dim, size)| {
            let is_meant = e.compare("icmp eq", &index, &Operand::index(dim));
            e.select(&is_meant, &size, &others)
        })
    };
    e.define(op.result(e.ir), size);
    Ok(())
}

fn rank(e: &mut Emitter, op: Rank) -> Result {
    let rank = match op.memref(e.ir).ty(e.ir).rank(e.ir) {
        Some(rank) => Operand::index(rank as i64),
        None => e.parts(op.memref(e.ir))?[0].clone(),
    };
    e.define(op.result(e.ir), rank);
    Ok(())
}

fn aligned_pointer(e: &mut Emitter, op: ExtractAlignedPointerAsIndex) -> Result {
    let source = e.descriptor_of_rank(op.source(e.ir), 0)?;
    let address = e.convert("ptrtoint", &source.aligned, &I64);
    e.define(op.result(e.ir), address);
    Ok(())
}

fn strided_metadata(e: &mut Emitter, op: ExtractStridedMetadata) -> Result {
    let source = e.descriptor(op.source(e.ir))?;
    let base = e.contiguous(source.allocated.clone(), source.aligned.clone(), Vec::new());
    let numbers = source.into_parts().into_iter().filter(|part| part.ty != PTR);
    op.results(e.ir)[1..].iter().zip(numbers).for_each(|(&result, number)| e.define(result, number));
    e.define_memref(op.base_buffer(e.ir), base)
}
