//! Passes that let the body of a solver's time loop be fused and vectorised as if it stood alone.
//!
//! Each tensor that the loop carries gets one buffer, so that the analyses can tell all of them apart, and the next
//! values are copied into these at the end of the body. Then the copies go: a loop of plain sweeps is unrolled until it
//! needs none, and in any other they become swaps once its nests are scheduled.

mod carried;
mod destinations;
mod inline;
mod overwrite;
mod padding;
mod pads;
mod pin;
mod rotate;
mod sizes;
mod slices;
mod steps;
mod unroll;

pub use destinations::ReuseCarriedTensors;
pub use inline::InlineTimeLoops;
pub use padding::AffineFoldPadding;
pub use pin::PinCarriedTensors;
pub use rotate::RotateLoopBuffers;
pub use sizes::ResolveCarriedSizes;
pub use unroll::UnrollTimeLoops;
