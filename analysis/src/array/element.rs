//! The types of an array's elements, in MLIR and in Rust.

use std::fmt::{self, Display};

use bytemuck::{CheckedBitPattern, NoUninit};
use tessir_ir_core::{ApFloat, ApInt, Context, FloatFormat, Scalar, Signedness, Type, TypeKind};

use super::Buffer;

/// The type of a number, apart from any [`Context`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ElementType {
    /// `i32`, `si8` or `ui64`.
    Integer {
        /// The number of bits.
        width: u32,
        /// How the top bit is read.
        signedness: Signedness,
    },
    /// `index`, which has 64 bits.
    Index,
    /// `f32`, `bf16` and the like.
    Float(FloatFormat),
    /// `complex<f32>`: the real part, and then the imaginary part.
    Complex(FloatFormat),
}

/// The decoded value of an element.
pub(crate) enum Number {
    Real(Scalar),
    Complex([ApFloat; 2]),
}

const INDEX_WIDTH: u32 = 64;

impl ElementType {
    /// The type of a number, or of the numbers in a tensor, memref or vector.
    pub fn of(cx: &Context, ty: Type) -> Option<Self> {
        let number = match ty.kind(cx) {
            TypeKind::Complex(_) => ty,
            _ => ty.element_or_self(cx),
        };
        match *number.kind(cx) {
            TypeKind::Integer { width, signedness } => Some(Self::Integer { width, signedness }),
            TypeKind::Index => Some(Self::Index),
            TypeKind::Float(format) => Some(Self::Float(format)),
            TypeKind::Complex(part) => part.float_format(cx).map(Self::Complex),
            _ => None,
        }
    }

    /// The same type within a context.
    pub fn to_type(self, cx: &Context) -> Type {
        cx.intern_type(match self {
            Self::Integer { width, signedness } => TypeKind::Integer { width, signedness },
            Self::Index => TypeKind::Index,
            Self::Float(format) => TypeKind::Float(format),
            Self::Complex(format) => TypeKind::Complex(Self::Float(format).to_type(cx)),
        })
    }

    /// The bytes that an element takes: a power of two, as in compiled code.
    pub fn size(self) -> usize {
        match self {
            Self::Complex(_) => 2 * self.part_size(),
            _ => self.part_size(),
        }
    }

    /// Whether the two differ at most in what Rust cannot tell: signedness, and `index` from `i64`.
    pub fn is_stored_as(self, other: Self) -> bool {
        let is_integer = |element| matches!(element, Self::Integer { .. } | Self::Index);
        self == other || (is_integer(self) && is_integer(other) && self.part_width() == other.part_width())
    }

    /// The bits of a real number, or of one part of a complex one.
    pub(super) fn part_width(self) -> u32 {
        match self {
            Self::Integer { width, .. } => width,
            Self::Index => INDEX_WIDTH,
            Self::Float(format) | Self::Complex(format) => format.bit_width(),
        }
    }

    pub(super) fn part_size(self) -> usize {
        (self.part_width().div_ceil(8) as usize).next_power_of_two()
    }

    pub(super) fn alignment(self) -> usize {
        self.part_size().min(align_of::<u128>())
    }

    /// Whether `vector.print` shows the top bit as a magnitude.
    pub(crate) fn prints_unsigned(self) -> bool {
        matches!(
            self,
            Self::Index | Self::Integer { signedness: Signedness::Unsigned, .. } | Self::Integer { width: 1, .. }
        )
    }

    /// The value of an element that has these bytes. Padding is ignored.
    pub(crate) fn decode(self, bytes: &[u8]) -> Number {
        let length = self.part_width().div_ceil(8) as usize;
        let float = |format, bytes: &[u8]| {
            let bits = bytes[..length].iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
            ApFloat::from_bits(format, bits)
        };
        match self {
            Self::Float(format) => Number::Real(float(format, bytes).into()),
            Self::Complex(format) => Number::Complex([float(format, bytes), float(format, &bytes[self.part_size()..])]),
            _ => Number::Real(ApInt::from_le_bytes(self.part_width(), &bytes[..length]).into()),
        }
    }

    /// Appends the bytes of an element that has this value.
    pub(crate) fn encode(self, number: &Number, bytes: &mut Vec<u8>) {
        let mut append = |part: &Scalar| {
            let end = bytes.len() + self.part_size();
            part.write_le_bytes(bytes);
            bytes.resize(end, 0);
        };
        match number {
            Number::Real(value) => append(value),
            Number::Complex(parts) => parts.iter().for_each(|&part| append(&part.into())),
        }
    }
}

impl Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Integer { width, signedness: Signedness::Signless } => write!(f, "i{width}"),
            Self::Integer { width, signedness: Signedness::Signed } => write!(f, "si{width}"),
            Self::Integer { width, signedness: Signedness::Unsigned } => write!(f, "ui{width}"),
            Self::Index => f.write_str("index"),
            Self::Float(format) => f.write_str(format.keyword()),
            Self::Complex(format) => write!(f, "complex<{}>", format.keyword()),
        }
    }
}

/// A Rust type that arrays hold as it is: `bool`, the integers of a fixed width, `f32` and `f64`.
pub trait Element: NoUninit + CheckedBitPattern {
    /// The type in MLIR.
    const TYPE: ElementType;

    #[doc(hidden)]
    fn into_buffer(elements: Vec<Self>) -> Buffer;
}

impl Element for bool {
    const TYPE: ElementType = ElementType::Integer { width: 1, signedness: Signedness::Signless };

    fn into_buffer(elements: Vec<Self>) -> Buffer {
        Buffer::from_vec(elements.into_iter().map(u8::from).collect())
    }
}

macro_rules! elements {
    ($($($rust:ty),+ => $element:expr;)*) => {$($(
        impl Element for $rust {
            const TYPE: ElementType = $element;

            fn into_buffer(elements: Vec<Self>) -> Buffer {
                Buffer::from_vec(elements)
            }
        }
    )+)*};
}

elements! {
    i8, i16, i32, i64, i128 => ElementType::Integer { width: Self::BITS, signedness: Signedness::Signless };
    u8, u16, u32, u64, u128 => ElementType::Integer { width: Self::BITS, signedness: Signedness::Unsigned };
    f32 => ElementType::Float(FloatFormat::F32);
    f64 => ElementType::Float(FloatFormat::F64);
}
