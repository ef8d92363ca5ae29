//! Changes of type that keep the contents.

use tessir_ir_core::define::*;
use tessir_ir_core::{Builder, Changed, Context, Extent, Folded, Ir, Op, Result, Type, TypeKind, Use, Value};

use super::{Empty, ExtractSlice};
use crate::geometry::Mixed;
use crate::typing::{cast_types, encoding, require_castable};

type_constraints! {
    Numbers "tensor of integer or floating-point values" where |cx, ty| {
        let element = ty.element_or_self(cx);
        ty.is_tensor(cx) && element != Type::INDEX && element.bit_width(cx).is_some()
    };
}

op! {
    list OPS;

    /// Forgets or asserts sizes or the rank.
    Cast = "tensor.cast" {
        operands { source: AnyTensor }
        results { result: AnyTensor }
        traits [Pure]
        syntax "$source attr-dict `:` type($source) `to` type($result)";
        verify |ir, op| verify_cast(ir, op, |element, _| Some(element));
        speculatable only_forgets;
fold fold_identity;
        canonicalize simplify_cast;
        names &["cast"];
    }

    /// Reads the bits of each element as another type of the same width.
    Bitcast = "tensor.bitcast" {
        operands { source: Numbers }
        results { result: Numbers }
        traits [Pure]
        syntax "$source attr-dict `:` type($source) `to` type($result)";
        verify |ir, op| verify_cast(ir, op, Type::bit_width);
        speculatable only_forgets;
fold fold_identity;
        canonicalize skip_bitcast;
    }
}

/// Checks that the shapes are compatible and that the element types agree in what `key` gives.
fn verify_cast<K: PartialEq>(ir: &Ir, op: Op, key: fn(Type, &Context) -> K) -> Result {
    let [from, to] = cast_types(ir, op);
    let elements_agree = key(from.element_or_self(ir), ir) == key(to.element_or_self(ir), ir);
    require_castable(ir, op, elements_agree && from.has_compatible_shape(ir, to), None)
}

/// `tensor` as a value of type `ty`, through a cast if need be.
pub fn cast(builder: &mut Builder<'_>, tensor: Value, ty: Type) -> Value {
    if tensor.ty(builder) == ty { tensor } else { Cast::build(builder, tensor, ty).result(builder) }
}

/// The ranked tensor type that has the elements and the encoding of `like`.
pub(crate) fn with_shape(cx: &Context, like: Type, shape: &[Extent]) -> Type {
    cx.intern_type(TypeKind::Tensor {
        shape: shape.into(),
        element: like.element_or_self(cx),
        encoding: encoding(cx, like),
    })
}

/// Whether the ranked type `sharp` says all that the ranked type `vague` says.
fn tells_as_much(cx: &Context, sharp: Type, vague: Type) -> bool {
    let (Some(sharp_shape), Some(vague_shape)) = (sharp.shape(cx), vague.shape(cx)) else { return false };
    let keeps = |(sharp, vague): (&Extent, &Extent)| vague.is_dynamic() || sharp == vague;
    encoding(cx, sharp) == encoding(cx, vague) && sharp_shape.iter().zip(vague_shape).all(keeps)
}

/// What two statements of one size say together, unless they contradict each other.
pub(crate) fn merge_sizes(ours: Extent, theirs: Extent) -> Option<Extent> {
    ours.is_compatible_with(theirs).then_some(if ours.is_dynamic() { theirs } else { ours })
}

/// Whether `cast` asserts no size and no rank.
fn only_forgets(ir: &Ir, cast: Op) -> bool {
    let claimed = cast.results(ir)[0].ty(ir);
    claimed.rank(ir).is_none() || tells_as_much(ir, cast.operands(ir)[0].ty(ir), claimed)
}

/// The operand of the cast that gives `tensor`, if that cast only forgets sizes.
pub(crate) fn sharper_source(ir: &Ir, tensor: Value) -> Option<Value> {
    let source = Cast::defining(ir, tensor)?.source(ir);
    tells_as_much(ir, source.ty(ir), tensor.ty(ir)).then_some(source)
}

