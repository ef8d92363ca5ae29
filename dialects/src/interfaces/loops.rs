//! Ops that run their regions repeatedly.

use tessir_ir_core::{Ir, Op, Value};

/// An op whose regions are a loop, so that what does not depend on an iteration may be computed before it.
///
/// [`RegionFlow`](super::RegionFlow) tells of the values that it carries.
pub trait Loop: Sync {
    /// The region arguments that count iterations.
    fn induction_variables<'a>(&self, _ir: &'a Ir, _op: Op) -> &'a [Value] {
        &[]
    }

    /// Whether iterations may run at the same time. By default they may.
    fn is_parallel(&self, _ir: &Ir, _op: Op) -> bool {
        true
    }

    /// How often the body runs, if that is known.
    fn trip_count(&self, _ir: &Ir, _op: Op) -> Option<u64> {
        None
    }
}
