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
