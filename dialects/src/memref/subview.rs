//! Views of parts of buffers.

use tessir_ir_core::define::*;
use tessir_ir_core::{Builder, Changed, Context, Extent, Folded, Ir, OpState, Result, Type, Value};

use super::casts::sharper_source;
use super::sizes::is_size_of;
use super::types::{strided_like, verify_same_storage, wrong_result_type};
use super::{Part, can_cast, cast};
use crate::geometry::{Mixed, Slice};

op! {
    list OPS;

    /// Sees a slice of a buffer, perhaps without some dimensions of size 1.
    SubView = "memref.subview" {
        operands { source: StridedMemRef, offsets: Variadic<Index>, sizes: Variadic<Index>, strides: Variadic<Index> }
        results { result: StridedMemRef }
        attributes { static_offsets: DenseI64ArrayAttr, static_sizes: DenseI64ArrayAttr, static_strides: DenseI64ArrayAttr }
        traits [Pure]
        syntax "$source `` mixed($offsets, $static_offsets) mixed($sizes, $static_sizes) mixed($strides, $static_strides)
                attr-dict `:` type($source) `to` type($result)";
        verify verify_subview;
        speculatable |ir, op: SubView| op.slice(ir).is_sure_to_fit(ir, op.source(ir).ty(ir));
        fold fold_whole;
        canonicalize simplify_subview;
        names &["subview"];
    }
}

impl SubView {
    /// Makes the op, with all dimensions.
    pub fn create(builder: &mut Builder<'_>, source: Value, slice: &Slice) -> Self {
        let ty = Self::infer_type(builder, source.ty(builder), slice);
        Self::create_typed(builder, source, slice, ty)
    }

    /// A view of `slice` without the dimensions of size 1 that `shape` lacks: one op, unless MLIR would misread that.
    pub fn create_reduced(builder: &mut Builder<'_>, source: Value, slice: &Slice, shape: &[Extent]) -> Value {
        Part::new(builder, source.ty(builder), slice, shape).build(builder, source)
    }

    /// Makes the op, with a result of type `ty`.
    pub fn create_typed(builder: &mut Builder<'_>, source: Value, slice: &Slice, ty: Type) -> Self {
        let mut state = OpState::new(Self::DEF);
        slice.add_to(builder, state.add_operands(&[source]).add_results(&[ty]));
        Self(builder.create(&state))
    }

    /// The type of `slice` of a memref of the strided type `source`.
    pub fn infer_type(cx: &Context, source: Type, slice: &Slice) -> Type {
        type_without(cx, source, slice, &vec![false; slice.sizes.len()])
    }

    /// As [`SubView::infer_type`], without the dimensions of size 1 that `shape` lacks.
    fn infer_reduced_type(cx: &Context, source: Type, slice: &Slice, shape: &[Extent]) -> Type {
        let dropped = slice.dropped_dims(shape);
        dropped.map_or_else(|| Self::infer_type(cx, source, slice), |dropped| type_without(cx, source, slice, &dropped))
    }

    /// The offsets, sizes and strides.
    pub fn slice(self, ir: &Ir) -> Slice {
        Slice::of(ir, self)
    }

    /// For each dimension of the source, whether the result lacks it.
    pub fn dropped_dims(self, ir: &Ir) -> Vec<bool> {
        self.match_layout(ir, &self.slice(ir)).expect("the op is valid")
    }

    /// The dimensions to drop from `slice` so that its layout is that of the result, if there are such.
    fn match_layout(self, ir: &Ir, slice: &Slice) -> Option<Vec<bool>> {
        let (strides, offset) = layout_of_part(ir, self.source(ir).ty(ir), slice);
        let result = self.result(ir).ty(ir);
        let shape = result.shape(ir)?;
        let (kept_strides, kept_offset) = result.strides_and_offset(ir)?;
        if offset != kept_offset {
            return None;
        }
        let matches =
            |dim: usize, kept: usize| (slice.sizes[dim].extent(), strides[dim]) == (shape[kept], kept_strides[kept]);
        slice.dropped_dims_where(shape.len(), matches)
    }
}

fn layout_of_part(cx: &Context, source: Type, slice: &Slice) -> (Vec<Extent>, Extent) {
    let unknown = || (vec![Extent::DYNAMIC; slice.sizes.len()], Extent::DYNAMIC);
    let (strides, offset) = source.strides_and_offset(cx).unwrap_or_else(unknown);
    let scaled = |list: &[Mixed]| -> Vec<_> {
        list.iter().zip(&strides).map(|(item, &stride)| item.extent() * stride).collect()
    };
    (scaled(&slice.strides), scaled(&slice.offsets).into_iter().fold(offset, |sum, shift| sum + shift))
}

fn type_without(cx: &Context, source: Type, slice: &Slice, dropped: &[bool]) -> Type {
    let (strides, offset) = layout_of_part(cx, source, slice);
    strided_like(cx, source, &Slice::kept(&slice.shape(), dropped), &Slice::kept(&strides, dropped), offset)
}

