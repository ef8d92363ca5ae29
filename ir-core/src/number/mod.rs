//! Integers of any width, floats of any builtin format, and constant arrays of them.

mod decimal;
mod elements;
mod encoding;
mod float;
mod format;
mod int;
mod scalar;
mod sparse;

pub use elements::Elements;
pub use encoding::Rounding;
pub use float::ApFloat;
pub use format::FloatFormat;
pub use int::ApInt;
pub use scalar::Scalar;
pub(crate) use sparse::{list_text, sparse_fault};

/// The low 128 bits of a little-endian number.
#[inline]
pub(crate) fn little_endian(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u128::from(byte))
}
