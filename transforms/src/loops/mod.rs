//! Passes over loops and the accesses in them, and in [`rewrite`] their transformations as a library.

mod fold_views;
mod footprint;
mod hoist;
mod interchange;
mod normalize;
mod parallelize;
mod raise;
pub mod rewrite;
mod scalars;
mod scheduler;
mod simplify;
mod storage_pass;
mod super_vectorize;
mod tile;
mod time_loops;
mod unroll;
mod views;

pub use fold_views::{AffineFoldMemRefAliasOps, FoldMemRefAliasOps};
pub use hoist::{AffineLoopInvariantCodeMotion, LoopInvariantCodeMotion};
pub use interchange::AffineLoopInterchange;
pub use normalize::AffineLoopNormalize;
pub use parallelize::AffineParallelize;
pub use raise::AffineRaiseProducts;
pub use scalars::AffineScalarReplacement;
pub(crate) use scalars::can_replace_load;
pub use scheduler::AffineLoopSchedule;
pub use simplify::AffineSimplifyStructures;
pub(crate) use storage_pass::storage_pass;
pub use super_vectorize::AffineSuperVectorize;
use tessir_ir_core::pass::{Declared, PassDef};
pub use tile::AffineLoopTile;
pub use time_loops::{
    AffineFoldPadding, InlineTimeLoops, PinCarriedTensors, ResolveCarriedSizes, ReuseCarriedTensors, RotateLoopBuffers,
    UnrollTimeLoops,
};
pub use unroll::{AffineLoopUnroll, AffineLoopUnrollAndJam};

pub(crate) const PASSES: &[&PassDef] = &[
    AffineFoldMemRefAliasOps::DEF,
    AffineFoldPadding::DEF,
    AffineLoopInterchange::DEF,
    AffineLoopInvariantCodeMotion::DEF,
    AffineLoopNormalize::DEF,
    AffineLoopSchedule::DEF,
    AffineLoopTile::DEF,
    AffineLoopUnroll::DEF,
    AffineLoopUnrollAndJam::DEF,
    AffineParallelize::DEF,
    AffineRaiseProducts::DEF,
    AffineScalarReplacement::DEF,
    AffineSimplifyStructures::DEF,
    AffineSuperVectorize::DEF,
    FoldMemRefAliasOps::DEF,
    InlineTimeLoops::DEF,
    LoopInvariantCodeMotion::DEF,
    PinCarriedTensors::DEF,
    ResolveCarriedSizes::DEF,
    ReuseCarriedTensors::DEF,
    RotateLoopBuffers::DEF,
    UnrollTimeLoops::DEF,
];
