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
//! | booleans are kept in bytes | `booleans` |
//! | products of narrow integers take two steps at a time | `pairs` |
//! | batch norms go into the weights, under `fast-math` | `scales` |
//! | 3 x 3 convolutions become batches of products, under `fast-math` | `winograd` |
//! | each nest gets a vector loop and a register tile, and each buffer a layout; operands are packed | `plan` |
//! | nests that share parallel loops form groups | `group` |
//! | each group is tiled for the caches and the threads | `tile` |
//! | each group becomes loops over vectors | `emit` |
//!
//! The invariant of all steps is that, without `fast-math`, each element of a result goes through the operations that
//! the input gives it, in their order. Only reductions whose result cannot depend on the order are regrouped.
//!
//! # An example
//!
//! ```mlir
//! %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<60x48xf32>) -> tensor<60x48xf32>
//! %c = linalg.matmul ins(%a, %b : tensor<60x9xf32>, tensor<9x48xf32>) outs(%zeros : tensor<60x48xf32>) -> ...
//! %d = linalg.negf ins(%c : tensor<60x48xf32>) outs(%empty : tensor<60x48xf32>) -> tensor<60x48xf32>
//! ```
//!
//! `lift` makes three nests of this, and `fuse` makes one of those:
//!
//! ```text
//! d[i, j] = -(0 + sum over k of a[i, k] * b[k, j])
//! ```
//!
//! `plan` might run vectors of 8 lanes along `j`, and choose a register tile of 6 rows and 2 vectors. It then adds a
//! nest that packs `b` into panels of 16 columns. `emit` writes:
//!
//! ```text
//! for each panel j of 16 columns, and each 6 rows i:
//!     12 vectors = 0
//!     for k: 12 vectors += broadcast(a[i + row, k]) * panel[k, 8 * vector..]
//!     d[i.., j..] = -(12 vectors)
//! ```
//!
//! # Words
//!
//! | word | meaning |
//! | --- | --- |
//! | nest | rectangular loops around a scalar body |
//! | stage | a nest, at its place in the block |
//! | map | a nest without a reduction |
//! | step | one iteration of a nest's reduction loops |
//! | epilogue | what a nest computes after its reduction, before it stores |
//! | columns, rows | the parallel loop of a reduction that vectors run along, and those that a register tile unrolls |
//! | product | a reduction in which the rows share one operand and the columns another, as in a convolution |
//! | panel | the part of a packed operand that belongs to the columns of one register tile |
//! | kernel | the loops that run in the place of one op, which become a function |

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
mod profile;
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
pub use profile::OpProfile;
pub(crate) use profile::attach_profiles;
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
