//! Integers of any width and floats of any builtin format.

mod float;
mod int;

pub use float::{ApFloat, FloatFormat};
pub use int::ApInt;
