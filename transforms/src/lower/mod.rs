//! Passes that replace structured ops with plainer ones.

mod scf_to_cf;

pub use scf_to_cf::ConvertScfToCf;
