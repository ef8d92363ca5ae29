//! Passes that let the body of a solver's time loop be fused as if it stood alone.

mod inline;
mod padding;
mod sizes;

pub use inline::InlineTimeLoops;
pub use padding::AffineFoldPadding;
pub use sizes::ResolveCarriedSizes;
