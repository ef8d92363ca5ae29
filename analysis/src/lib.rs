//! Analyses of tessir's IR. Nothing here changes the IR.

pub mod presburger;

use tessir_ir_core::Registry;

/// A registry with all dialects, and the models that the analyses attach to their ops.
pub fn registry() -> Registry {
    tessir_dialects::registry()
}
