//! Branches between blocks.

use tessir_ir_core::{Dialect, Registry};

pub(crate) fn register(registry: &mut Registry) {
    registry.add(Dialect::new("cf"));
}