/// Replaces the only result of `op` with `tensor`, whose type may say more.
pub(crate) fn replace_with_cast(builder: &mut Builder, op: Op, tensor: Value) -> Option<Changed> {
    let tensor = cast(builder, tensor, op.results(builder)[0].ty(builder));
    builder.replace(op, &[tensor]);
    Some(Changed)
}

/// Gives the only result of `op` the sizes `shape`, and its users a cast to the type that they know.
pub(super) fn sharpen_result(builder: &mut Builder, op: Op, shape: &[Extent]) {
    let result = op.results(builder)[0];
    let old = result.ty(builder);
    let new = with_shape(builder, result.ty(builder), shape);
    if old != new {
        builder.set_type(result, new);
        let cast = Cast::build(&mut Builder::after(builder, op), result, old);
        let vague = cast.result(builder);
        builder.replace_uses_where(result, vague, |_, operand| operand.user() != *cast);
    }
}

fn fold_identity(ir: &Ir, op: Op) -> Option<Folded> {
    let source = op.operands(ir)[0];
    (source.ty(ir) == op.results(ir)[0].ty(ir)).then_some(source.into())
}

fn skip_bitcast(builder: &mut Builder, bitcast: Bitcast) -> Option<Changed> {
    let origin = Bitcast::defining(builder, bitcast.source(builder))?.source(builder);
    skip_to(builder, *bitcast, origin)
}

fn skip_to(ir: &mut Ir, cast: Op, origin: Value) -> Option<Changed> {
    if !origin.ty(ir).has_compatible_shape(ir, cast.results(ir)[0].ty(ir)) {
        return None;
    }
    ir.set_operand(Use::new(cast, 0), origin);
    Some(Changed)
}

/// Skips an earlier cast, or tells the sizes that the cast asserts to the op that makes the tensor.
fn simplify_cast(builder: &mut Builder, cast: Cast) -> Option<Changed> {
    let source = cast.source(builder);
    let ty = cast.result(builder).ty(builder);
    if let Some(earlier) = Cast::defining(builder, source) {
        let origin = earlier.source(builder);
        let loses_size = states_more(builder, source.ty(builder), [origin.ty(builder), ty]);
        return if loses_size { None } else { skip_to(builder, *cast, origin) };
    }
    if !tells_as_much(builder, ty, source.ty(builder)) {
        return None;
    }
    let shape = ty.shape(builder)?.to_vec();
    let sharpen = |(size, stated): (Mixed, &Extent)| stated.fixed().map_or(size, Mixed::Static);
    let sharper = if let Some(empty) = Empty::defining(builder, source) {
        let sizes: Vec<_> = empty.sizes(builder).into_iter().zip(&shape).map(sharpen).collect();
        Empty::build(builder, &Mixed::operands(&sizes), ty).result(builder)
    } else {
        let extract = ExtractSlice::defining(builder, source)?;
        let whole = extract.source(builder);
        let mut slice = extract.slice(builder);
        let kept = slice.sizes.iter_mut().zip(extract.dropped_dims(builder)).filter(|(_, dropped)| !dropped);
        kept.zip(&shape).for_each(|((size, _), stated)| *size = sharpen((*size, stated)));
        if !slice.is_in_bounds(whole.ty(builder).shape(builder)?) {
            return None;
        }
        ExtractSlice::create_typed(builder, whole, &slice, ty).result(builder)
    };
    replace_with_cast(builder, *cast, sharper)
}

/// Whether `ty` states a size that neither of the `others` does.
fn states_more(cx: &Context, ty: Type, others: [Type; 2]) -> bool {
    let states = |ty: Type, dim: usize| ty.shape(cx).and_then(|shape| shape.get(dim)?.fixed()).is_some();
    (0..ty.rank(cx).unwrap_or(0)).any(|dim| states(ty, dim) && !others.iter().any(|&other| states(other, dim)))
}
