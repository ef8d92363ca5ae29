//! Branches between the blocks of a region.

mod bufferize;
mod models;
mod ops;
mod syntax;
mod verify;

pub use ops::{Assert, Br, CondBr, Switch};
use tessir_ir_core::{Dialect, Registry};

pub(crate) fn register(registry: &mut Registry) {
    registry.add(Dialect::new("cf").with_ops(ops::OPS));
    models::attach(registry);
    bufferize::attach(registry);
}
