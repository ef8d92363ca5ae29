//! Transformations of affine loops of the caller's choice.
//!
//! Each asks its query of [`LoopNest`](tessir_analysis::schedule::LoopNest) first, and either keeps every bit of what
//! the loops compute or gives a [`Refusal`] and leaves them as they are.

pub(crate) mod bounds;
pub(crate) mod distribute;
pub(crate) mod edit;
pub(crate) mod indices;
mod parallelize;
pub(crate) mod permute;
pub(crate) mod promote;
mod room;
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
use tessir_ir_core::{Diagnostic, Ir, Location};
pub use tile::{PartialTiles, tile};
pub use unroll::{unroll, unroll_and_jam, unroll_fully};
pub use vectorize::{Remainder, vectorize};

/// The remark that the loop at `location` is not `done`, with notes at the ops to blame.
pub(crate) fn refused(ir: &Ir, location: Location, done: &str, refusal: Refusal) -> Diagnostic {
    let remark = Diagnostic::remark(location, format!("not {done}: {refusal}"));
    match refusal {
        Refusal::Dependence { earlier, later } => remark
            .with_note(earlier.location(ir), "this must run first")
            .with_note(later.location(ir), "and this after it"),
        Refusal::Effect(op) | Refusal::Value(op) | Refusal::Memref(op) | Refusal::NotVectorizable(op) => {
            remark.with_note(op.location(ir), "this is the op")
        }
        _ => remark,
    }
}

/// Checks that each of `band` but the last holds only the next, and that none carries values.
fn require_band(ir: &Ir, band: &[For]) -> Result<(), Refusal> {
    let is_perfect = |[outer, inner]: &[For; 2]| outer.body(ir).ops_before_terminator(ir).eq([**inner]);
    if band.is_empty() || !band.array_windows().all(is_perfect) {
        return Err(Refusal::Imperfect);
    }
    if band.iter().any(|for_loop| !for_loop.results(ir).is_empty()) { Err(Refusal::CarriedValue) } else { Ok(()) }
}
