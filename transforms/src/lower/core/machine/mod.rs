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

use tessir_dialects::func::Func;
use tessir_ir_core::{Attr, Ir, Op, Result, Type};

use super::convert::convert_module;
use super::symbols::check_external_functions;

/// Splits vectors and promotes integers in a module that holds only the core.
///
/// # Errors
/// At an integer of more than 128 bits, and at the use of a C function whose arguments would not arrive.
#[doc(hidden)]
pub fn legalize(ir: &mut Ir, module: Op) -> Result {
    check_external_functions(ir, module, |function| unmet_convention(ir, function))?;
    convert_module(ir, module, &lanes::register_types, &mut vectors::Splitting)?;
    integers::refuse_wide(ir, module)?;
    convert_module(ir, module, &integers::promoted_type, &mut integers::Promotion)
}

/// Why a call in registers of these types would not follow the convention of the C function `function`.
fn unmet_convention(ir: &Ir, function: Func) -> Option<&'static str> {
    if function.attr(ir, "func.varargs") == Some(Attr::TRUE) {
        return Some("is variadic");
    }
    let is_split = |&ty: &Type| {
        let is_mask = ty.element_or_self(ir) == Type::I1;
        lanes::register_types(ir, ty).is_some_and(|registers| is_mask || registers != [ty])
    };
    let mut types = function.argument_types(ir).iter().chain(function.result_types(ir));
    types.any(is_split).then_some("takes or returns a vector other than 128 bits of f32, f64 or i32")
}
