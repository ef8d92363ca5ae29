//! What attributes an op may declare, and the Rust values that they stand for.

use crate::affine::{AffineMap, IntegerSet};
use crate::{Attr, Context, EnumDef, Ident, Type};

/// How `$name` is written in a syntax string.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Notation {
    /// As any attribute is.
    Attribute,
    /// Without its type, which is this one.
    Untyped(Type),
    /// A string, as `@name`.
    Symbol,
    /// As the bare keyword of a case.
    Keyword(&'static EnumDef),
    /// As `<case>`.
    Angled(&'static EnumDef),
    /// A dense array of this element type, as `[1, 2]`.
    List(Type),
}

/// A kind of attribute that an op declares.
pub trait Property {
    /// What the accessor returns and the builder takes.
    type Value<'a>;
    /// Completes "failed to satisfy constraint: ..." in an error.
    const SUMMARY: &'static str;
    /// How custom syntax writes it.
    const NOTATION: Notation = Notation::Attribute;

    /// The value in `attr`, unless it is of another kind.
    fn decode(cx: &Context, attr: Attr) -> Option<Self::Value<'_>>;

    /// `value` as an attribute.
    fn encode(cx: &Context, value: Self::Value<'_>) -> Attr;
}

macro_rules! properties {
    ($($name:ident $summary:literal: $value:ty $(as $notation:expr)? => $decode:expr, $encode:expr;)*) => {$(
        #[doc = concat!("Accepts: ", $summary, ".")]
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        impl Property for $name {
            type Value<'a> = $value;
            const SUMMARY: &'static str = $summary;
            $(const NOTATION: Notation = $notation;)?

            #[inline]
            fn decode<'a>(cx: &'a Context, attr: Attr) -> Option<$value> {
                let decode: fn(&'a Context, Attr) -> Option<$value> = $decode;
                decode(cx, attr)
            }

            #[inline]
            fn encode<'a>(cx: &Context, value: Self::Value<'a>) -> Attr {
                let encode: fn(&Context, Self::Value<'a>) -> Attr = $encode;
                encode(cx, value)
            }
        }
    )*};
}

properties! {
    AnyAttr "any attribute": Attr => |_, attr| Some(attr), |_, attr| attr;
    TypedAttr "an attribute with a type": Attr => |cx, attr| attr.ty(cx).and(Some(attr)), |_, attr| attr;
    UnitAttr "unit attribute": () => |_, attr| (attr == Attr::UNIT).then_some(()), |_, ()| Attr::UNIT;
    BoolAttr "bool attribute": bool => |_, attr| attr.as_bool(), |_, value| Attr::from_bool(value);
    I32Attr "32-bit signless integer attribute": i64 as Notation::Untyped(Type::I32) =>
        |cx, attr| integer_of(cx, attr, Type::I32), |cx, value| cx.int_attr(value, Type::I32);
    I64Attr "64-bit signless integer attribute": i64 as Notation::Untyped(Type::I64) =>
        |cx, attr| integer_of(cx, attr, Type::I64), |cx, value| cx.int_attr(value, Type::I64);
    IndexAttr "index attribute": i64 as Notation::Untyped(Type::INDEX) =>
        |cx, attr| integer_of(cx, attr, Type::INDEX), Context::index_attr;
    StringAttr "string attribute": &'a [u8] as Notation::Untyped(Type::NONE) =>
        |cx, attr| attr.as_bytes(cx), |cx, text| cx.string_attr(text);
    SymbolNameAttr "string attribute": &'a str as Notation::Symbol =>
        |cx, attr| attr.as_str(cx), |cx, name| cx.string_attr(name);
    FlatSymbolRefAttr "flat symbol reference attribute": Ident =>
        |cx, attr| attr.as_flat_symbol(cx), Context::symbol_ref_attr;
    TypeAttr "any type attribute": Type => |cx, attr| attr.as_type(cx), Context::type_attr;
    ArrayAttr "array attribute": &'a [Attr] =>
        |cx, attr| attr.as_array(cx), |cx, elements| cx.array_attr(elements.iter().copied());
    DenseI32ArrayAttr "i32 dense array attribute": &'a [i64] as Notation::List(Type::I32) =>
        |cx, attr| attr.as_dense_array(cx, Type::I32), |cx, values| cx.dense_array_attr(Type::I32, values);
    DenseI64ArrayAttr "i64 dense array attribute": &'a [i64] as Notation::List(Type::I64) =>
        |cx, attr| attr.as_dense_array(cx, Type::I64), |cx, values| cx.dense_array_attr(Type::I64, values);
    AffineMapAttr "AffineMap attribute": AffineMap => |cx, attr| attr.as_affine_map(cx), |_, map| map.into();
    IntegerSetAttr "IntegerSet attribute": IntegerSet => |cx, attr| attr.as_integer_set(cx), |_, set| set.into();
}

fn integer_of(cx: &Context, attr: Attr, ty: Type) -> Option<i64> {
    if attr.ty(cx) == Some(ty) { attr.as_int(cx) } else { None }
}
