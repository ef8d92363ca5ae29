//! Floats as decimal text.

use std::fmt::{self, Display};

use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Double, Quad, Single, X87DoubleExtended};

use super::{ApFloat, FloatFormat};

impl ApFloat {
    /// The value of a decimal literal. As in MLIR, the text is rounded to an `f64` first, whatever the format.
    pub fn from_decimal(format: FloatFormat, text: &str) -> Option<Self> {
        Some(Self::from_f64(format, text.parse().ok()?))
    }

    /// Six digits if they identify the number, or else as many as the format has. `None` if neither makes a float
    /// literal that reads back as this number.
    pub(crate) fn to_decimal(self) -> Option<String> {
        if self.is_nan() || self.is_infinite() {
            return None;
        }
        let text = match self.format() {
            FloatFormat::F32 => self.digits(self.soft::<Single>()),
            FloatFormat::F80 => exact_digits(self.soft::<X87DoubleExtended>()),
            FloatFormat::F128 => exact_digits(self.soft::<Quad>()),
            _ => self.digits(Double::from_bits(self.to_f64().to_bits().into())),
        };
        (text.contains('.') && self.is_spelled(&text)).then_some(text)
    }

    fn is_spelled(self, text: &str) -> bool {
        Self::from_decimal(self.format(), text) == Some(self)
    }

    fn digits(self, value: impl Float) -> String {
        let short = six_digits(value);
        if self.is_spelled(&short) { short } else { value.to_string() }
    }
}

/// For the formats that hold more than an `f64`.
fn exact_digits<T: Float>(value: T) -> String {
    let short = six_digits(value);
    let is_exact = short.parse().is_ok_and(|read: T| read.bitwise_eq(value));
    if is_exact { short } else { value.to_string() }
}

/// `1.500000e+00`. To `rustc_apfloat`, a width of zero asks for an exponent.
fn six_digits(value: impl Display) -> String {
    format!("{value:#width$.6}", width = 0)
}

/// The literal that MLIR prints: decimal where that is exact, and else the encoding in hexadecimal.
impl Display for ApFloat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_decimal() {
            Some(text) => f.write_str(&text),
            None => write!(f, "{:#X}", self.to_bits()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_are_spelled_as_mlir_spells_them() {
        for (format, literal, printed) in [
            (FloatFormat::F32, "0.1", "1.000000e-01"),
            (FloatFormat::F32, "-0.0", "-0.000000e+00"),
            (FloatFormat::F32, "1.23456789e-5", "1.23456794E-5"),
            (FloatFormat::F32, "16777216.0", "0x4B800000"),
            (FloatFormat::F64, "0.00123456789", "0.0012345678899999999"),
            (FloatFormat::F16, "0.1", "9.997550e-02"),
            (FloatFormat::TF32, "1.0e400", "0x3FC00"),
            (FloatFormat::F80, "0.1", "0.100000000000000005551"),
            (FloatFormat::F128, "3.0", "3.000000e+00"),
            (FloatFormat::F4E2M1FN, "1.0e30", "6.000000e+00"),
            (FloatFormat::F8E4M3FN, "-1.0e30", "0xFF"),
            (FloatFormat::F8E5M2FNUZ, "-0.0", "0.000000e+00"),
            (FloatFormat::F8E8M0FNU, "0.0", "5.877470e-39"),
            (FloatFormat::F8E8M0FNU, "3.0", "4.000000e+00"),
        ] {
            assert_eq!(ApFloat::from_decimal(format, literal).unwrap().to_string(), printed);
        }
    }

    #[test]
    fn digits_that_a_reader_would_drop_are_kept_in_hexadecimal() {
        let [one, ten] = [1.0, 10.0].map(|value| ApFloat::from_f64(FloatFormat::F128, value));
        assert_eq!((one / ten).to_string(), "0x3FFB999999999999999999999999999A");
    }
}
