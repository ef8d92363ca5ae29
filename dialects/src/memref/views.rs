//! Views that give an allocation another layout.

use tessir_ir_core::affine::AffineMap;
use tessir_ir_core::define::*;
use tessir_ir_core::{
    Builder, Changed, Context, Extent, Folded, Ir, OpState, Parser, Printer, Result, Type, Use, Value,
};

use super::types::{
    contiguous_like, has_identity_layout, strided_like, verify_same_space, verify_same_storage, wrong_result_type,
};
use super::{Alloc, Cast, ExtractStridedMetadata, SubView, can_cast, cast};
use crate::geometry::{Mixed, Slice, is_valid_shape};

type_constraints! {
    Bytes "1D memref of 8-bit signless integer values" where |cx, ty| {
        ty.is_memref(cx) && ty.rank(cx) == Some(1) && ty.element(cx) == Some(Type::I8)
    };
}

op! {
    list OPS;

    /// Sees the allocation of a buffer with a new offset, sizes and strides.
    ReinterpretCast = "memref.reinterpret_cast" {
        operands { source: AnyMemRef, offsets: Variadic<Index>, sizes: Variadic<Index>, strides: Variadic<Index> }
        results { result: StridedMemRef }
        attributes { static_offsets: DenseI64ArrayAttr, static_sizes: DenseI64ArrayAttr, static_strides: DenseI64ArrayAttr }
        traits [Pure]
        syntax "$source `to` `offset` `` `:` mixed($offsets, $static_offsets) `` `,`
                `sizes` `` `:` mixed($sizes, $static_sizes) `` `,` `strides` `` `:` mixed($strides, $static_strides)
                attr-dict `:` type($source) `to` type($result)";
        verify verify_reinterpret;
        speculatable |ir, op: ReinterpretCast| op.operands(ir).len() == 1;
        canonicalize simplify_reinterpret;
        names &["reinterpret_cast"];
    }

    /// Sees a buffer with its dimensions in another order.
    Transpose = "memref.transpose" {
        operands { source: StridedMemRef }
        results { result: StridedMemRef }
        attributes { permutation: AffineMapAttr }
        traits [Pure]
        parse parse_transpose;
        print print_transpose;
        verify verify_transpose;
        fold |ir, transpose: Transpose| transpose.permutation(ir).is_identity(ir).then(|| transpose.source(ir).into());
        canonicalize merge_transposes;
        names &["transpose"];
    }

    /// Sees bytes, from some position on, as a contiguous buffer of any element type.
    View = "memref.view" {
        operands { source: Bytes, byte_shift: Index, dynamic_sizes: Variadic<Index> }
        results { result: RankedMemRef }
        traits [Pure]
        syntax "$source `[` $byte_shift `]` `` `[` $dynamic_sizes `]` attr-dict `:` type($source) `to` type($result)";
        verify verify_view;
        speculatable |_, _: View| false;
        fold fold_view;
        canonicalize simplify_view;
        names &["view"];
    }
}

impl ReinterpretCast {
    /// Makes the op with a result of type `ty`. `layout` has one offset, and a size and a stride for each dimension.
    pub fn create(builder: &mut Builder<'_>, source: Value, layout: &Slice, ty: Type) -> Self {
        let mut state = OpState::new(Self::DEF);
        layout.add_to(builder, state.add_operands(&[source]).add_results(&[ty]));
        Self(builder.create(&state))
    }

    /// The one offset, the sizes and the strides.
    pub fn layout(self, ir: &Ir) -> Slice {
        Slice::of(ir, self)
    }
}

fn verify_reinterpret(ir: &Ir, op: ReinterpretCast) -> Result {
    let ty = op.result(ir).ty(ir);
    let shape = ty.shape(ir).unwrap_or_default();
    let (strides, offset) = ty.strides_and_offset(ir).expect("it is strided");
    let layout = Slice::verify_lists(ir, *op, [1, shape.len(), shape.len()])?;
    verify_same_storage(ir, *op)?;
    let lists = [
        ("offset", &[offset][..], layout.offsets),
        ("size", shape, layout.sizes),
        ("stride", &strides, layout.strides),
    ];
    lists.into_iter().try_for_each(|(what, claimed, given)| {
        claimed.iter().zip(Mixed::shape(&given)).enumerate().try_for_each(|(dim, (&claimed, given))| {
            let message =
                format_args!("expected result type with {what} = {given} instead of {claimed} in dim = {dim}");
            op.require(ir, claimed.is_dynamic() || claimed == given, message)
        })
    })
}

