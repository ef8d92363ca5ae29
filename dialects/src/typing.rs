//! The constraints and checks on types that several dialects share.

use tessir_ir_core::{Attr, Context, Ir, Op, Result, Type, TypeKind, Value, type_constraints};

type_constraints! {
    pub(crate) TensorOrMemRef "memref or ranked tensor" where |cx, ty| ty.rank(cx).is_some() && !ty.is_vector(cx);
    pub(crate) StaticMemRef "statically shaped memref of any type values"
        where |cx, ty| ty.is_memref(cx) && ty.has_static_shape(cx);
}

/// Whether `ty` is a vector with a scalable dimension.
pub fn is_scalable(cx: &Context, ty: Type) -> bool {
    matches!(ty.kind(cx), TypeKind::Vector { scalable, .. } if scalable.contains(&true))
}

/// The encoding of a ranked tensor type, if it has one.
pub(crate) fn encoding(cx: &Context, ty: Type) -> Option<Attr> {
    if let TypeKind::Tensor { encoding, .. } = ty.kind(cx) { *encoding } else { None }
}

/// Whether the two lists have the same types.
pub(crate) fn have_same_types(ir: &Ir, ours: &[Value], theirs: &[Value]) -> bool {
    ours.iter().map(|value| value.ty(ir)).eq(theirs.iter().map(|value| value.ty(ir)))
}

/// The types that a cast converts from and to.
pub(crate) fn cast_types(ir: &Ir, cast: Op) -> [Type; 2] {
    [cast.operands(ir)[0].ty(ir), cast.results(ir)[0].ty(ir)]
}

/// Requires that a cast `is_allowed`. The error names both types, and then the `rule` if there is one.
pub(crate) fn require_castable(ir: &Ir, cast: Op, is_allowed: bool, rule: Option<&str>) -> Result {
    if is_allowed {
        return Ok(());
    }
    let [from, to] = cast_types(ir, cast).map(|ty| ty.to_text(ir));
    let reason = rule.map_or_else(String::new, |rule| format!(": {rule}"));
    Err(cast.error(ir, format_args!("operand type '{from}' and result type '{to}' are cast incompatible{reason}")))
}

/// Requires that `values`, each of which the message calls a `noun`, have the `types` that `owner` has.
pub(crate) fn require_types(
    ir: &Ir,
    op: Op,
    (noun, values): (&str, &[Value]),
    (owner, types): (&str, &[Type]),
) -> Result {
    let found = values.len();
    let wanted = types.len();
    let plural = if found == 1 { "" } else { "s" };
    op.require(ir, found == wanted, format_args!("has {found} {noun}{plural}, but {owner} has {wanted}"))?;
    let Some(position) = values.iter().zip(types).position(|(value, &ty)| value.ty(ir) != ty) else { return Ok(()) };
    let found = values[position].ty(ir).to_text(ir);
    let wanted = types[position].to_text(ir);
    Err(op.error(ir, format_args!("type mismatch: {noun} #{position} is '{found}', but {owner} has '{wanted}'")))
}
