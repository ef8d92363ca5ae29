//! Two's-complement integers of any width.

use std::cmp::Ordering;

use dashu_int::ops::BitTest;
use dashu_int::{IBig, UBig};

use super::little_endian;

/// An integer of a fixed number of bits. Each operation says whether it reads the top bit as a sign.
///
/// The operands of an operation have one width, and its result wraps to that width.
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

impl From<bool> for ApInt {
    #[inline]
    fn from(value: bool) -> Self {
        Self { width: 1, bits: Bits::Word(value.into()) }
    }
}

impl ApInt {
    /// `value`, sign-extended or wrapped to `width` bits.
    #[inline]
    pub fn from_i64(width: u32, value: i64) -> Self {
        if width > 64 { Self::from_big(width, &value.into()) } else { Self::from_u64(width, value.cast_unsigned()) }
    }

    /// `value`, zero-extended or wrapped to `width` bits.
    #[inline]
    pub fn from_u64(width: u32, value: u64) -> Self {
        if width > 64 {
            return Self::from_big(width, &value.into());
        }
        Self { width, bits: Bits::Word(value & u64::MAX.unbounded_shr(64 - width)) }
    }

    /// The low `width` bits of a little-endian number.
    pub fn from_le_bytes(width: u32, bytes: &[u8]) -> Self {
        if bytes.len() > 8 {
            return Self::from_big(width, &UBig::from_le_bytes(bytes).into());
        }
        Self::from_u64(width, little_endian(bytes) as u64)
    }

    /// `value`, wrapped to `width` bits.
    pub(crate) fn from_big(width: u32, value: &IBig) -> Self {
        let bits = value & ((UBig::ONE << width as usize) - UBig::ONE);
        match u64::try_from(&bits) {
            Ok(word) if width <= 64 => Self { width, bits: Bits::Word(word) },
            _ => Self { width, bits: Bits::Wide(Box::new(bits)) },
        }
    }

    /// The smallest signed value of `width` bits.
    pub fn signed_min(width: u32) -> Self {
        Self::from_u64(width, 1).shift_left(width.saturating_sub(1))
    }

