//! Converts between float formats in two steps: decode the bits to an exact [`Magnitude`], then round that to the new
//! format.

use super::format::{Layout, Specials};
use super::{ApFloat, FloatFormat};

/// Which neighbour an inexact result becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rounding {
    /// The nearer one, and in a tie the even one.
    NearestEven,
    /// The nearer one, and in a tie the one further from zero.
    NearestAway,
    /// The smaller one.
    Down,
    /// The larger one.
    Up,
    /// The one nearer to zero.
    TowardZero,
}

impl Rounding {
    /// Whether a magnitude never grows.
    fn truncates(self, negative: bool) -> bool {
        self == Self::TowardZero || self == if negative { Self::Up } else { Self::Down }
    }

    /// The magnitude `significand / 2^shift`, rounded to an integer.
    pub(super) fn shift_right(self, negative: bool, significand: u128, shift: u32) -> u128 {
        let kept = significand.unbounded_shr(shift);
        let lost = significand - kept.unbounded_shl(shift);
        if lost == 0 {
            return kept;
        }
        let half = 1_u128.checked_shl(shift - 1);
        let grows = match self {
            Self::NearestEven => half.is_some_and(|half| lost > half || (lost == half && kept % 2 == 1)),
            Self::NearestAway => half.is_some_and(|half| lost >= half),
            _ => !self.truncates(negative),
        };
        kept + u128::from(grows)
    }
}

/// A float's magnitude, in no format.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Magnitude {
    /// `significand * 2^exponent`.
    Finite {
        significand: u128,
        exponent: i32,
    },
    Infinite,
    /// The payload's first bit is the top bit.
    Nan {
        payload: u128,
    },
}

impl Layout {
    fn fraction_mask(self) -> u128 {
        (1 << self.fraction_bits) - 1
    }

    /// The exponent and fraction fields with every bit set.
    fn all_ones(self) -> u128 {
        (1 << (self.exponent_bits + self.fraction_bits)) - 1
    }

    /// The fields of the largest finite number.
    fn largest(self) -> u128 {
        match self.specials {
            Specials::Ieee => self.all_ones() - self.fraction_mask() - 1,
            Specials::LargestIsNan | Specials::PowersOfTwo => self.all_ones() - 1,
            Specials::NegativeZeroIsNan | Specials::FiniteOnly => self.all_ones(),
        }
    }

    /// The exponent field of the smallest normal number.
    fn first_normal(self) -> i32 {
        i32::from(self.specials != Specials::PowersOfTwo)
    }

    fn decode(self, negative: bool, fields: u128) -> Magnitude {
        let fraction = fields & self.fraction_mask();
        let is_special = fields > self.largest();
        match self.specials {
            Specials::Ieee if is_special && fraction == 0 => Magnitude::Infinite,
            Specials::Ieee if is_special => Magnitude::Nan { payload: fraction << (128 - self.fraction_bits) },
            Specials::NegativeZeroIsNan if negative && fields == 0 => Magnitude::Nan { payload: 0 },
            _ if is_special => Magnitude::Nan { payload: 0 },
            _ => {
                let biased = (fields >> self.fraction_bits) as i32;
                Magnitude::Finite {
                    significand: fraction | u128::from(biased >= self.first_normal()) << self.fraction_bits,
                    exponent: biased.max(self.first_normal()) - self.bias - self.fraction_bits as i32,
                }
            }
        }
    }

    /// The fields of the nearest number, unless that is beyond the largest.
    fn round(self, negative: bool, significand: u128, exponent: i32, rounding: Rounding) -> Option<u128> {
        let Some(top_bit) = significand.checked_ilog2() else { return Some(0) };
        let min_exponent = self.first_normal() - self.bias;
        let binade = (exponent + top_bit as i32).max(min_exponent);
        if binade > 1 << self.exponent_bits {
            return None;
        }
        let shift = binade - self.fraction_bits as i32 - exponent;
        let kept = match u32::try_from(shift) {
            Ok(shift) => rounding.shift_right(negative, significand, shift),
            Err(_) => significand << -shift,
        };
        // The leading one of `kept`, and any carry from rounding, add themselves to the exponent field.
        let fields = (((binade - min_exponent) as u128) << self.fraction_bits) + kept;
        let fields = fields.saturating_sub(u128::from(self.specials == Specials::PowersOfTwo));
        (fields <= self.largest()).then_some(fields)
    }

