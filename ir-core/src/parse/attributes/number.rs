//! Reads numbers. A literal comes before its type, so it is first scanned and then converted.

use dashu_int::ops::BitTest;
use dashu_int::{IBig, UBig};

use crate::parse::{Mark, Parser};
use crate::{ApFloat, ApInt, Attr, AttrKind, FloatFormat, Result, Signedness, Type, TypeKind};

/// A number as it is written.
#[derive(Clone, Copy)]
pub(super) struct Number<'a> {
    /// The text without the sign or `0x`.
    digits: &'a str,
    pub(super) start: Mark,
    pub(super) is_negative: bool,
    pub(super) notation: Notation,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Notation {
    Decimal,
    Hexadecimal,
    Float,
}

impl Number<'_> {
    fn magnitude(self) -> Option<UBig> {
        let radix = match self.notation {
            Notation::Decimal => 10,
            Notation::Hexadecimal => 16,
            Notation::Float => return None,
        };
        u64::from_str_radix(self.digits, radix)
            .map(UBig::from)
            .or_else(|_| UBig::from_str_radix(self.digits, radix))
            .ok()
    }

    /// The integer, if it fits in `width` bits. Unless the type is signed, it may use the top bit.
    pub(super) fn to_int(self, width: u32, signedness: Signedness) -> Option<ApInt> {
        let magnitude = self.magnitude()?;
        let bits = match signedness {
            _ if magnitude.is_zero() => usize::from(self.is_negative && width == 0),
            _ if self.is_negative => (&magnitude - UBig::ONE).bit_len() + 1,
            Signedness::Signed => magnitude.bit_len() + 1,
            _ => magnitude.bit_len(),
        };
        (bits <= width as usize).then(|| match i64::try_from(&magnitude) {
            Ok(small) => ApInt::from_i64(width, if self.is_negative { -small } else { small }),
            Err(_) => ApInt::from_big(width, &if self.is_negative { -magnitude } else { IBig::from(magnitude) }),
        })
    }
}

/// The width of an integer or index type, and how a literal's top bit is read.
pub(super) fn integer_layout(kind: &TypeKind) -> Option<(u32, Signedness)> {
    match *kind {
        TypeKind::Integer { width, signedness } => Some((width, signedness)),
        TypeKind::Index => Some((64, Signedness::Signed)),
        _ => None,
    }
}

impl<'a> Parser<'a> {
    /// Takes a number and its sign. If there is no number, the error says that `wanted` was expected.
    pub(super) fn number_literal(&mut self, wanted: &str) -> Result<Number<'a>> {
        let is_negative = self.eat("-");
        let start = self.mark();
        let digits_from = |first| self.run_length(first, |byte| byte.is_ascii_digit());
        let (notation, prefix, length) = match [self.byte(0), self.byte(1), self.byte(2)] {
            [b'0', b'x', digit] if digit.is_ascii_hexdigit() => {
                (Notation::Hexadecimal, 2, self.run_length(2, |byte| byte.is_ascii_hexdigit()))
            }
            [b'0'..=b'9', ..] => match digits_from(1) {
                whole if self.byte(whole) != b'.' => (Notation::Decimal, 0, whole),
                whole => {
                    let end = digits_from(whole + 1);
                    let length = match [self.byte(end), self.byte(end + 1), self.byte(end + 2)] {
                        [b'e' | b'E', b'0'..=b'9', _] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9'] => digits_from(end + 2),
                        _ => end,
                    };
                    (Notation::Float, 0, length)
                }
            },
            _ => return Err(self.expected(wanted)),
        };
        Ok(Number { digits: &self.take(length)[prefix..], start, is_negative, notation })
    }

    /// As in MLIR, a decimal is rounded to `f64` first, and a hexadecimal integer gives the bits.
    pub(super) fn float_of(&self, number: Number, format: FloatFormat) -> Result<ApFloat> {
        let error = |message| self.error_at(number.start, message);
        match number.notation {
            Notation::Float => {
                let value: f64 = number.digits.parse().map_err(|_| error("expected floating point literal"))?;
                Ok(ApFloat::from_f64(format, if number.is_negative { -value } else { value }))
            }
            Notation::Decimal => Err(error("unexpected decimal integer literal for a floating point value")
                .with_note(self.location_of(number.start), "add a trailing dot to make the literal a float")),
            Notation::Hexadecimal if number.is_negative => {
                Err(error("hexadecimal float literal should not have a leading minus"))
            }
            Notation::Hexadecimal => match u128::from_str_radix(number.digits, 16) {
                Ok(bits) if bits.unbounded_shr(format.bit_width()) == 0 => Ok(ApFloat::from_bits(format, bits)),
                _ => Err(error("hexadecimal float constant out of range for type")),
            },
        }
    }

    pub(super) fn number_attr(&mut self, ty: Option<Type>) -> Result<Attr> {
        let number = self.number_literal("constant integer or floating point value")?;
        let is_float = number.notation == Notation::Float;
        let ty = self.attr_type(ty, if is_float { Type::F64 } else { Type::I64 })?;
        if let Some(format) = ty.float_format(self.cx) {
            return Ok(self.cx.intern_attr(AttrKind::Float { value: self.float_of(number, format)?, ty }));
        }
        let complaint = match integer_layout(ty.kind(self.cx)) {
            _ if is_float => {
                // MLIR reports this after the type, and tests that were written for it expect that line.
                let error = self.error_here("floating point value not valid for specified type");
                return Err(error.with_note(self.location_of(number.start), "the value is here"));
            }
            None => "integer literal not valid for specified type",
            Some((_, Signedness::Unsigned)) if number.is_negative => {
                "negative integer literal not valid for unsigned integer type"
            }
            Some((width, signedness)) => match number.to_int(width, signedness) {
                Some(value) => return Ok(self.cx.intern_attr(AttrKind::Integer { value, ty })),
                None => "integer constant out of range for attribute",
            },
        };
        Err(self.error_at(number.start, complaint))
    }
}
