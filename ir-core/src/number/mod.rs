//! Integers of any width, floats of any builtin format, and constant arrays of them.

mod decimal;
mod elements;
mod encoding;
mod float;
mod format;
mod int;
mod scalar;

pub use elements::Elements;
pub use encoding::Rounding;
pub use float::ApFloat;
pub use format::FloatFormat;
pub use int::ApInt;
pub use scalar::Scalar;
