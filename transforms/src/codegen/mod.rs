//! Code generation for linalg ops: fused, tiled and vectorised kernels.
//!
//! What is computed stands apart from its schedule. The ops of a block become a graph of loop nests, each step below
//! rewrites that graph, and only the last writes IR. [`Kernels`] runs the steps, for the passes and for other callers.
//!
//! | step | module |
//! | --- | --- |
//! | ops become nests, and dynamic sizes are equated | `lift` |
//! | elementwise ops go into their consumers, and consumers into reductions as epilogues | `fuse` |
//! | stages that read only constants become constants | `precompute` |
//! | batch norms go into the weights, under `fast-math` | `scales` |
//! | 3 x 3 convolutions become batches of products, under `fast-math` | `winograd` |
//! | products of narrow integers take two steps at a time | `pairs` |
//! | each nest gets a vector loop and a register tile, and each buffer a layout; operands are packed | `plan` |
//! | nests that share parallel loops form groups | `group` |
//! | each group is tiled for the caches and the threads | `tile` |
//! | each group becomes loops over vectors | `emit` |
//!
//! Without `fast-math`, each element of a result goes through the operations that the input gives it, in their order.

mod approximate;
mod booleans;
mod describe;
mod emit;
mod fuse;
mod graph;
mod group;
mod kernels;
mod lift;
mod outline;
mod pairs;
mod passes;
mod plan;
mod precompute;
mod relax;
mod scales;
mod tile;
mod timing;
mod tuning;
pub mod widen;
mod winograd;

pub use kernels::{Kernels, Reduction, RegisterTile};
pub use lift::Refusal;
pub use outline::OutlineKernels;
pub use passes::{LinalgComputeInParts, LinalgGenerateKernels, LinalgPackConstants, LinalgTileRegisters};
pub use relax::RelaxFloatMath;
use tessir_ir_core::pass::{Declared, PassDef};
pub use tuning::Tuning;

pub(crate) const PASSES: &[&PassDef] = &[
    LinalgComputeInParts::DEF,
    LinalgGenerateKernels::DEF,
    LinalgPackConstants::DEF,
    LinalgTileRegisters::DEF,
    OutlineKernels::DEF,
    RelaxFloatMath::DEF,
];
