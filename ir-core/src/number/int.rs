//! Two's-complement integers of any width.

use dashu_int::{IBig, UBig};

/// An integer of a fixed number of bits. Each operation says whether it reads the top bit as a sign.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ApInt {
    width: u32,
    bits: Bits,
}

/// `Word` exactly when the width is at most 64. Bits above the width are zero.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Bits {
    Word(u64),
    Wide(Box<UBig>),
}

impl ApInt {
    /// `value`, sign-extended or wrapped to `width` bits.
    #[inline]
    pub fn from_i64(width: u32, value: i64) -> Self {
        if width > 64 {
            return Self::from_big(width, &value.into());
        }
        Self { width, bits: Bits::Word(value.cast_unsigned() & u64::MAX.unbounded_shr(64 - width)) }
    }

    /// `value`, wrapped to `width` bits.
    pub(crate) fn from_big(width: u32, value: &IBig) -> Self {
        let bits = value & ((UBig::ONE << width as usize) - UBig::ONE);
        match u64::try_from(&bits) {
            Ok(word) if width <= 64 => Self { width, bits: Bits::Word(word) },
            _ => Self { width, bits: Bits::Wide(Box::new(bits)) },
        }
    }

    /// The number of bits.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The value read as signed, if it fits.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        match self.bits {
            Bits::Word(word) => Some(word.unbounded_shl(64 - self.width).cast_signed().unbounded_shr(64 - self.width)),
            Bits::Wide(_) => self.to_signed_big().try_into().ok(),
        }
    }

    /// The value read as unsigned, if it fits.
    #[inline]
    pub fn to_u64(&self) -> Option<u64> {
        match &self.bits {
            Bits::Word(word) => Some(*word),
            Bits::Wide(wide) => (&**wide).try_into().ok(),
        }
    }

    pub(crate) fn to_unsigned_big(&self) -> UBig {
        match &self.bits {
            Bits::Word(word) => (*word).into(),
            Bits::Wide(wide) => (**wide).clone(),
        }
    }

    pub(crate) fn to_signed_big(&self) -> IBig {
        let unsigned = IBig::from(self.to_unsigned_big());
        let modulus = IBig::ONE << self.width as usize;
        if &unsigned << 1 >= modulus { unsigned - modulus } else { unsigned }
    }
}