fn simplify_reinterpret(builder: &mut Builder, op: ReinterpretCast) -> Option<Changed> {
    let source = op.source(builder);
    if let Some(inner) = viewed_buffer(builder, source) {
        builder.set_operand(Use::new(*op, 0), inner);
        return Some(Changed);
    }

    let ty = op.result(builder).ty(builder);
    let layout = op.layout(builder).folded(builder);
    let described = described_buffer(builder, source, &layout);
    let view = match described.filter(|buffer| can_cast(builder, buffer.ty(builder), ty)) {
        Some(buffer) => buffer,
        None => with_static_layout(builder, op, &layout)?,
    };
    let view = cast(builder, view, ty);
    builder.replace(op, &[view]);
    Some(Changed)
}

/// What `view` is a cast or a subview of. A reinterpretation may skip those, as it uses only the allocation.
fn viewed_buffer(ir: &Ir, view: Value) -> Option<Value> {
    let op = view.defining_op(ir)?;
    [Cast::DEF, ReinterpretCast::DEF, SubView::DEF].contains(&op.def(ir)).then(|| op.operands(ir)[0])
}

/// Makes `op` again with `layout`, which is its own with the constants made static, if there are any.
fn with_static_layout(builder: &mut Builder, op: ReinterpretCast, layout: &Slice) -> Option<Value> {
    let shape = layout.shape();
    if *layout == op.layout(builder) || !is_valid_shape(&shape) {
        return None;
    }
    let ty = op.result(builder).ty(builder);
    let sharper = strided_like(builder, ty, &shape, &Mixed::shape(&layout.strides), layout.offsets[0].extent());
    if !can_cast(builder, sharper, ty) {
        return None;
    }
    let source = op.source(builder);
    Some(ReinterpretCast::create(builder, source, layout, sharper).result(builder))
}

/// The memref that is `source`, or that `source` is the base of, if it has just `layout`.
fn described_buffer(ir: &Ir, source: Value, layout: &Slice) -> Option<Value> {
    if let Some(metadata) = ExtractStridedMetadata::defining(ir, source) {
        return metadata.layout(ir).equals(ir, layout).then(|| metadata.source(ir));
    }
    let shape = source.ty(ir).shape(ir)?;
    let (strides, offset) = source.ty(ir).strides_and_offset(ir)?;
    let is = |list: &[Mixed], extents: &[Extent]| !extents.contains(&Extent::DYNAMIC) && Mixed::shape(list) == extents;
    (is(&layout.offsets, &[offset]) && is(&layout.sizes, shape) && is(&layout.strides, &strides)).then_some(source)
}

impl Transpose {
    /// The type of a memref of type `source` whose dimensions are in the order `permutation`.
    pub fn infer_type(cx: &Context, source: Type, permutation: AffineMap) -> Option<Type> {
        let shape = source.shape(cx)?;
        let (strides, offset) = source.strides_and_offset(cx)?;
        if permutation.dim_count(cx) != shape.len() {
            return None;
        }
        let order = permutation.as_projected_permutation(cx)?;
        let permuted = |extents: &[Extent]| order.iter().map(|&dim| extents[dim]).collect::<Vec<_>>();
        Some(strided_like(cx, source, &permuted(shape), &permuted(&strides), offset))
    }
}

fn parse_transpose(parser: &mut Parser, state: &mut OpState) -> Result {
    let source = parser.operand()?;
    let permutation = parser.affine_map_body()?;
    state.set_attr(parser.context(), "permutation", permutation.into());
    parser.attr_dict(state)?;
    let ty = parser.colon_type()?;
    parser.expect("to")?;
    state.add_operands(&[parser.resolve(source, ty)?]).add_results(&[parser.ty()?]);
    Ok(())
}

