//! The `math` dialect: functions of numbers, and elementwise of vectors and tensors of them.

mod ops;
mod semantics;

pub use ops::*;
use tessir_ir_core::{Dialect, Registry};

pub(crate) fn register(registry: &mut Registry) {
    let ops = [UNARY_FLOAT_OPS, BINARY_FLOAT_OPS, CLASSIFYING_OPS, UNARY_INTEGER_OPS, OTHER_OPS].concat();
    registry.add(Dialect::new("math").with_ops(&ops).with_constants(crate::arith::materialize_constant));
    crate::interfaces::attach_semantics(registry, semantics::SEMANTICS);
}
