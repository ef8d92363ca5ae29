//! Transformations of affine loops of the caller's choice.
//!
//! Each asks its query of [`LoopNest`](tessir_analysis::schedule::LoopNest) first, and either keeps every bit of what
//! the loops compute or gives a [`Refusal`] and leaves them as they are.
//!
//! Unrolling, separating partial tiles and register promotion make new values for the memrefs that a loop defines or
//! carries. A [`StorageMap`](tessir_analysis::storage::StorageMap) must be made anew before it is asked about those.

pub(crate) mod bounds;
pub(crate) mod distribute;
pub(crate) mod edit;
pub(crate) mod indices;
mod overflow;
mod parallelize;
pub(crate) mod permute;
pub(crate) mod promote;
pub(crate) mod separate;
pub(crate) mod strips;
mod tile;
mod unroll;
pub(crate) mod vectorize;

pub use distribute::{Halves, distribute};
pub use parallelize::{Reductions, parallelize};
pub use permute::{permute, shift, skew};
pub use promote::promote_to_registers;
pub use strips::Strips;
pub use tessir_analysis::schedule::Refusal;
use tessir_dialects::affine::For;
use tessir_ir_core::{Diagnostic, Ir, Location, Op};
pub use tile::{PartialTiles, tile};
pub use unroll::{unroll, unroll_and_jam, unroll_fully};
pub use vectorize::{Remainder, vectorize};

/// The remark that the loop at `location` is not `done`, with notes at the ops to blame.
pub(crate) fn refused(ir: &Ir, location: Location, done: &str, refusal: Refusal) -> Diagnostic {
    let remark = Diagnostic::remark(location, format!("not {done}: {refusal}"));
    match refusal {
        Refusal::Dependence { earlier, later } => with_dependence(ir, remark, earlier, later),
        Refusal::Effect(op) | Refusal::Value(op) | Refusal::Memref(op) | Refusal::NotVectorizable(op) => {
            remark.with_note(op.location(ir), "this is the op")
        }
        _ => remark,
    }
}

/// Adds notes at the two ends of a dependence.
pub(crate) fn with_dependence(ir: &Ir, remark: Diagnostic, earlier: Op, later: Op) -> Diagnostic {
    remark.with_note(earlier.location(ir), "this must run first").with_note(later.location(ir), "and this after it")
}

/// A new loop in the place of `for_loop` would give memrefs that the storage map does not know, to all later loops.
fn require_no_carried_memref(ir: &Ir, for_loop: For) -> Result<(), Refusal> {
    let carries_memref = for_loop.results(ir).iter().any(|result| result.ty(ir).is_memref(ir));
    if carries_memref { Err(Refusal::Memref(*for_loop)) } else { Ok(()) }
}

/// Checks that each of `band` but the last holds only the next, and that none carries values.
fn require_band(ir: &Ir, band: &[For]) -> Result<(), Refusal> {
    let is_perfect = |[outer, inner]: &[For; 2]| outer.body(ir).ops_before_terminator(ir).eq([**inner]);
    if band.is_empty() || !band.array_windows().all(is_perfect) {
        return Err(Refusal::Imperfect);
    }
    if band.iter().any(|for_loop| !for_loop.results(ir).is_empty()) { Err(Refusal::CarriedValue) } else { Ok(()) }
}
