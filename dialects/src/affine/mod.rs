//! The `affine` dialect: loops, conditions and accesses whose bounds and subscripts are affine.
//!
//! Bounds and subscripts are [`AppliedMap`]s, which a [`Composer`] combines and simplifies.

mod access;
mod applied;
mod basis;
mod compose;
mod conditional;
mod dma;
mod for_loop;
mod interval;
mod models;
mod parallel;
mod range;
mod role;
mod scalar;
mod syntax;

pub use access::{AccessKind, AccessOp, AffineAccess, Load, Prefetch, Store, VectorLoad, VectorStore};
pub use applied::AppliedMap;
pub use basis::{DelinearizeIndex, LinearizeIndex};
pub use compose::Composer;
pub use conditional::If;
pub use dma::{DmaStart, DmaWait};
pub use for_loop::{For, Yield};
pub use interval::Interval;
pub use parallel::Parallel;
pub use range::LoopRange;
pub use role::{is_valid_dim, is_valid_symbol};
pub use scalar::{Apply, Max, Min};
use tessir_ir_core::{Dialect, Registry};

pub(crate) fn register(registry: &mut Registry) {
    let ops = [access::OPS, basis::OPS, conditional::OPS, dma::OPS, for_loop::OPS, parallel::OPS, scalar::OPS];
    registry.add(Dialect::new("affine").with_ops(&ops.concat()).with_constants(crate::arith::materialize_constant));
    models::attach(registry);
}
