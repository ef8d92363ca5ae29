//! The builtin floating-point formats.

/// How a format spends its encodings on values that are not ordinary numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Specials {
    /// The largest exponent holds the infinities and NaNs.
    Ieee,
    /// No infinity; the largest magnitude is NaN.
    LargestIsNan,
    /// No infinity; the encoding of `-0.0` is NaN.
    NegativeZeroIsNan,
    /// Every encoding is a number.
    FiniteOnly,
    /// Powers of two alone, with no sign and no zero; the largest encoding is NaN.
    PowersOfTwo,
}

/// The fields of a format's encoding.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub(super) exponent_bits: u32,
    /// The bits after the binary point.
    pub(super) fraction_bits: u32,
    pub(super) bias: i32,
    pub(super) specials: Specials,
}

macro_rules! float_formats {
    ($($format:ident $keyword:literal $width:literal $exponent:literal $fraction:literal $bias:literal $specials:ident,)*) => {
        /// A builtin floating-point format.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum FloatFormat {
            $(#[doc = concat!("`", $keyword, "`.")] $format,)*
        }

        impl FloatFormat {
            #[cfg(test)]
            pub(super) const ALL: &[Self] = &[$(Self::$format,)*];

            /// The format whose type is spelled `keyword`.
            pub fn from_keyword(keyword: &str) -> Option<Self> {
                match keyword {
                    $($keyword => Some(Self::$format),)*
                    _ => None,
                }
            }

            /// How the type is spelled.
            pub const fn keyword(self) -> &'static str {
                match self { $(Self::$format => $keyword,)* }
            }

            /// The number of bits in a value.
            #[inline]
            pub const fn bit_width(self) -> u32 {
                match self { $(Self::$format => $width,)* }
            }

            pub(super) const fn layout(self) -> Layout {
                match self {
                    $(Self::$format => Layout {
                        exponent_bits: $exponent,
                        fraction_bits: $fraction,
                        bias: $bias,
                        specials: Specials::$specials,
                    },)*
                }
            }
        }
    };
}

float_formats! {
    // Format, keyword, width, exponent bits, fraction bits, bias, special values.
    F4E2M1FN      "f4E2M1FN"        4  2   1     1 FiniteOnly,
    F6E2M3FN      "f6E2M3FN"        6  2   3     1 FiniteOnly,
    F6E3M2FN      "f6E3M2FN"        6  3   2     3 FiniteOnly,
    F8E3M4        "f8E3M4"          8  3   4     3 Ieee,
    F8E4M3        "f8E4M3"          8  4   3     7 Ieee,
    F8E4M3FN      "f8E4M3FN"        8  4   3     7 LargestIsNan,
    F8E4M3FNUZ    "f8E4M3FNUZ"      8  4   3     8 NegativeZeroIsNan,
    F8E4M3B11FNUZ "f8E4M3B11FNUZ"   8  4   3    11 NegativeZeroIsNan,
    F8E5M2        "f8E5M2"          8  5   2    15 Ieee,
    F8E5M2FNUZ    "f8E5M2FNUZ"      8  5   2    16 NegativeZeroIsNan,
    F8E8M0FNU     "f8E8M0FNU"       8  8   0   127 PowersOfTwo,
    BF16          "bf16"           16  8   7   127 Ieee,
    F16           "f16"            16  5  10    15 Ieee,
    TF32          "tf32"           19  8  10   127 Ieee,
    F32           "f32"            32  8  23   127 Ieee,
    F64           "f64"            64 11  52  1023 Ieee,
    F80           "f80"            80 15  63 16383 Ieee,
    F128          "f128"          128 15 112 16383 Ieee,
}
