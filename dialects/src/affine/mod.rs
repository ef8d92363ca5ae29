//! Loops, conditions and accesses whose bounds and subscripts are affine.

use tessir_ir_core::{Dialect, Registry};

pub(crate) fn register(registry: &mut Registry) {
    registry.add(Dialect::new("affine"));
}
