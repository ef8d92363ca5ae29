//! Which loop nests of a block can be fused, how, and at what cost.
//!
//! A [`DependenceGraph`] orders the ops of a block and keeps a [`Nest`] for each `affine.for`. To fuse two nests, one,
//! the *source*, moves into the outer loops of the other, the *destination*. A [`Slice`] says which iterations of the
//! source run in each iteration of those loops.
//!
//! ```mlir
//! affine.for %i = 0 to 8 { affine.store %x, %a[%i] : memref<8xf32> }
//! affine.for %j = 0 to 7 { %y = affine.load %a[%j + 1] : memref<8xf32> }
//! ```
//!
//! With the first nest as the source, the slice `i = j + 1` is legal. The slice `i = j` is not, as it would read each
//! element before it is written.
//!
//! Interchange, shifting, reshaping and recomputation are all slices. Heuristics only propose them (`propose`) and rank
//! them (`search`). Correctness rests on one check of every dependence against the fused schedule (`legality`).

mod cost;
mod dot;
mod frontier;
mod graph;
mod legality;
mod nest;
mod placement;
mod policy;
mod propose;
mod queries;
mod refusal;
mod relocate;
mod search;
mod shrinking;
mod slice;
mod vectorization;
mod widen;

pub use graph::{DependenceGraph, Edge, NodeId};
pub use nest::Nest;
pub use placement::Placement;
pub use policy::{Policy, Strategy};
pub use queries::Fusion;
pub use refusal::{Precondition, Refusal};
pub use shrinking::{ShrunkBuffer, Window};
pub use slice::{Coverage, Side, Slice};
