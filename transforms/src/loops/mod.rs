//! Passes that tidy loops and the accesses in them.

mod fold_views;
mod footprint;
mod hoist;
mod interchange;
mod normalize;
mod scalars;
mod simplify;
mod views;

pub use fold_views::FoldMemRefAliasOps;
pub use hoist::{AffineLoopInvariantCodeMotion, LoopInvariantCodeMotion};
pub use interchange::AffineLoopInterchange;
pub use normalize::AffineLoopNormalize;
pub use scalars::AffineScalarReplacement;
pub(crate) use scalars::can_replace_load;
pub use simplify::AffineSimplifyStructures;
