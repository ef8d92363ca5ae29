//! Floating-point numbers of the builtin formats, and their arithmetic.

use std::cmp::Ordering;

use dashu_int::ops::{BitTest, UnsignedAbs};
use dashu_int::{IBig, UBig};
use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Quad, X87DoubleExtended};

use super::encoding::Magnitude;
use super::format::Specials;
use super::{ApInt, FloatFormat, Rounding};

/// A floating-point number, held as its bits. `==` compares those bits.
///
/// Arithmetic takes operands of one format and rounds to nearest, ties to even.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ApFloat {
    format: FloatFormat,
    /// Two words rather than a `u128`, whose alignment would make every attribute larger.
    low: u64,
    high: u64,
}

impl From<f32> for ApFloat {
    #[inline]
    fn from(value: f32) -> Self {
        Self { format: FloatFormat::F32, low: value.to_bits().into(), high: 0 }
    }
}

impl From<f64> for ApFloat {
    #[inline]
    fn from(value: f64) -> Self {
        Self { format: FloatFormat::F64, low: value.to_bits(), high: 0 }
    }
}

impl ApFloat {
    /// The number whose encoding is the low bits of `bits`.
    #[inline]
    pub fn from_bits(format: FloatFormat, bits: u128) -> Self {
        let bits = bits & (u128::MAX >> (128 - format.bit_width()));
        Self { format, low: bits as u64, high: (bits >> 64) as u64 }
    }

    /// The number nearest to `value`.
    #[inline]
    pub fn from_f64(format: FloatFormat, value: f64) -> Self {
        match format {
            FloatFormat::F32 => (value as f32).into(),
            _ => Self::from(value).convert(format, Rounding::NearestEven),
        }
    }

    /// The number nearest to `value`, read as signed.
    pub fn from_signed(format: FloatFormat, value: &ApInt) -> Self {
        Self::from_integer(format, value.is_negative(), &value.to_signed_big().unsigned_abs())
    }

    /// The number nearest to `value`, read as unsigned.
    pub fn from_unsigned(format: FloatFormat, value: &ApInt) -> Self {
        Self::from_integer(format, false, &value.to_unsigned_big())
    }

    fn from_integer(format: FloatFormat, negative: bool, value: &UBig) -> Self {
        // Bits far below any format's precision matter only as to whether one is set.
        let dropped = value.bit_len().saturating_sub(128);
        let is_inexact = value.trailing_zeros().is_some_and(|zeros| zeros < dropped);
        let significand = u128::try_from(value >> dropped).unwrap_or(u128::MAX) | u128::from(is_inexact);
        let magnitude = Magnitude::Finite { significand, exponent: dropped as i32 };
        Self::from_magnitude(format, negative, magnitude, Rounding::NearestEven)
    }

    /// The number's format.
    #[inline]
    pub fn format(self) -> FloatFormat {
        self.format
    }

    /// The number's encoding.
    #[inline]
    pub fn to_bits(self) -> u128 {
        u128::from(self.high) << 64 | u128::from(self.low)
    }

    /// The nearest `f64`, which is exact but for `f80` and `f128`.
    #[inline]
    pub fn to_f64(self) -> f64 {
        match self.format {
            FloatFormat::F32 => f32::from_bits(self.low as u32).into(),
            _ => f64::from_bits(self.convert(FloatFormat::F64, Rounding::NearestEven).low),
        }
    }

    /// The number in another format.
    #[inline]
    pub fn convert(self, format: FloatFormat, rounding: Rounding) -> Self {
        if format == self.format {
            return self;
        }
        Self::from_magnitude(format, self.is_negative(), self.magnitude(), rounding)
    }

    /// The whole part as a signed integer, if it fits in `width` bits.
    pub fn to_signed(self, width: u32) -> Option<ApInt> {
        let whole = self.whole_part()?;
        let wrapped = ApInt::from_big(width, &whole);
        (wrapped.to_signed_big() == whole).then_some(wrapped)
    }

