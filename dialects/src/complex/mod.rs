//! The `complex` dialect: arithmetic on complex numbers.
//!
//! What an op computes is stated once, by [`build_parts`], as real arithmetic on the parts of its operands. The
//! lowering puts that into the program and the interpreter runs it, so the two agree bit for bit.

mod fold;
mod formulas;
mod ops;
mod parts;
mod real;

pub use formulas::Division;
pub use ops::*;
pub use parts::{build_parts, is_arithmetic};
use tessir_ir_core::{Attr, Builder, Dialect, Registry, Type, Value};

use crate::arith;

pub(crate) fn register(registry: &mut Registry) {
    let dialect = Dialect::new("complex").with_ops(&[BINARY_OPS, UNARY_OPS, REAL_OPS, TESTS, OTHER_OPS].concat());
    registry.add(dialect.with_attributes(&["number"]).with_constants(materialize_constant));
}

/// Makes a `complex.constant` of the array of two parts, and else what `arith` makes.
pub fn materialize_constant(builder: &mut Builder, value: Attr, ty: Type) -> Option<Value> {
    match value.as_array(builder) {
        Some(&[real, imaginary]) if are_parts_of(builder, &[real, imaginary], ty) => {
            Some(Constant::build(builder, &[real, imaginary], ty).result(builder))
        }
        _ => arith::materialize_constant(builder, value, ty),
    }
}
