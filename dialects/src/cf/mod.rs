//! Branches between the blocks of a region.

mod canonicalize;
mod models;
mod ops;
mod splice;
mod syntax;
mod verify;

pub use ops::{Assert, Br, CondBr, Switch};
pub use splice::replace_with_region;
use tessir_ir_core::{Dialect, Registry};

pub(crate) fn register(registry: &mut Registry) {
    registry.add(Dialect::new("cf").with_ops(ops::OPS));
    models::attach(registry);
}
