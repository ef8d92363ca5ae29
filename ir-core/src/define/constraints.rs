//! What types an operand or result may have, and rules that derive one type from another.

use crate::{Context, Type, TypeKind};

/// A set of types. [`type_constraints!`](crate::type_constraints) declares one.
pub trait TypeConstraint {
    /// Completes "must be ..." in an error.
    const SUMMARY: &'static str;
    /// The type, if there is just one: custom syntax then need not spell it.
    const ONLY: Option<Type> = None;

    /// Whether `ty` is in the set.
    fn accepts(cx: &Context, ty: Type) -> bool;
}

/// Declares [`TypeConstraint`](crate::define::TypeConstraint)s, each by its one type or by a test.
///
/// ```
/// # use tessir_ir_core::{Type, type_constraints};
/// type_constraints! {
///     Byte "8-bit signless integer" = Type::I8;
///     Matrix "ranked of rank 2" where |cx, ty| ty.rank(cx) == Some(2);
/// }
/// ```
#[macro_export]
macro_rules! type_constraints {
    ($($vis:vis $name:ident $summary:literal $(= $only:path)? $(where $accepts:expr)?;)*) => {$(
        #[doc = concat!("Accepts: ", $summary, ".")]
        #[derive(Clone, Copy, Debug)]
        $vis struct $name;

        impl $crate::define::TypeConstraint for $name {
            const SUMMARY: &'static str = $summary;
            $(
                const ONLY: Option<$crate::Type> = Some($only);

                fn accepts(_: &$crate::Context, ty: $crate::Type) -> bool {
                    ty == $only
                }
            )?
            $(
                fn accepts(cx: &$crate::Context, ty: $crate::Type) -> bool {
                    let accepts: fn(&$crate::Context, $crate::Type) -> bool = $accepts;
                    accepts(cx, ty)
                }
            )?
        }
    )*};
}

type_constraints! {
    pub Any "any type" where |_, _| true;
    pub Index "index" = Type::INDEX;
    pub I1 "1-bit signless integer" = Type::I1;
    pub I32 "32-bit signless integer" = Type::I32;
    pub AnyInteger "integer" where |cx, ty| matches!(ty.kind(cx), TypeKind::Integer { .. });
    pub SignlessInteger "signless integer" where |cx, ty| ty.is_signless_int(cx);
    pub SignlessIntegerOrIndex "signless integer or index" where |cx, ty| ty == Type::INDEX || ty.is_signless_int(cx);
    pub AnyFloat "floating-point" where |cx, ty| ty.is_float(cx);
    pub AnyShaped "shaped of any type values" where |cx, ty| ty.element(cx).is_some();
    pub AnyVector "vector of any type values" where |cx, ty| ty.is_vector(cx);
    pub AnyTensor "tensor of any type values" where |cx, ty| ty.is_tensor(cx);
    pub RankedTensor "ranked tensor of any type values" where |cx, ty| matches!(ty.kind(cx), TypeKind::Tensor { .. });
    pub AnyMemRef "ranked or unranked memref of any type values" where |cx, ty| ty.is_memref(cx);
    pub RankedMemRef "memref of any type values" where |cx, ty| matches!(ty.kind(cx), TypeKind::MemRef { .. });
    pub StridedMemRef "strided memref of any type values" where |cx, ty| ty.strides_and_offset(cx).is_some();
}

/// The rule that two types are equal. Custom syntax may spell either of them.
pub fn same(_: &Context, ty: Type) -> Option<Type> {
    Some(ty)
}

/// The rule that a type is the element type of a shaped one.
pub fn element_of(cx: &Context, ty: Type) -> Option<Type> {
    ty.element(cx)
}
