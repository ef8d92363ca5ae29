//! Structured control flow.

mod build;
mod canonicalize;
mod models;
mod ops;
mod syntax;
mod verify;

pub(crate) use build::for_each_point;
pub use ops::{
    Condition, ExecuteRegion, For, Forall, If, InParallel, IndexSwitch, Parallel, Reduce, ReduceReturn, While, Yield,
};
use tessir_ir_core::{Dialect, Registry};

pub(crate) fn register(registry: &mut Registry) {
    registry.add(Dialect::new("scf").with_ops(ops::OPS));
    models::attach(registry);
}
