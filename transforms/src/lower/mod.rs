//! Passes that replace structured ops with plainer ones.

mod affine;
mod linalg_to_loops;
mod scf_to_cf;

pub use affine::LowerAffine;
pub use linalg_to_loops::{ConvertLinalgToAffineLoops, ConvertLinalgToLoops};
pub(crate) use linalg_to_loops::{affine_bound, loop_sizes};
pub use scf_to_cf::ConvertScfToCf;
use tessir_ir_core::pass::{Declared, PassDef};

pub(crate) const PASSES: &[&PassDef] =
    &[ConvertLinalgToAffineLoops::DEF, ConvertLinalgToLoops::DEF, ConvertScfToCf::DEF, LowerAffine::DEF];
