//! What passes ask of ops. Attach a model to an op with [`Registry::attach`](tessir_ir_core::Registry::attach).

mod evaluate;

pub(crate) use evaluate::{Computed, Semantics, attach_semantics, constant_result, fold_constants};
pub use evaluate::{Evaluate, Kernel, NoNumber};
mod allocation;
mod view;
pub use allocation::{Allocation, AllocationKind, allocation_kind};
pub use view::{IndexMap, ViewLike, view_index_map, view_source};