    /// The number of bits.
    #[inline]
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The value read as signed, if it fits.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        match self.bits {
            Bits::Word(word) => Some(self.sign_extend(word)),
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

    /// The value in decimal, read as signed.
    pub fn to_signed_string(&self) -> String {
        self.to_signed_big().to_string()
    }

    /// The value in decimal, read as unsigned.
    pub fn to_unsigned_string(&self) -> String {
        self.to_unsigned_big().to_string()
    }

    /// Appends the fewest whole bytes that hold the width, least significant first; one byte for no bits.
    pub fn write_le_bytes(&self, out: &mut Vec<u8>) {
        let end = out.len() + self.width.div_ceil(8).max(1) as usize;
        match &self.bits {
            Bits::Word(word) => out.extend(word.to_le_bytes()),
            Bits::Wide(wide) => out.extend(wide.to_le_bytes()),
        }
        out.resize(end, 0);
    }

    #[inline]
    fn sign_extend(&self, word: u64) -> i64 {
        word.unbounded_shl(64 - self.width).cast_signed().unbounded_shr(64 - self.width)
    }

    pub(crate) fn to_unsigned_big(&self) -> UBig {
        match &self.bits {
            Bits::Word(word) => (*word).into(),
            Bits::Wide(wide) => (**wide).clone(),
        }
    }

    pub(crate) fn to_signed_big(&self) -> IBig {
        let unsigned = IBig::from(self.to_unsigned_big());
        if self.is_negative() { unsigned - (IBig::ONE << self.width as usize) } else { unsigned }
    }

    /// Whether no bit is set.
    #[inline]
    pub fn is_zero(&self) -> bool {
        self.to_u64() == Some(0)
    }

    /// Whether the top bit is set.
    #[inline]
    pub fn is_negative(&self) -> bool {
        match &self.bits {
            Bits::Word(word) => self.sign_extend(*word) < 0,
            Bits::Wide(wide) => wide.bit(self.width as usize - 1),
        }
    }

    /// The value sign-extended or truncated to `width` bits.
    #[inline]
    pub fn resize_signed(&self, width: u32) -> Self {
        self.to_i64().map_or_else(|| Self::from_big(width, &self.to_signed_big()), |word| Self::from_i64(width, word))
    }

    /// The value zero-extended or truncated to `width` bits.
    #[inline]
    pub fn resize_unsigned(&self, width: u32) -> Self {
        match self.to_u64() {
            Some(word) => Self::from_u64(width, word),
            None => Self::from_big(width, &self.to_unsigned_big().into()),
        }
    }

    /// The order of the two, read as signed.
    #[inline]
    pub fn compare_signed(&self, other: &Self) -> Ordering {
        other.is_negative().cmp(&self.is_negative()).then_with(|| self.compare_unsigned(other))
    }

    /// The order of the two, read as unsigned.
    #[inline]
    pub fn compare_unsigned(&self, other: &Self) -> Ordering {
        match (&self.bits, &other.bits) {
            (Bits::Word(a), Bits::Word(b)) => a.cmp(b),
            _ => self.to_unsigned_big().cmp(&other.to_unsigned_big()),
        }
    }

    #[inline]
    fn signed_with(&self, other: &Self, word: impl Fn(i64, i64) -> i64, wide: fn(IBig, IBig) -> IBig) -> Self {
        match (&self.bits, &other.bits) {
            (Bits::Word(a), Bits::Word(b)) => {
                Self::from_i64(self.width, word(self.sign_extend(*a), other.sign_extend(*b)))
            }
            _ => Self::from_big(self.width, &wide(self.to_signed_big(), other.to_signed_big())),
        }
    }

    #[inline]
    fn unsigned_with(&self, other: &Self, word: impl Fn(u64, u64) -> u64, wide: fn(IBig, IBig) -> IBig) -> Self {
        match (&self.bits, &other.bits) {
            (Bits::Word(a), Bits::Word(b)) => Self::from_u64(self.width, word(*a, *b)),
            _ => Self::from_big(self.width, &wide(self.to_unsigned_big().into(), other.to_unsigned_big().into())),
        }
    }

    /// The signed quotient, rounded toward zero, unless the divisor is zero or the quotient overflows.
    #[inline]
    pub fn div_signed(&self, divisor: &Self) -> Option<Self> {
        let overflows = divisor.to_i64() == Some(-1) && *self == Self::signed_min(self.width);
        (!divisor.is_zero() && !overflows).then(|| self.signed_with(divisor, i64::wrapping_div, |a, b| a / b))
    }

    /// The signed remainder, which has the sign of `self`, unless the divisor is zero.
    #[inline]
    pub fn rem_signed(&self, divisor: &Self) -> Option<Self> {
        (!divisor.is_zero()).then(|| self.signed_with(divisor, i64::wrapping_rem, |a, b| a % b))
    }

    /// The unsigned quotient, unless the divisor is zero.
    #[inline]
    pub fn div_unsigned(&self, divisor: &Self) -> Option<Self> {
        (!divisor.is_zero()).then(|| self.unsigned_with(divisor, u64::wrapping_div, |a, b| a / b))
    }

    /// The unsigned remainder, unless the divisor is zero.
    #[inline]
    pub fn rem_unsigned(&self, divisor: &Self) -> Option<Self> {
        (!divisor.is_zero()).then(|| self.unsigned_with(divisor, u64::wrapping_rem, |a, b| a % b))
    }

    /// The bits moved up, with zeros shifted in.
    #[inline]
    pub fn shift_left(&self, amount: u32) -> Self {
        match &self.bits {
            Bits::Word(word) => Self::from_u64(self.width, word.unbounded_shl(amount)),
            Bits::Wide(wide) => Self::from_big(self.width, &(&**wide << amount.min(self.width) as usize).into()),
        }
    }

    /// The bits moved down, with zeros shifted in.
    #[inline]
    pub fn shift_right_unsigned(&self, amount: u32) -> Self {
        match &self.bits {
            Bits::Word(word) => Self::from_u64(self.width, word.unbounded_shr(amount)),
            Bits::Wide(wide) => Self::from_big(self.width, &(&**wide >> amount as usize).into()),
        }
    }

    /// The bits moved down, with copies of the top bit shifted in.
    #[inline]
    pub fn shift_right_signed(&self, amount: u32) -> Self {
        if self.is_negative() { !&(!self).shift_right_unsigned(amount) } else { self.shift_right_unsigned(amount) }
    }

    /// The number of clear bits above the highest set one.
    pub fn leading_zeros(&self) -> u32 {
        self.width - self.to_unsigned_big().bit_len() as u32
    }

    /// The number of clear bits below the lowest set one.
    pub fn trailing_zeros(&self) -> u32 {
        self.to_unsigned_big().trailing_zeros().map_or(self.width, |zeros| zeros as u32)
    }

    /// The number of set bits.
    pub fn count_ones(&self) -> u32 {
        self.to_unsigned_big().count_ones() as u32
    }
}

macro_rules! wrapping_operators {
    ($($trait:ident $method:ident $word:expr,)*) => {$(
        impl std::ops::$trait for &ApInt {
            type Output = ApInt;

            #[inline]
            fn $method(self, other: Self) -> ApInt {
                self.unsigned_with(other, $word, std::ops::$trait::$method)
            }
        }
    )*};
}

wrapping_operators! {
    Add add u64::wrapping_add,
    Sub sub u64::wrapping_sub,
    Mul mul u64::wrapping_mul,
    BitAnd bitand u64::bitand,
    BitOr bitor u64::bitor,
    BitXor bitxor u64::bitxor,
}

impl std::ops::Neg for &ApInt {
    type Output = ApInt;