    /// The whole part as an unsigned integer, if it fits in `width` bits.
    pub fn to_unsigned(self, width: u32) -> Option<ApInt> {
        let whole = self.whole_part()?;
        let wrapped = ApInt::from_big(width, &whole);
        (IBig::from(wrapped.to_unsigned_big()) == whole).then_some(wrapped)
    }

    fn whole_part(self) -> Option<IBig> {
        let Magnitude::Finite { significand, exponent } = self.magnitude() else { return None };
        let significand = IBig::from(significand);
        let shift = exponent.unsigned_abs() as usize;
        let whole = if exponent < 0 { significand >> shift } else { significand << shift };
        Some(if self.is_negative() { -whole } else { whole })
    }

    /// The neighbouring whole number that `rounding` chooses.
    pub fn round(self, rounding: Rounding) -> Self {
        match self.magnitude() {
            Magnitude::Finite { significand, exponent } if exponent < 0 => {
                let significand = rounding.shift_right(self.is_negative(), significand, exponent.unsigned_abs());
                let whole = Magnitude::Finite { significand, exponent: 0 };
                Self::from_magnitude(self.format, self.is_negative(), whole, rounding)
            }
            _ => self,
        }
    }

    /// Whether the sign bit is set, as it is in `-0.0`.
    pub fn is_negative(self) -> bool {
        self.to_bits() & self.sign_bit() != 0
    }

    /// Whether this is a zero of either sign.
    pub fn is_zero(self) -> bool {
        matches!(self.magnitude(), Magnitude::Finite { significand: 0, .. })
    }

    /// Whether this is a NaN.
    #[inline]
    pub fn is_nan(self) -> bool {
        match self.format {
            FloatFormat::F32 | FloatFormat::F64 => self.to_f64().is_nan(),
            _ => matches!(self.magnitude(), Magnitude::Nan { .. }),
        }
    }

    /// Whether this is an infinity of either sign.
    pub fn is_infinite(self) -> bool {
        self.magnitude() == Magnitude::Infinite
    }

    /// Whether this is a number that has the format's full precision: no zero, subnormal, infinity or NaN.
    pub fn is_normal(self) -> bool {
        let leading_one = 1 << self.format.layout().fraction_bits;
        matches!(self.magnitude(), Magnitude::Finite { significand, .. } if significand >= leading_one)
    }

    /// The number with the sign of `source`.
    pub fn copy_sign(self, source: Self) -> Self {
        if self.is_negative() == source.is_negative() { self } else { -self }
    }

    /// The numeric order, in which the zeros are equal and a NaN has no place.
    #[inline]
    pub fn compare(self, other: Self) -> Option<Ordering> {
        match self.format {
            FloatFormat::F80 => self.soft::<X87DoubleExtended>().partial_cmp(&other.soft()),
            FloatFormat::F128 => self.soft::<Quad>().partial_cmp(&other.soft()),
            _ => self.to_f64().partial_cmp(&other.to_f64()),
        }
    }

    /// `self * factor + addend`, with the product not rounded.
    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        let [a, b, c] = [self, factor, addend].map(Self::to_f64);
        match self.format {
            FloatFormat::F32 => self.with_native((a as f32).mul_add(b as f32, c as f32).into()),
            FloatFormat::F80 => {
                self.with_soft(X87DoubleExtended::mul_add(self.soft(), factor.soft(), addend.soft()).value)
            }
            FloatFormat::F128 => self.with_soft(Quad::mul_add(self.soft(), factor.soft(), addend.soft()).value),
            FloatFormat::F64 => self.with_native(a.mul_add(b, c)),
            // The product of two narrow numbers is exact in an `f64`.
            _ => self.with_native(sum_rounded_to_odd(a * b, c)),
        }
    }

    pub(super) fn soft<T: Float>(self) -> T {
        T::from_bits(self.to_bits())
    }

    fn with_soft(self, result: impl Float) -> Self {
        Self::from_bits(self.format, result.to_bits())
    }

    /// Processors differ in the NaN that they produce, so every NaN becomes the same one.
    #[inline]
    fn with_native(self, result: f64) -> Self {
        const QUIET_NAN: f64 = f64::from_bits(0x7FF8 << 48);
        Self::from_f64(self.format, if result.is_nan() { QUIET_NAN } else { result })
    }
}

