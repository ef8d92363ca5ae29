//! Vectorises the innermost loops that stream through memory, and keeps the sums of the others in registers.

use tessir_analysis::schedule::{LoopNest, Refusal};
use tessir_dialects::affine::For;
use tessir_ir_core::Ir;

use super::registers::{Effort, Jam};
use super::{Scheduler, profile};
use crate::loops::rewrite::indices::applied;
use crate::loops::rewrite::permute::tighten;
use crate::loops::rewrite::strips::split_at;
use crate::loops::rewrite::{Reductions, Remainder, bounds, edit, promote_to_registers, vectorize};
use crate::loops::scalars::forward_within;

/// A long loop with a small body takes this many registers at a time. All their loads then come before their stores,
/// on which they might otherwise seem to depend.
const INTERLEAVED: u32 = 4;
const SMALL_BODY: usize = 48;

impl Scheduler<'_> {
    /// Whether `innermost` runs well as it is: through contiguous memory, and in lanes.
    pub(super) fn streams(&self, ir: &Ir, innermost: For) -> bool {
        if !innermost.results(ir).is_empty() || !self.is_worth_vectors(ir, innermost) {
            return false;
        }
        let nest = LoopNest::of(ir, self.storage, innermost);
        let lanes = profile::lanes(ir, &self.target, innermost);
        nest.can_vectorize(ir, lanes).is_ok() || nest.meeting_point(ir).is_some()
    }

    pub(super) fn is_parallel(&self, ir: &Ir, for_loop: For) -> bool {
        for_loop.results(ir).is_empty() && LoopNest::of(ir, self.storage, for_loop).can_parallelize().is_ok()
    }

    fn is_worth_vectors(&self, ir: &Ir, innermost: For) -> bool {
        let lanes = profile::lanes(ir, &self.target, innermost);
        profile::is_contiguous(ir, innermost, innermost) && profile::trips(ir, innermost) >= lanes.into()
    }

    pub(super) fn finish_innermost(&mut self, ir: &mut Ir, innermost: For, effort: Effort) {
        let lanes = profile::lanes(ir, &self.target, innermost);
        if lanes > 1 && innermost.results(ir).is_empty() && self.is_worth_vectors(ir, innermost) {
            let location = innermost.location(ir);
            let whole = self.vectorize_stream(ir, innermost, lanes, effort);
            match whole.or_else(|refusal| self.vectorize_in_two(ir, innermost, lanes).ok_or(refusal)) {
                Ok(()) => return self.passed(location, || format!("vectorised in {lanes} lanes")),
                Err(refusal) => self.missed(ir, location, "vectorised", refusal),
            }
        }
        let innermost = promote_to_registers(ir, self.storage, innermost);
        if effort == Effort::Wide && profile::stores(ir, innermost).next().is_some() {
            self.vectorize_beside_sums(ir, innermost);
        }
    }

    pub(super) fn finish_jammed(&mut self, ir: &mut Ir, jammed: For, kind: Jam) {
        forward_within(ir, *jammed, self.storage);
        if kind == Jam::Stencil {
            return self.finish_innermost(ir, jammed, Effort::Wide);
        }
        let jammed = promote_to_registers(ir, self.storage, jammed);
        self.vectorize_beside_sums(ir, jammed);
    }

    /// Vectorises all but the sums, to which the lanes are added one by one. The rest then runs in their shadow.
    fn vectorize_beside_sums(&mut self, ir: &mut Ir, innermost: For) {
        let lanes = profile::lanes(ir, &self.target, innermost);
        let location = innermost.location(ir);
        if self.is_worth_vectors(ir, innermost)
            && vectorize(ir, self.storage, innermost, lanes, self.remainder(), Reductions::Allowed).is_ok()
        {
            self.passed(location, || format!("vectorised in {lanes} lanes"));
        }
    }

    /// Whether `innermost`, with so many `copies` of its body, takes several registers at a time.
    pub(super) fn interleaves(&self, ir: &Ir, innermost: For, copies: u32) -> bool {
        let wide = INTERLEAVED * profile::lanes(ir, &self.target, innermost);
        profile::trips(ir, innermost) >= f64::from(2 * wide)
            && copies as usize * innermost.walk(ir).count() <= SMALL_BODY
    }

    fn vectorize_stream(&self, ir: &mut Ir, innermost: For, lanes: u32, effort: Effort) -> Result<(), Refusal> {
        let wide = INTERLEAVED * lanes;
        if effort == Effort::Wide
            && self.interleaves(ir, innermost, 1)
            && let Ok(strips) = vectorize(ir, self.storage, innermost, wide, Remainder::Scalar, Reductions::Refused)
        {
            self.share_overlapping_loads(ir, strips.main, lanes);
            for rest in strips.remainders {
                // Too few iterations may be left for a vector.
                _ = vectorize(ir, self.storage, rest, lanes, self.remainder(), Reductions::Refused);
            }
            return Ok(());
        }
        vectorize(ir, self.storage, innermost, lanes, self.remainder(), Reductions::Refused).map(drop)
    }

    /// Index-set splitting: vectorises the iterations up to the one that writes what all read, and those after it.
    fn vectorize_in_two(&self, ir: &mut Ir, innermost: For, lanes: u32) -> Option<()> {
        let point = LoopNest::of(ir, self.storage, innermost).meeting_point(ir)?;
        let point = applied(ir, [&point], &[]);
        let split = edit::attempt(ir, innermost, |ir, first| {
            let second = split_at(ir, first, &bounds::plus(ir, &point, 1));
            for half in [first, second] {
                tighten(ir, self.storage, half);
                self.vectorize_stream(ir, half, lanes, Effort::Wide)?;
            }
            Ok(())
        });
        split.ok()
    }
}