    #[inline]
    fn neg(self) -> ApInt {
        &ApInt::from_u64(self.width, 0) - self
    }
}

impl std::ops::Not for &ApInt {
    type Output = ApInt;

    #[inline]
    fn not(self) -> ApInt {
        &ApInt::from_i64(self.width, -1) ^ self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks a width against the primitive types of that width.
    macro_rules! agrees_with {
        ($signed:ty, $unsigned:ty) => {
            let mut random = fastrand::Rng::with_seed(3);
            let of = |value: $signed| ApInt::from_le_bytes(<$signed>::BITS, &value.to_le_bytes());
            let of_unsigned = |value: $unsigned| of(value.cast_signed());
            for _ in 0..2_000 {
                let [a, b] = [(); 2].map(|()| match random.u8(..8) {
                    0 => <$signed>::MIN,
                    _ => random.i128(..) as $signed >> random.u32(..<$signed>::BITS),
                });
                let x = &of(a);
                let y = &of(b);
                let ua = a.cast_unsigned();
                let ub = b.cast_unsigned();
                assert_eq!([x + y, x - y, x * y], [a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b)].map(of));
                assert_eq!([x & y, x | y, !x, -x], [a & b, a | b, !a, a.wrapping_neg()].map(of));
                assert_eq!(x.div_signed(y), a.checked_div(b).map(of));
                assert_eq!(x.rem_signed(y), (b != 0).then(|| of(a.wrapping_rem(b))));
                assert_eq!(x.div_unsigned(y), ua.checked_div(ub).map(of_unsigned));
                assert_eq!((x.compare_signed(y), x.compare_unsigned(y)), (a.cmp(&b), ua.cmp(&ub)));
                assert_eq!((x.shift_left(5), x.shift_right_signed(5)), (of(a << 5), of(a >> 5)));
                assert_eq!((x.leading_zeros(), x.trailing_zeros()), (a.leading_zeros(), a.trailing_zeros()));
                assert_eq!(x.resize_signed(200).to_signed_string(), a.to_string());
            }
        };
    }

    #[test]
    fn arithmetic_agrees_with_the_primitive_types() {
        agrees_with!(i8, u8);
        agrees_with!(i64, u64);
        agrees_with!(i128, u128);
    }
}
