//! The ops of `memref` that make descriptors from others, or read their fields.

use tessir_dialects::arith::{IntPredicate, MulI, SubI, index_constant};
use tessir_dialects::memref::*;
use tessir_dialects::shaped::Mixed;
use tessir_dialects::{core, scf};
use tessir_ir_core::{Op, Result, Type, Value};

use super::descriptor::{Descriptor, Unranked, descriptor_bytes, element_size, is_unranked};
use super::frame::Frames;
use super::{Converter, Outcome, rules};
use crate::lower::arithmetic::{Arithmetic, Extension};
use crate::lower::core::memory::{Access, load_parts, store_parts};
use crate::lower::core::pointers::{Pointers, WORD, pointer_into};
use crate::lower::strided::Strided;

pub(super) fn convert(c: &mut Converter, op: Op, frames: &mut Frames) -> Result<Outcome> {
    rules! {
        c, op;
        SubView | ExpandShape | CollapseShape | Transpose | ReinterpretCast => strided_view,
        Cast | MemorySpaceCast => |c, op| cast(c, op, frames),
        DistinctObjects => distinct_objects,
        AssumeAlignment => assume_alignment,
        View => view,
        Reshape => |c, op| reshape_to_any_rank(c, op, frames),
        Dim => dim,
        Rank => rank,
        ExtractAlignedPointerAsIndex => aligned_pointer,
        ExtractStridedMetadata => strided_metadata,
    }
    Ok(Outcome::Unknown)
}

fn strided_view(c: &mut Converter, op: Op) -> Result {
    let source = Descriptor::of_rank(c, op.operands(c)[0], 0);
    let layout = source.layout.viewed_by(c, op).expect("the op is a view");
    Descriptor { layout, ..source }.define(c, op.results(c)[0]);
    Ok(())
}

fn cast(c: &mut Converter, op: Op, frames: &mut Frames) -> Result {
    let source = op.operands(c)[0];
    let result = op.results(c)[0];
    let pointer = pointer_into(c, result.ty(c));
    let Some(rank) = source.ty(c).rank(c).or(result.ty(c).rank(c)) else {
        // A pointer has the same bits in every address space that the processors have.
        c.define(result, &c.parts(source));
        return Ok(());
    };
    let mut descriptor = Descriptor::of_rank(c, source, rank);
    descriptor.allocated = c.cast_space(descriptor.allocated, pointer);
    descriptor.aligned = c.cast_space(descriptor.aligned, pointer);
    if !is_unranked(c, result.ty(c)) {
        descriptor.define(c, result);
        return Ok(());
    }
    let bytes = descriptor_bytes(c, Mixed::Static(rank as i64));
    let address = frames.allocate(c, result, bytes, WORD);
    write_descriptor(c, &descriptor, address);
    let rank = index_constant(c, rank as i64);
    c.define(result, &[rank, address]);
    Ok(())
}

fn write_descriptor(c: &mut Converter, descriptor: &Descriptor, address: Value) {
    let fields = descriptor.to_parts(c);
    let access = Access::plain(c, Type::INDEX);
    store_parts(c, &fields, address, access);
}

/// The op promises that the elements differ, not that the allocations do, which is all that a back end could be told.
fn distinct_objects(c: &mut Converter, op: DistinctObjects) -> Result {
    let results = op.outputs(c).to_vec();
    let parts = c.all_parts(op.sources(c));
    c.define_all(&results, &parts);
    Ok(())
}

fn assume_alignment(c: &mut Converter, op: AssumeAlignment) -> Result {
    let source = Descriptor::of(c, op.source(c));
    let start = source.address(c, &[]);
    let alignment = op.alignment(c);
    core::AssumeAligned::build(c, start, alignment);
    source.define(c, op.result(c));
    Ok(())
}

