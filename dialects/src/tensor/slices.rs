//! Reads and replaces strided rectangular parts.

use tessir_ir_core::define::*;
use tessir_ir_core::{Builder, Changed, Folded, Ir, Op, OpState, Result, Type, Use, Value};

use super::casts::{cast, replace_with_cast, sharpen_result, sharper_source, with_shape};
use super::sizes::is_size_of;
use crate::geometry::{Mixed, Slice, has_static_operands};

op! {
    list OPS;

    /// A slice of a tensor, perhaps without some dimensions of size 1.
    ExtractSlice = "tensor.extract_slice" {
        operands { source: RankedTensor, offsets: Variadic<Index>, sizes: Variadic<Index>, strides: Variadic<Index> }
        results { result: RankedTensor }
        attributes { static_offsets: DenseI64ArrayAttr, static_sizes: DenseI64ArrayAttr, static_strides: DenseI64ArrayAttr }
        traits [Pure]
        syntax "$source `` mixed($offsets, $static_offsets) mixed($sizes, $static_sizes) mixed($strides, $static_strides)
                attr-dict `:` type($source) `to` type($result)";
        verify |ir, op: ExtractSlice| verify_slice(ir, *op, op.source(ir), op.result(ir));
        speculatable |ir, op: ExtractSlice| op.slice(ir).is_sure_to_fit(ir, op.source(ir).ty(ir));
        fold fold_extract;
        canonicalize sharpen_extract;
        names &["extracted_slice"];
    }

    /// A tensor with a slice replaced.
    InsertSlice = "tensor.insert_slice" {
        operands {
            source: RankedTensor, dest: RankedTensor,
            offsets: Variadic<Index>, sizes: Variadic<Index>, strides: Variadic<Index>
        }
        results { result: RankedTensor = same(dest) }
        attributes { static_offsets: DenseI64ArrayAttr, static_sizes: DenseI64ArrayAttr, static_strides: DenseI64ArrayAttr }
        traits [NoMemoryEffect]
        syntax "$source `into` $dest `` mixed($offsets, $static_offsets) mixed($sizes, $static_sizes)
                mixed($strides, $static_strides) attr-dict `:` type($source) `into` type($dest)";
        verify |ir, op: InsertSlice| verify_slice(ir, *op, op.dest(ir), op.source(ir));
        speculatable |ir, op: InsertSlice| has_static_operands(ir, *op) && op.slice(ir).is_sure_to_fit(ir, op.dest(ir).ty(ir));
        fold fold_insert;
        canonicalize simplify_insert;
        names &["inserted_slice"];
    }

    /// What one thread of an `scf.forall` contributes to a shared result.
    ParallelInsertSlice = "tensor.parallel_insert_slice" {
        operands {
            source: RankedTensor, dest: RankedTensor,
            offsets: Variadic<Index>, sizes: Variadic<Index>, strides: Variadic<Index>
        }
        attributes { static_offsets: DenseI64ArrayAttr, static_sizes: DenseI64ArrayAttr, static_strides: DenseI64ArrayAttr }
        syntax "$source `into` $dest `` mixed($offsets, $static_offsets) mixed($sizes, $static_sizes)
                mixed($strides, $static_strides) attr-dict `:` type($source) `into` type($dest)";
        verify |ir, op: ParallelInsertSlice| verify_slice(ir, *op, op.dest(ir), op.source(ir));
        canonicalize sharpen_inserted;
        parent &["scf.forall.in_parallel"];
    }
}

impl ExtractSlice {
    /// Makes the op, with all dimensions.
    pub fn create(builder: &mut Builder<'_>, source: Value, slice: &Slice) -> Self {
        let ty = with_shape(builder, source.ty(builder), &slice.shape());
        Self::create_typed(builder, source, slice, ty)
    }

    /// Makes the op, with a result of type `ty`.
    pub fn create_typed(builder: &mut Builder<'_>, source: Value, slice: &Slice, ty: Type) -> Self {
        let mut state = OpState::new(Self::DEF);
        slice.add_to(builder, state.add_operands(&[source]).add_results(&[ty]));
        Self(builder.create(&state))
    }

    /// The offsets, sizes and strides.
    pub fn slice(self, ir: &Ir) -> Slice {
        Slice::of(ir, self)
    }

    /// For each dimension of the source, whether the result lacks it.
    pub fn dropped_dims(self, ir: &Ir) -> Vec<bool> {
        dropped_dims(ir, *self, self.result(ir))
    }
}

impl InsertSlice {
    /// Makes the op.
    pub fn create(builder: &mut Builder<'_>, source: Value, dest: Value, slice: &Slice) -> Self {
        let mut state = OpState::new(Self::DEF);
        slice.add_to(builder, state.add_operands(&[source]).add_operands(&[dest]).add_results(&[dest.ty(builder)]));
        Self(builder.create(&state))
    }

    /// The offsets, sizes and strides.
    pub fn slice(self, ir: &Ir) -> Slice {
        Slice::of(ir, self)
    }

    /// For each dimension of the destination, whether the source lacks it.
    pub fn dropped_dims(self, ir: &Ir) -> Vec<bool> {
        dropped_dims(ir, *self, self.source(ir))
    }
}

