//! A number of either kind.

use super::{ApFloat, ApInt, little_endian};
use crate::{Attr, AttrKind, Context, Type, TypeKind};

/// A value of an integer, index or floating-point type. `==` compares bits.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// An integer or index.
    Int(ApInt),
    /// A float.
    Float(ApFloat),
}

impl From<ApInt> for Scalar {
    #[inline]
    fn from(value: ApInt) -> Self {
        Self::Int(value)
    }
}

impl From<ApFloat> for Scalar {
    #[inline]
    fn from(value: ApFloat) -> Self {
        Self::Float(value)
    }
}

impl From<bool> for Scalar {
    #[inline]
    fn from(value: bool) -> Self {
        Self::Int(value.into())
    }
}

impl Scalar {
    /// The value of type `ty` that has this little-endian encoding, if `ty` is a scalar type.
    pub fn from_le_bytes(cx: &Context, ty: Type, bytes: &[u8]) -> Option<Self> {
        if let TypeKind::Float(format) = *ty.kind(cx) {
            return Some(ApFloat::from_bits(format, little_endian(bytes)).into());
        }
        Some(ApInt::from_le_bytes(ty.bit_width(cx)?, bytes).into())
    }

    /// Whether the number has the kind, and the width or format, of `ty`.
    pub fn has_type(&self, cx: &Context, ty: Type) -> bool {
        match self {
            Self::Int(value) => ty.is_int_or_index(cx) && ty.bit_width(cx) == Some(value.width()),
            Self::Float(value) => ty.float_format(cx) == Some(value.format()),
        }
    }

    /// Appends the encoding, in as many bytes as [`Type::byte_size`] gives.
    pub fn write_le_bytes(&self, out: &mut Vec<u8>) {
        match self {
            Self::Int(value) => value.write_le_bytes(out),
            Self::Float(value) => {
                out.extend(&value.to_bits().to_le_bytes()[..value.format().bit_width().div_ceil(8) as usize]);
            }
        }
    }

    /// The value of the scalar type `ty` that has the same encoding.
    pub fn bitcast(&self, cx: &Context, ty: Type) -> Option<Self> {
        let mut bytes = Vec::new();
        self.write_le_bytes(&mut bytes);
        Self::from_le_bytes(cx, ty, &bytes)
    }

    /// The integer, if this is one.
    #[inline]
    pub fn as_int(&self) -> Option<&ApInt> {
        if let Self::Int(value) = self { Some(value) } else { None }
    }

    /// The float, if this is one.
    #[inline]
    pub fn as_float(&self) -> Option<ApFloat> {
        if let Self::Float(value) = self { Some(*value) } else { None }
    }
}

impl Attr {
    /// The value of an integer or float attribute.
    pub fn as_scalar(self, cx: &Context) -> Option<Scalar> {
        match self.kind(cx) {
            AttrKind::Integer { value, .. } => Some(value.clone().into()),
            AttrKind::Float { value, .. } => Some((*value).into()),
            _ => None,
        }
    }
}

impl Context {
    /// `value : ty`, where the value has the width or format of `ty`.
    pub fn scalar_attr(&self, value: impl Into<Scalar>, ty: Type) -> Attr {
        self.intern_attr(match value.into() {
            Scalar::Int(value) => AttrKind::Integer { value, ty },
            Scalar::Float(value) => AttrKind::Float { value, ty },
        })
    }

    /// The number of the floating-point type `ty` that is nearest to `value`.
    pub fn float_attr(&self, value: f64, ty: Type) -> Attr {
        self.scalar_attr(ty.float_format(self).map_or(value.into(), |format| ApFloat::from_f64(format, value)), ty)
    }
}
