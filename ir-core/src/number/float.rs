//! Floating-point numbers of the builtin formats.

macro_rules! float_formats {
    ($($format:ident $keyword:literal $width:literal,)*) => {
        /// A builtin floating-point format.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum FloatFormat {
            $(#[doc = concat!("`", $keyword, "`.")] $format,)*
        }

        impl FloatFormat {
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
            pub const fn bit_width(self) -> u32 {
                match self { $(Self::$format => $width,)* }
            }
        }
    };
}

float_formats! {
    F4E2M1FN "f4E2M1FN" 4,
    F6E2M3FN "f6E2M3FN" 6,
    F6E3M2FN "f6E3M2FN" 6,
    F8E3M4 "f8E3M4" 8,
    F8E4M3 "f8E4M3" 8,
    F8E4M3FN "f8E4M3FN" 8,
    F8E4M3FNUZ "f8E4M3FNUZ" 8,
    F8E4M3B11FNUZ "f8E4M3B11FNUZ" 8,
    F8E5M2 "f8E5M2" 8,
    F8E5M2FNUZ "f8E5M2FNUZ" 8,
    F8E8M0FNU "f8E8M0FNU" 8,
    BF16 "bf16" 16,
    F16 "f16" 16,
    TF32 "tf32" 19,
    F32 "f32" 32,
    F64 "f64" 64,
    F80 "f80" 80,
    F128 "f128" 128,
}

/// A floating-point number, held as its bits. `==` compares those bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ApFloat {
    format: FloatFormat,
    bits: u128,
}

impl ApFloat {
    /// The number whose encoding is the low bits of `bits`.
    pub fn from_bits(format: FloatFormat, bits: u128) -> Self {
        Self { format, bits: bits & (u128::MAX >> (128 - format.bit_width())) }
    }

    /// The number nearest to `value`.
    pub fn from_f64(format: FloatFormat, value: f64) -> Self {
        match format {
            FloatFormat::F32 => Self::from_bits(format, (value as f32).to_bits().into()),
            FloatFormat::F64 => Self::from_bits(format, value.to_bits().into()),
            _ => todo!(),
        }
    }

    /// The number's format.
    pub fn format(self) -> FloatFormat {
        self.format
    }

    /// The number's encoding.
    pub fn to_bits(self) -> u128 {
        self.bits
    }
}
