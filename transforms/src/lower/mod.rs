//! Passes that replace structured ops with plainer ones.

mod affine;
mod scf_to_cf;

pub use affine::LowerAffine;
pub use scf_to_cf::ConvertScfToCf;
