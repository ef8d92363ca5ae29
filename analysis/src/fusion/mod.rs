//! Which loop nests of a block can be fused, how, and at what cost.
//!
//! A [`DependenceGraph`] orders the ops of a block and keeps a [`Nest`] for each `affine.for`. To fuse two nests,
//! one, the *source*, moves into the outer loops of the other, the *destination*. A [`Slice`] says which iterations of the
//! source run in each iteration of those loops. Interchange, shifting, reshaping and recomputation are all slices, so
//! heuristics only propose them and one check decides whether they are legal.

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
