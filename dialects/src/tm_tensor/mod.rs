//! torch-mlir's `tm_tensor` dialect: what its exports cannot say in linalg.
//!
//! Attention decomposes on tensors. The other ops become loops when they are bufferized.

mod attention;
mod loops;
mod ops;
mod requirements;
mod sort;
mod verify;

pub use ops::*;
use tessir_ir_core::{Dialect, Registry};

use crate::arith::materialize_constant;
use crate::interfaces::attach_decomposition;

pub(crate) fn register(registry: &mut Registry) {
    registry.add(Dialect::new("tm_tensor").with_ops(OPS).with_constants(materialize_constant));
    attach_decomposition(registry, Attention::DEF, &attention::Model);
    attach_decomposition(registry, Scan::DEF, &loops::ScanModel);
    attach_decomposition(registry, Scatter::DEF, &loops::ScatterModel);
    attach_decomposition(registry, Sort::DEF, &sort::SortModel);
    attach_decomposition(registry, TopK::DEF, &sort::TopKModel);
    requirements::attach(registry);
}
