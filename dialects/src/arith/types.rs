//! The types that elementwise ops take: a scalar, or a vector or tensor of such scalars.

use tessir_ir_core::{Context, Type, type_constraints};

/// The type of the numbers in a vector or tensor; any other type itself.
fn scalar_of(cx: &Context, ty: Type) -> Type {
    if ty.is_memref(cx) { ty } else { ty.element_or_self(cx) }
}

fn is_signless_or_index(cx: &Context, ty: Type) -> bool {
    ty == Type::INDEX || ty.is_signless_int(cx)
}

type_constraints! {
    pub(crate) IntegerLike "signless-integer-like" where |cx, ty| is_signless_or_index(cx, scalar_of(cx, ty));
    pub(crate) FixedIntegerLike "signless-fixed-width-integer-like" where |cx, ty| scalar_of(cx, ty).is_signless_int(cx);
    pub(crate) FloatLike "floating-point-like" where |cx, ty| scalar_of(cx, ty).is_float(cx);
    pub(crate) BoolLike "bool-like" where |cx, ty| scalar_of(cx, ty) == Type::I1;
    pub(crate) IndexCastable "signless-integer-like or memref of signless-integer"
        where |cx, ty| is_signless_or_index(cx, ty.element_or_self(cx));
    pub(crate) BitCastable "signless-integer-or-float-like or memref of signless-integer or float"
        where |cx, ty| ty.element_or_self(cx).is_signless_int(cx) || ty.element_or_self(cx).is_float(cx);
}

/// The rule that a type has `i1` elements and the shape of another.
pub(crate) fn booleans_like(cx: &Context, ty: Type) -> Option<Type> {
    Some(ty.with_element(cx, Type::I1))
}
