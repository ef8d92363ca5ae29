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
use tessir_ir_core::pass::{Declared, PassDef};

pub(crate) const PASSES: &[&PassDef] = &[
    AffineLoopInterchange::DEF,
    AffineLoopInvariantCodeMotion::DEF,
    AffineLoopNormalize::DEF,
    AffineScalarReplacement::DEF,
    AffineSimplifyStructures::DEF,
    FoldMemRefAliasOps::DEF,
    LoopInvariantCodeMotion::DEF,
];
