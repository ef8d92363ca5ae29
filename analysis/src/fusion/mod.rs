//! Which loop nests of a block can be fused, how, and at what cost.
//!
//! A [`DependenceGraph`] orders the ops of a block and keeps a [`Nest`] for each `affine.for`. To fuse two nests,
//! one, the *guest*, moves into the outer loops of the other, the *host*. A [`Slice`] says which iterations of the
//! guest run in each iteration of those loops. Interchange, shifting, reshaping and recomputation are all slices, so
//! heuristics only propose them and one check decides whether they are legal.

mod cost;
mod dot;
mod graph;
mod legality;
mod nest;
mod placement;
mod private;
mod propose;
mod refusal;
mod search;
mod slice;
mod vectorization;

pub use graph::{DependenceGraph, NodeId};
pub use nest::Nest;
pub use placement::Placement;
pub use private::{Contraction, Window};
pub use refusal::{Precondition, Refusal};
pub use search::{Fusion, Policy, Strategy};
pub use slice::{Coverage, Side, Slice};