/// Whether MLIR understands a subview of a `source` memref that lacks the `dropped` dimensions as it is meant.
///
/// The op does not name these dimensions. Where it keeps some of size 1, MLIR infers them from the strides: its
/// verifier from those of the slice, and its lowering from those of the source, which differ under a step.
pub(super) fn is_unambiguous_reduction(cx: &Context, source: Type, slice: &Slice, dropped: &[bool]) -> bool {
    let units: Vec<bool> = slice.sizes.iter().map(|&size| size == Mixed::Static(1)).collect();
    if !dropped.contains(&true) || dropped == units {
        return true;
    }
    let Some((source_strides, _)) = source.strides_and_offset(cx) else { return false };
    let (strides, _) = layout_of_part(cx, source, slice);
    let kept_strides = Slice::kept(&strides, dropped);
    let dimensions: Vec<(Extent, Extent)> = slice.shape().into_iter().zip(strides.iter().copied()).collect();
    [&strides, &source_strides].into_iter().all(|original| {
        let inferred = infer_dropped_dims(&units, original, &kept_strides);
        inferred.is_some_and(|inferred| Slice::kept(&dimensions, &inferred) == Slice::kept(&dimensions, dropped))
    })
}

/// MLIR drops each of the `units` while the `original` strides hold its stride more often than the `kept` ones do.
fn infer_dropped_dims(units: &[bool], original: &[Extent], kept: &[Extent]) -> Option<Vec<bool>> {
    let mut left = original.to_vec();
    let infer = |(&is_unit, stride): (&bool, &Extent)| {
        let count = |strides: &[Extent]| strides.iter().filter(|other| *other == stride).count();
        let is_dropped = is_unit && count(&left).checked_sub(count(kept))? > 0;
        if is_dropped {
            left.swap_remove(left.iter().position(|other| other == stride)?);
        }
        Some(is_dropped)
    };
    units.iter().zip(original).map(infer).collect()
}

fn verify_subview(ir: &Ir, subview: SubView) -> Result {
    let source = subview.source(ir).ty(ir);
    let result = subview.result(ir).ty(ir);
    let slice = Slice::verify(ir, subview, source)?;
    verify_same_storage(ir, *subview)?;
    if subview.match_layout(ir, &slice).is_some() {
        return Ok(());
    }
    slice.verify_shape(ir, subview, result)?;
    let wanted = SubView::infer_reduced_type(ir, source, &slice, result.shape(ir).unwrap_or_default());
    Err(wrong_result_type(ir, *subview, "result", wanted))
}

/// Whether the view shows each element of its source at the same indices.
fn is_whole(ir: &Ir, subview: SubView) -> bool {
    let source = subview.source(ir);
    let slice = subview.slice(ir);
    let is_full = |(dim, size): (usize, &Mixed)| is_size_of(ir, *size, source, dim);
    source.ty(ir).rank(ir) == subview.result(ir).ty(ir).rank(ir)
        && slice.is_prefix(ir)
        && slice.sizes.iter().enumerate().all(is_full)
}

fn fold_whole(ir: &Ir, subview: SubView) -> Option<Folded> {
    (subview.source(ir).ty(ir) == subview.result(ir).ty(ir) && is_whole(ir, subview)).then(|| subview.source(ir).into())
}

/// Replaces a view of the whole source with a cast, or else gives the view a more static type and casts it back.
fn simplify_subview(builder: &mut Builder, subview: SubView) -> Option<Changed> {
    let source = subview.source(builder);
    let ty = subview.result(builder).ty(builder);
    let is_cast = is_whole(builder, subview) && can_cast(builder, source.ty(builder), ty);
    let view = if is_cast { source } else { sharper_view(builder, subview)? };
    let view = cast(builder, view, ty);
    builder.replace(subview, &[view]);
    Some(Changed)
}

/// Makes `subview` again, with its constants and what a cast of its source forgets in the type.
fn sharper_view(builder: &mut Builder, subview: SubView) -> Option<Value> {
    let old_source = subview.source(builder);
    let old_slice = subview.slice(builder);
    let source = sharper_source(builder, old_source).unwrap_or(old_source);
    let slice = old_slice.folded(builder);
    let source_type = source.ty(builder);
    if (source == old_source && slice == old_slice) || !slice.is_in_bounds(source_type.shape(builder)?) {
        return None;
    }

    let dropped = subview.dropped_dims(builder);
    let sharper = type_without(builder, source_type, &slice, &dropped);
    let is_usable = is_unambiguous_reduction(builder, source_type, &slice, &dropped)
        && can_cast(builder, sharper, subview.result(builder).ty(builder));
    is_usable.then(|| SubView::create_typed(builder, source, &slice, sharper).result(builder))
}