fn print_transpose(printer: &mut Printer, ir: &Ir, transpose: Transpose) {
    printer.text(" ").value(transpose.source(ir)).text(" ").affine_map_body(transpose.permutation(ir));
    printer.attr_dict(transpose, &["permutation"]).text(" : ").type_of(transpose.source(ir));
    printer.text(" to ").type_of(transpose.result(ir));
}

fn verify_transpose(ir: &Ir, transpose: Transpose) -> Result {
    let permutation = transpose.permutation(ir);
    let result = transpose.result(ir).ty(ir);
    transpose.require(ir, permutation.is_permutation(ir), "expected a permutation map")?;
    let wanted = Transpose::infer_type(ir, transpose.source(ir).ty(ir), permutation);
    let wanted = wanted.ok_or_else(|| transpose.error(ir, "expected a permutation map of same rank as the input"))?;
    verify_same_storage(ir, *transpose)?;
    let fits = (wanted.shape(ir), wanted.strides_and_offset(ir)) == (result.shape(ir), result.strides_and_offset(ir));
    if fits { Ok(()) } else { Err(wrong_result_type(ir, *transpose, "result", wanted)) }
}

fn merge_transposes(builder: &mut Builder, transpose: Transpose) -> Option<Changed> {
    let earlier = Transpose::defining(builder, transpose.source(builder))?;
    let source = earlier.source(builder);
    let both = transpose.permutation(builder).compose(builder, earlier.permutation(builder));
    builder.set_operand(Use::new(*transpose, 0), source);
    builder.set_attr(transpose, "permutation", Some(both.into()));
    Some(Changed)
}

fn verify_view(ir: &Ir, view: View) -> Result {
    let source = view.source(ir).ty(ir);
    let result = view.result(ir).ty(ir);
    let are_contiguous = has_identity_layout(ir, source) && has_identity_layout(ir, result);
    view.require(ir, are_contiguous, "unsupported map: source and result must have the identity layout")?;
    verify_same_space(ir, *view)?;
    let wanted = result.dynamic_dim_count(ir);
    let found = view.dynamic_sizes(ir).len();
    view.require(
        ir,
        wanted == found,
        format_args!("incorrect number of size operands, expected {wanted} but got {found}"),
    )
}

fn fold_view(ir: &Ir, view: View) -> Option<Folded> {
    let is_whole = view.byte_shift(ir).constant_int(ir) == Some(0) && view.dynamic_sizes(ir).is_empty();
    is_whole.then(|| view.source(ir).into())
}

/// Moves constant sizes into the type, and skips a cast of the allocation that is viewed.
fn simplify_view(builder: &mut Builder, view: View) -> Option<Changed> {
    let ty = view.result(builder).ty(builder);
    let allocation = uncast_allocation(builder, view.source(builder));
    let sharper_sizes = Mixed::sharper_sizes(builder, ty, view.dynamic_sizes(builder));
    if allocation.is_none() && sharper_sizes.is_none() {
        return None;
    }

    let source = allocation.unwrap_or(view.source(builder));
    let shift = view.byte_shift(builder);
    let sizes = sharper_sizes.unwrap_or_else(|| Mixed::sizes(builder, ty, view.dynamic_sizes(builder)));
    let sharper_type = contiguous_like(builder, ty, &Mixed::shape(&sizes));
    let sharper = View::build(builder, source, shift, &Mixed::operands(&sizes), sharper_type).result(builder);
    let cast = cast(builder, sharper, ty);
    builder.replace(view, &[cast]);
    Some(Changed)
}

/// The allocation with the identity layout that `bytes` is a cast of.
fn uncast_allocation(ir: &Ir, bytes: Value) -> Option<Value> {
    let source = Cast::defining(ir, bytes)?.source(ir);
    let is_plain = Alloc::defining(ir, source).is_some() && source.ty(ir).layout(ir).is_none();
    is_plain.then_some(source)
}
