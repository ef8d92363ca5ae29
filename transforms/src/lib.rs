//! The passes and pipelines of tessir.

use tessir_ir_core::Registry;

/// A registry with all dialects, and the models that the analyses and the passes attach to their ops.
pub fn registry() -> Registry {
    tessir_analysis::registry()
}
