//! Runs several iterations of a loop in the lanes of vectors.
//!
//! ```text
//! for i in 0..64: b[i] = a[i] * x     =>     for i in 0..64 step 8: b[i..i+8] = a[i..i+8] * broadcast(x)
//! ```
//!
//! The loop is strip-mined, and each op of a strip then runs for all lanes before the next op does. The loop need not
//! be innermost: the loops and branches within it are then shared by all lanes.

mod divergence;
mod emit;
mod reduction;
mod transpose;

use tessir_analysis::schedule::{LoopNest, Refusal};
use tessir_analysis::storage::StorageMap;
use tessir_dialects::affine::{AccessOp, For};
use tessir_ir_core::{Ir, Type};

use super::bounds;
use super::parallelize::Reductions;
use super::strips::{Strips, strip_mine, strip_mine_evenly};
use divergence::Divergence;
use emit::replace_with_vectors;

/// The most lanes of a vector. An access that is not contiguous takes an op for each.
const MAX_LANES: u32 = 1024;

/// How the iterations that fill no vector run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remainder {
    /// One by one.
    Scalar,
    /// In some lanes of one vector, unless an op of the body could fail in the others.
    Masked,
}

/// How an access moves through memory from one iteration of a loop to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stride {
    Fixed,
    Contiguous,
    Reversed,
    Other,
}

impl Stride {
    pub fn of(ir: &Ir, access: AccessOp, for_loop: For) -> Self {
        let variable = for_loop.induction_variable(ir);
        let subscripts = access.subscripts(ir);
        if !bounds::depends_on(ir, &subscripts, variable) {
            return Self::Fixed;
        }
        if for_loop.step(ir) != 1 || !has_dense_rows(ir, access.memref(ir).ty(ir)) {
            return Self::Other;
        }
        match bounds::slopes(ir, &subscripts, variable).as_deref() {
            Some([outer @ .., 1]) if outer.iter().all(|&slope| slope == 0) => Self::Contiguous,
            Some([outer @ .., -1]) if outer.iter().all(|&slope| slope == 0) => Self::Reversed,
            _ => Self::Other,
        }
    }

    /// Whether a vector for the lanes takes more than one access.
    pub fn is_scattered(self) -> bool {
        matches!(self, Self::Reversed | Self::Other)
    }
}

/// Whether neighbours in the last dimension of a memref lie as they do in a vector.
fn has_dense_rows(ir: &Ir, memref: Type) -> bool {
    // Elements of other widths lie closer in a vector than in memory.
    let is_packed = matches!(memref.element_or_self(ir).bit_width(ir), Some(8 | 16 | 32 | 64));
    let last_stride = || memref.strides_and_offset(ir)?.0.last()?.fixed();
    is_packed && last_stride() == Some(1)
}

/// Runs each `lanes` iterations of `for_loop` as vector ops. A sum or product of floats keeps its order.
pub fn vectorize(
    ir: &mut Ir,
    storage: &StorageMap,
    for_loop: For,
    lanes: u32,
    remainder: Remainder,
    reductions: Reductions,
) -> Result<Strips, Refusal> {
    if !(2..=MAX_LANES).contains(&lanes) {
        return Err(if lanes < 2 { Refusal::TooShort } else { Refusal::TooLarge });
    }
    if reductions == Reductions::Refused && !for_loop.results(ir).is_empty() {
        return Err(Refusal::CarriedValue);
    }
    let divergence = Divergence::of(ir, for_loop)?;
    LoopNest::of(ir, storage, for_loop).can_vectorize(ir, lanes)?;
    let is_masked = remainder == Remainder::Masked && divergence.unmaskable.is_none();
    let mut strips = match strip_mine_evenly(ir, for_loop, lanes) {
        Err(Refusal::TooShort) if is_masked => {
            Strips { main: strip_mine(ir, for_loop, lanes)?, remainders: Vec::new() }
        }
        strips => strips?,
    };
    strips.main = reduction::carry_vectors(ir, strips.main, for_loop, lanes);
    replace_with_vectors(ir, for_loop, lanes, &divergence, &[]);
    for rest in strips.remainders.extract_if(.., |_| is_masked) {
        let divergence = Divergence::of(ir, rest).expect("a copy is as the original");
        if strip_mine(ir, rest, lanes).is_ok() {
            replace_with_vectors(ir, rest, lanes, &divergence, &[]);
        }
    }
    Ok(strips)
}

/// Replaces `strip`, which has one lower bound and 1 to `lanes` iterations, with vector ops.
pub(crate) fn vectorize_strip(ir: &mut Ir, storage: &StorageMap, strip: For, lanes: u32) -> Result<(), Refusal> {
    let divergence = Divergence::of(ir, strip)?;
    if let Some(op) = divergence.unmaskable
        && !is_full(ir, strip, lanes)
    {
        return Err(Refusal::NotVectorizable(op));
    }
    LoopNest::of(ir, storage, strip).can_vectorize(ir, lanes)?;
    let squares =
        if is_full(ir, strip, lanes) { transpose::find_squares(ir, storage, strip, lanes) } else { Vec::new() };
    replace_with_vectors(ir, strip, lanes, &divergence, &squares);
    Ok(())
}

/// Whether each op within `for_loop` has a vector form.
pub(crate) fn has_vector_form(ir: &Ir, for_loop: For) -> bool {
    Divergence::of(ir, for_loop).is_ok()
}

fn is_full(ir: &Ir, strip: For, lanes: u32) -> bool {
    strip.range(ir).trip_count(ir) == Some(lanes.into())
}