    /// The sign and fields for a magnitude. A format with no NaN, or no infinity, gives the closest thing it has.
    fn encode(self, negative: bool, magnitude: Magnitude, rounding: Rounding) -> (bool, u128) {
        let fields = match (magnitude, self.specials) {
            (Magnitude::Finite { significand, exponent }, _) => {
                match self.round(negative, significand, exponent, rounding) {
                    Some(0) if self.specials == Specials::NegativeZeroIsNan => return (false, 0),
                    Some(fields) => fields,
                    None if rounding.truncates(negative) => self.largest(),
                    None => return self.encode(negative, Magnitude::Infinite, rounding),
                }
            }
            (Magnitude::Infinite, Specials::Ieee) => self.largest() + 1,
            (Magnitude::Nan { payload }, Specials::Ieee) => {
                let quiet = payload | 1 << 127;
                self.largest() + 1 + (quiet >> (128 - self.fraction_bits))
            }
            (_, Specials::NegativeZeroIsNan) => return (true, 0),
            _ => self.all_ones(),
        };
        (negative && self.specials != Specials::PowersOfTwo, fields)
    }
}

/// `f80` stores the leading one, which the other formats leave out.
const F80_LEADING_ONE: u128 = 1 << 63;

impl ApFloat {
    pub(super) fn sign_bit(self) -> u128 {
        u128::from(self.format().layout().specials != Specials::PowersOfTwo) << (self.format().bit_width() - 1)
    }

    pub(super) fn magnitude(self) -> Magnitude {
        let mut fields = self.to_bits() & !self.sign_bit();
        if self.format() == FloatFormat::F80 {
            fields = (fields >> 64 << 63) | (fields % F80_LEADING_ONE);
        }
        self.format().layout().decode(self.is_negative(), fields)
    }

    pub(super) fn from_magnitude(format: FloatFormat, negative: bool, value: Magnitude, rounding: Rounding) -> Self {
        let (negative, mut fields) = format.layout().encode(negative, value, rounding);
        if format == FloatFormat::F80 {
            let leading = if fields >= F80_LEADING_ONE { F80_LEADING_ONE } else { 0 };
            fields = (fields >> 63 << 64) | leading | (fields % F80_LEADING_ONE);
        }
        Self::from_bits(format, u128::from(negative) << (format.bit_width() - 1) | fields)
    }
}

#[cfg(test)]
mod tests {
    use rustc_apfloat::ieee::{BFloat, Double, Float8E5M2, Half, Quad, Single, X87DoubleExtended};
    use rustc_apfloat::{Float, FloatConvert, Round};

    use super::*;

    fn agrees_with_llvm<T: Float>(format: FloatFormat)
    where
        Quad: FloatConvert<T>,
    {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2_000 {
            let reach = format.layout().bias + 130;
            let exponent = (16_383 + random.i32(-reach..reach)).clamp(0, 32_767) as u128;
            let fraction = random.u128(..1 << 112) & u128::MAX << random.u32(..113);
            let bits = u128::from(random.bool()) << 127 | exponent << 112 | fraction;
            for (ours, theirs) in [
                (Rounding::NearestEven, Round::NearestTiesToEven),
                (Rounding::NearestAway, Round::NearestTiesToAway),
                (Rounding::Down, Round::TowardNegative),
                (Rounding::Up, Round::TowardPositive),
                (Rounding::TowardZero, Round::TowardZero),
            ] {
                let expected: T = Quad::from_bits(bits).convert_r(theirs, &mut false).value;
                let found = ApFloat::from_bits(FloatFormat::F128, bits).convert(format, ours);
                assert_eq!(found.to_bits(), expected.to_bits(), "{bits:#x} to {format:?}, {ours:?}");
            }
        }
    }

    #[test]
    fn rounding_agrees_with_llvm() {
        agrees_with_llvm::<Float8E5M2>(FloatFormat::F8E5M2);
        agrees_with_llvm::<BFloat>(FloatFormat::BF16);
        agrees_with_llvm::<Half>(FloatFormat::F16);
        agrees_with_llvm::<Single>(FloatFormat::F32);
        agrees_with_llvm::<Double>(FloatFormat::F64);
        agrees_with_llvm::<X87DoubleExtended>(FloatFormat::F80);
    }

    #[test]
    fn every_small_number_survives_widening() {
        for &format in FloatFormat::ALL.iter().filter(|format| format.bit_width() <= 8) {
            for number in (0..256).map(|bits| ApFloat::from_bits(format, bits)).filter(|number| !number.is_nan()) {
                assert_eq!(ApFloat::from_f64(format, number.to_f64()), number);
            }
        }
    }
}
