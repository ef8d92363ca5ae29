//! Passes that reshape the loops of `scf`. None needs a dependence analysis: each keeps the order of the iterations,
//! or works on loops that declare it to be free.

mod counter;
mod forms;
mod peel;
mod simplify;
mod tile;

pub use forms::{ScfForToWhile, ScfForallToFor, ScfForallToParallel, ScfParallelForToNestedFors};
pub use peel::ScfForLoopPeeling;
pub use simplify::{AffineSimplifyMinMax, ScfForLoopCanonicalization};
use tessir_ir_core::pass::{Declared, PassDef};
pub use tile::ScfParallelLoopTiling;

pub(crate) const PASSES: &[&PassDef] = &[
    AffineSimplifyMinMax::DEF,
    ScfForLoopCanonicalization::DEF,
    ScfForLoopPeeling::DEF,
    ScfForToWhile::DEF,
    ScfForallToFor::DEF,
    ScfForallToParallel::DEF,
    ScfParallelForToNestedFors::DEF,
    ScfParallelLoopTiling::DEF,
];