/// `a + b` if that is exact, and else the neighbour whose last bit is set.
///
/// Rounding this to a narrower format gives what rounding the exact sum would. A sum that is rounded to nearest can
/// land on a tie of the narrower format, and then be rounded the wrong way.
fn sum_rounded_to_odd(a: f64, b: f64) -> f64 {
    // Knuth's two-sum.
    let sum = a + b;
    let from_b = sum - a;
    let error = (a - (sum - from_b)) + (b - from_b);
    if !sum.is_finite() || error == 0.0 || sum.to_bits() % 2 == 1 {
        sum
    } else if error > 0.0 {
        sum.next_up()
    } else {
        sum.next_down()
    }
}

/// An `f64` has more than twice the digits of each narrower format, so rounding through it rounds correctly.
macro_rules! arithmetic {
    ($($trait:ident $method:ident $operator:tt,)*) => {$(
        impl std::ops::$trait for ApFloat {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                #[cold]
                fn wide(a: ApFloat, b: ApFloat) -> ApFloat {
                    match a.format {
                        FloatFormat::F80 => a.with_soft((a.soft::<X87DoubleExtended>() $operator b.soft()).value),
                        _ => a.with_soft((a.soft::<Quad>() $operator b.soft()).value),
                    }
                }
                match self.format {
                    FloatFormat::F80 | FloatFormat::F128 => wide(self, other),
                    _ => self.with_native(self.to_f64() $operator other.to_f64()),
                }
            }
        }
    )*};
}

arithmetic! {
    Add add +,
    Sub sub -,
    Mul mul *,
    Div div /,
    Rem rem %,
}

impl std::ops::Neg for ApFloat {
    type Output = Self;

    fn neg(self) -> Self {
        let has_one_sign =
            self.format.layout().specials == Specials::NegativeZeroIsNan && self.to_bits() & !self.sign_bit() == 0;
        if has_one_sign { self } else { Self::from_bits(self.format, self.to_bits() ^ self.sign_bit()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fused_multiply_add_rounds_once() {
        let number = |value| ApFloat::from_f64(FloatFormat::BF16, value);
        // 7 * 37 = 259 lies halfway between 258 and 260, so the smallest addend decides.
        for (addend, expected) in [(-1e-30, 258.0), (0.0, 260.0), (1e-30, 260.0)] {
            assert_eq!(number(7.0).mul_add(number(37.0), number(addend)), number(expected));
        }
    }

    #[test]
    fn single_precision_agrees_with_the_processor() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..5_000 {
            let [a, b] = [(); 2].map(|()| f32::from_bits(random.u32(0x3000_0000..0x5000_0000) | random.u32(..2) << 31));
            let x = ApFloat::from(a);
            let y = ApFloat::from(b);
            assert_eq!([x + y, x - y, x * y, x / y, x % y], [a + b, a - b, a * b, a / b, a % b].map(ApFloat::from));
            let rounded = [Rounding::Down, Rounding::NearestAway, Rounding::NearestEven].map(|mode| x.round(mode));
            assert_eq!(rounded, [a.floor(), a.round(), a.round_ties_even()].map(ApFloat::from));
            assert_eq!(x.to_signed(16).and_then(|whole| whole.to_i64()), i16::try_from(a as i64).ok().map(i64::from));
            let whole = random.i64(..) >> random.u32(..64);
            assert_eq!(ApFloat::from_signed(FloatFormat::F32, &ApInt::from_i64(64, whole)), (whole as f32).into());
        }
    }
}