fn view(c: &mut Converter, op: View) -> Result {
    let source = Descriptor::of(c, op.source(c));
    let ty = op.result(c).ty(c);
    let shift = Mixed::Dynamic(op.byte_shift(c)).folded(c);
    let aligned = source.address(c, &[shift]);
    let sizes = Mixed::sizes(c, ty, op.dynamic_sizes(c));
    let layout = Strided::contiguous(c, sizes);
    Descriptor { aligned, layout, element_size: element_size(c, ty), ..source }.define(c, op.result(c));
    Ok(())
}

/// `--memref-expand` has replaced the reshapes whose rank is known.
fn reshape_to_any_rank(c: &mut Converter, op: Reshape, frames: &mut Frames) -> Result {
    // The pointers and the offset are those of the source.
    let mut header = Descriptor::of_rank(c, op.source(c), 0);
    header.layout.sizes.clear();
    header.layout.strides.clear();
    let shape = Descriptor::of(c, op.shape(c));
    let entry = op.shape(c).ty(c).element_or_self(c);
    let result = op.result(c);
    let bytes = descriptor_bytes(c, shape.layout.sizes[0]);
    let address = frames.allocate(c, result, bytes, WORD);
    write_descriptor(c, &header, address);

    let unranked = Unranked { rank: shape.layout.sizes[0].to_value(c), address };
    let arrays = [unranked.sizes(c), unranked.strides(c)];
    let [zero, one] = [0, 1].map(|number| index_constant(c, number));
    let last = c.binary(SubI::DEF, unranked.rank, one);
    scf::For::with_body(c, [zero, unranked.rank, one], &[one], |b, from_end, stride| {
        let dim = Mixed::Dynamic(b.binary(SubI::DEF, last, from_end));
        let place = shape.address_in_bounds(b, &[dim]);
        let access = Access::plain(b, entry);
        let size = load_parts(b, place, entry, access)[0];
        let size = b.resize_int(size, Type::INDEX, Extension::Sign);
        for (array, field) in arrays.into_iter().zip([size, stride[0]]) {
            let place = b.offset(array, dim, WORD);
            b.store_word(field, place);
        }
        vec![b.binary(MulI::DEF, stride[0], size)]
    });
    c.define(result, &[unranked.rank, address]);
    Ok(())
}

fn dim(c: &mut Converter, op: Dim) -> Result {
    let source = op.source(c);
    let index = op.index(c);
    let size = if let Some(unranked) = Unranked::of(c, source) {
        let sizes = unranked.sizes(c);
        let place = c.offset(sizes, Mixed::Dynamic(index), WORD);
        c.load_word(place, Type::INDEX)
    } else if let Some(dim) = op.dimension(c) {
        Descriptor::of(c, source).layout.sizes[dim].to_value(c)
    } else {
        let none = index_constant(c, 0);
        (0..).zip(Descriptor::of(c, source).layout.sizes).fold(none, |others, (dim, size): (i64, _)| {
            let is_meant = c.compare(IntPredicate::Eq, index, dim);
            let size = size.to_value(c);
            c.select(is_meant, size, others)
        })
    };
    c.define_result(op, &[size]);
    Ok(())
}

fn rank(c: &mut Converter, op: Rank) -> Result {
    let rank = match op.memref(c).ty(c).rank(c) {
        Some(rank) => index_constant(c, rank as i64),
        None => c.value(op.memref(c)),
    };
    c.define_result(op, &[rank]);
    Ok(())
}

fn aligned_pointer(c: &mut Converter, op: ExtractAlignedPointerAsIndex) -> Result {
    let source = Descriptor::of_rank(c, op.source(c), 0);
    let number = core::ToInt::build(c, source.aligned).result(c);
    c.define_result(op, &[number]);
    Ok(())
}

fn strided_metadata(c: &mut Converter, op: ExtractStridedMetadata) -> Result {
    let source = Descriptor::of(c, op.source(c));
    let base = Descriptor { layout: Strided::contiguous(c, Vec::new()), ..source };
    let mut parts = base.to_parts(c);
    parts.extend(source.layout.fields().into_iter().map(|field| field.to_value(c)));
    let results = op.results(c).to_vec();
    c.define_all(&results, &parts);
    Ok(())
}