fn dropped_dims(ir: &Ir, op: Op, part: Value) -> Vec<bool> {
    Slice::of(ir, op).dropped_dims(part.ty(ir).shape(ir).unwrap_or_default()).expect("the op is valid")
}

fn verify_slice(ir: &Ir, op: Op, whole: Value, part: Value) -> Result {
    let whole = whole.ty(ir);
    let part = part.ty(ir);
    Slice::verify(ir, op, whole)?.verify_shape(ir, op, part)?;
    op.require(ir, whole.element(ir) == part.element(ir), "expects the slice to have the element type of the whole")
}

fn covers(ir: &Ir, slice: &Slice, whole: Value) -> bool {
    slice.is_prefix(ir) && slice.sizes.iter().enumerate().all(|(dim, &size)| is_size_of(ir, size, whole, dim))
}

fn fold_extract(ir: &Ir, extract: ExtractSlice) -> Option<Folded> {
    let source = extract.source(ir);
    let slice = extract.slice(ir);
    let ty = extract.result(ir).ty(ir);
    if source.ty(ir) == ty && covers(ir, &slice, source) {
        return Some(source.into());
    }
    match InsertSlice::defining(ir, source) {
        Some(insert) => {
            (insert.slice(ir).equals(ir, &slice) && slice.is_injective(ir)).then(|| insert.source(ir).into())
        }
        None => Some(ir.uniform_attr(source.constant(ir)?.as_uniform(ir)?, ty)?.into()),
    }
}

/// Moves constants, and what a cast of the source forgets, into the op.
fn sharpen_extract(builder: &mut Builder, extract: ExtractSlice) -> Option<Changed> {
    let old_source = extract.source(builder);
    let old_slice = extract.slice(builder);
    let source = sharper_source(builder, old_source).unwrap_or(old_source);
    let slice = old_slice.folded(builder);
    if (source, &slice) == (old_source, &old_slice) || !slice.is_in_bounds(source.ty(builder).shape(builder)?) {
        return None;
    }
    let shape = Slice::kept(&slice.shape(), &extract.dropped_dims(builder));
    builder.set_operand(Use::new(*extract, 0), source);
    slice.store(builder, extract);
    sharpen_result(builder, *extract, &shape);
    Some(Changed)
}

fn fold_insert(ir: &Ir, insert: InsertSlice) -> Option<Folded> {
    let source = insert.source(ir);
    let dest = insert.dest(ir);
    let slice = insert.slice(ir);
    let is_from_there = |read: ExtractSlice| read.source(ir) == dest && read.slice(ir).equals(ir, &slice);
    if slice.sizes.contains(&Mixed::Static(0)) || ExtractSlice::defining(ir, source).is_some_and(is_from_there) {
        return Some(dest.into());
    }
    covers(ir, &slice, dest).then(|| source.into())
}

/// Skips an insertion that this one overwrites, and casts that hide static sizes.
fn simplify_insert(builder: &mut Builder, insert: InsertSlice) -> Option<Changed> {
    let source = insert.source(builder);
    let dest = insert.dest(builder);
    let slice = insert.slice(builder);
    let is_overwritten = |earlier: &InsertSlice| earlier.slice(builder).equals(builder, &slice);
    let earlier = InsertSlice::defining(builder, dest).filter(is_overwritten).map(|earlier| earlier.dest(builder));
    let holds_slice = |sharper: &Value| slice.is_in_bounds(sharper.ty(builder).shape(builder).unwrap_or_default());
    let Some(dest) = earlier.or_else(|| sharper_source(builder, dest).filter(holds_slice)) else {
        return sharpen_inserted(builder, *insert);
    };
    let inserted = InsertSlice::create(builder, source, dest, &slice).result(builder);
    replace_with_cast(builder, *insert, inserted)
}

/// Moves constants, and what a cast of the source forgets, into an op that inserts a slice.
fn sharpen_inserted(builder: &mut Builder, op: Op) -> Option<Changed> {
    let old_source = op.operands(builder)[0];
    let dest = op.operands(builder)[1];
    let old_slice = Slice::of(builder, op);
    let source = sharper_source(builder, old_source).unwrap_or(old_source);
    let dropped = dropped_dims(builder, op, old_source);
    let mut slice = old_slice.folded(builder);
    let kept = slice.sizes.iter_mut().zip(&dropped).filter(|(_, dropped)| !**dropped);
    for ((size, _), known) in kept.zip(source.ty(builder).shape(builder)?) {
        if !known.is_compatible_with(size.extent()) {
            return None;
        }
        *size = known.fixed().map_or(*size, Mixed::Static);
    }
    if slice == old_slice || !slice.is_in_bounds(dest.ty(builder).shape(builder)?) {
        return None;
    }
    let ty = with_shape(builder, source.ty(builder), &Slice::kept(&slice.shape(), &dropped));
    // Nothing but insertions may stand in the terminator of an `scf.forall`.
    let place = if op.def(builder) == ParallelInsertSlice::DEF { op.parent(builder)? } else { op };
    let source = cast(&mut Builder::before(builder, place), source, ty);
    builder.set_operand(Use::new(op, 0), source);
    slice.store(builder, op);
    Some(Changed)
}
