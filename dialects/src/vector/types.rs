//! What the ops ask of their types and attributes.

use tessir_ir_core::define::*;
use tessir_ir_core::{Context, Extent, Type, TypeKind};

use crate::typing::is_scalable;

type_constraints! {
    pub(super) RankedVector "vector of any type values, of rank 1 or more"
        where |cx, ty| ty.is_vector(cx) && ty.rank(cx) > Some(0);
    pub(super) FixedVector "fixed-length vector of any type values" where |cx, ty| ty.is_vector(cx) && !is_scalable(cx, ty);
    pub(super) FloatVector "vector of floating-point values"
        where |cx, ty| ty.is_vector(cx) && ty.element_or_self(cx).is_float(cx);
    pub(super) IndexVector "vector of integer or index values"
        where |cx, ty| RankedVector::accepts(cx, ty) && ty.element_or_self(cx).is_int_or_index(cx);
    pub(super) BoolVector "vector of 1-bit signless integer values"
        where |cx, ty| ty.is_vector(cx) && ty.element(cx) == Some(Type::I1);
    pub(super) MaskVector "vector of 1-bit signless integer values"
        where |cx, ty| BoolVector::accepts(cx, ty) && ty.rank(cx) > Some(0);
}

/// A vector's size in one dimension, and whether that is scalable.
pub(super) type Dimension = (Extent, bool);

/// The dimensions of a vector; nothing for any other type.
pub(super) fn dimensions(cx: &Context, ty: Type) -> Vec<Dimension> {
    let TypeKind::Vector { shape, scalable, .. } = ty.kind(cx) else { return Vec::new() };
    shape.iter().copied().zip(scalable.iter().copied()).collect()
}

pub(super) fn vector_of(cx: &Context, dimensions: &[Dimension], element: Type) -> Type {
    let shape = dimensions.iter().map(|&(size, _)| size).collect();
    let scalable = dimensions.iter().map(|&(_, is_scalable)| is_scalable).collect();
    cx.intern_type(TypeKind::Vector { shape, scalable, element })
}

/// The sizes of a vector, with a scalable dimension at its smallest; nothing for a number.
pub fn sizes(cx: &Context, ty: Type) -> Vec<i64> {
    dimensions(cx, ty).into_iter().map(|(size, _)| size.raw()).collect()
}

/// The element type of a vector; any other type itself.
pub(super) fn scalar_of(cx: &Context, ty: Type) -> Type {
    if ty.is_vector(cx) { ty.element_or_self(cx) } else { ty }
}

/// The bits in the last dimension of a vector, or in a number.
pub(super) fn row_bits(cx: &Context, ty: Type) -> u128 {
    let length = dimensions(cx, ty).last().map_or(1, |(size, _)| size.raw() as u128);
    length * u128::from(ty.element_or_self(cx).bit_width(cx).unwrap_or(1))
}
