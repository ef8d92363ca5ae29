//! Narrows the core to the types that fit a register, for a back end that legalises nothing itself.
//!
//! What is left:
//!
//! - `i8`, `i16`, `i32`, `i64`, `index`, and `i128` without division, extrema or conversions to and from floats.
//! - `i1` in constants, bitwise ops, comparisons' results, selects, branches and casts to and from those integers.
//! - `vector<4xf32>`, `vector<2xf64>`, `vector<4xi32>` and the mask `vector<4xi1>`, in the elementwise ops that SSE and
//!   NEON share, loads, stores, broadcasts, shuffles, and inserts and extracts at fixed positions.

mod integers;
mod lanes;
mod memory;
mod vectors;

use tessir_ir_core::{Ir, Op, Result};

use super::convert::convert_module;

/// Splits vectors and promotes integers in a module that holds only the core.
///
/// # Errors
/// At an integer of more than 128 bits.
#[doc(hidden)]
pub fn legalize(ir: &mut Ir, module: Op) -> Result {
    convert_module(ir, module, &lanes::register_types, &mut vectors::Splitting)?;
    integers::refuse_wide(ir, module)?;
    convert_module(ir, module, &integers::promoted_type, &mut integers::Promotion)
}
