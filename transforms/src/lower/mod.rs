//! Passes that replace structured ops with plainer ones.

mod affine;
mod aggregates;
mod linalg_to_loops;
mod scf_to_cf;
mod to_linalg;
mod vector;

pub use affine::LowerAffine;
pub use aggregates::DecomposeAggregateOps;
pub use linalg_to_loops::{ConvertLinalgToAffineLoops, ConvertLinalgToLoops};
pub(crate) use linalg_to_loops::{affine_bound, loop_sizes};
pub use scf_to_cf::ConvertScfToCf;
use tessir_ir_core::pass::{Declared, PassDef};
pub use to_linalg::{ConvertElementwiseToLinalg, ConvertTensorToLinalg, LinalgGeneralizeNamedOps};
pub use vector::{ConvertVectorToScf, LowerVectorMask, LowerVectorOps, lower_vector_ops};

pub(crate) const PASSES: &[&PassDef] = &[
    ConvertLinalgToAffineLoops::DEF,
    ConvertLinalgToLoops::DEF,
    ConvertScfToCf::DEF,
    LowerAffine::DEF,
    ConvertElementwiseToLinalg::DEF,
    ConvertTensorToLinalg::DEF,
    ConvertVectorToScf::DEF,
    DecomposeAggregateOps::DEF,
    LinalgGeneralizeNamedOps::DEF,
    LowerVectorMask::DEF,
    LowerVectorOps::DEF,
];
