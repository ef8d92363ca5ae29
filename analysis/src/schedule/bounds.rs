//! The bounds of loops after a transformation.
//!
//! Interchanging `for i in 0..n: for j in 0..i` gives `for j in 0..n-1: for i in j+1..n`. Each constraint becomes a
//! bound of the innermost new loop that it names, so the new loops run exactly the old iterations.

use smallvec::SmallVec;
use tessir_dialects::affine::For;
use tessir_ir_core::Ir;

use super::{BUDGET, LoopNest, Refusal};
use crate::access::{Condition, Encoding, Index, IndexRange, Instance};
use crate::dependence::conflicting_pairs;
use crate::presburger::Budget;

/// Each elimination of a variable can square the number of constraints.
const MAX_CONSTRAINTS: usize = 64;

impl LoopNest {
    /// The ranges of the loops of `band` after a permutation, in which `order[new]` is the old level.
    ///
    /// The band starts at the root, and all its steps must be 1. The ranges are in terms of the new levels, and no
    /// bound is redundant.
    ///
    /// This is Fourier-Motzkin elimination from the inside out.
    pub fn permuted_ranges(&self, ir: &Ir, band: &[For], order: &[usize]) -> Result<Vec<IndexRange>, Refusal> {
        let renamed = |old: usize| order.iter().position(|&level| level == old).map(Index::of_loop);
        let mut constraints = Vec::new();
        for (level, &for_loop) in band.iter().enumerate() {
            let range = self.range_of(for_loop)?;
            if range.step() != 1 {
                return Err(Refusal::Bounds);
            }
            for condition in range.conditions(level).ok_or(Refusal::Bounds)? {
                constraints.push(condition.index().substitute(&renamed, &[]).ok_or(Refusal::Bounds)?);
            }
        }
        let mut by_level = Vec::new();
        for level in (0..band.len()).rev() {
            let own: Vec<Index> = constraints.extract_if(.., |index| index.slope(level) != Some(0)).collect();
            constraints.extend(shadow(&own, level).ok_or(Refusal::Bounds)?);
            if constraints.len() > MAX_CONSTRAINTS {
                return Err(Refusal::TooLarge);
            }
            by_level.push(own);
        }

        let mut known = self.accesses.context().to_vec();
        let mut ranges = Vec::new();
        for (level, own) in by_level.into_iter().rev().enumerate() {
            let needed = without_redundant(own, level, &known);
            ranges.push(range_within(&needed, level).ok_or(Refusal::Bounds)?);
            known.extend(needed.into_iter().map(Condition::NonNegative));
        }
        let mut bounds = ranges.iter().flat_map(|range| range.lower().iter().chain(range.upper()));
        if bounds.all(|bound| bound.is_affine(ir)) { Ok(ranges) } else { Err(Refusal::Bounds) }
    }

    /// Whether the root is sure to run at least once.
    pub fn always_runs(&self) -> bool {
        let Ok(range) = self.range_of(self.root) else { return false };
        range.bound_pairs().all(|(lower, upper)| {
            let margin = upper.clone().minus(lower).and_then(|span| span.plus(-1));
            margin.is_some_and(|margin| is_implied(&margin, self.accesses.context()))
        })
    }

    /// A value of the root's variable at which a store that moves with it meets an element that all iterations read.
    /// On either side of that iteration the two are independent. For `a[i] = f(a[k])` it is `k`.
    #[doc(hidden)]
    pub fn meeting_point(&self, ir: &Ir) -> Option<Index> {
        let pairs = conflicting_pairs(self.accesses.iter()).filter(|(_, read)| !read.writes() && !read.varies_with(0));
        pairs.flat_map(|(write, read)| write.comparable_subscripts(read)).find_map(|(moving, fixed)| {
            let offset = moving.clone().minus(&Index::of_loop(0))?;
            let point = fixed.clone().minus(&offset)?;
            (!point.uses_loop(|_| true) && point.is_affine(ir)).then_some(point)
        })
    }
}

/// What `constraints` say of the other variables: one for each lower and upper bound of the loop at `level`.
fn shadow(constraints: &[Index], level: usize) -> Option<Vec<Index>> {
    let mut shadow = Vec::new();
    for lower in constraints {
        for upper in constraints {
            let rise = lower.slope(level)?;
            let fall = upper.slope(level)?.checked_neg()?;
            if rise > 0 && fall > 0 {
                shadow.push(lower.scaled(fall)?.plus_multiple(upper, rise)?);
            }
        }
    }
    Some(shadow)
}

/// The bounds of the loop at `level` that do not follow from the others and from what is `known`.
fn without_redundant(mut constraints: Vec<Index>, level: usize, known: &[Condition]) -> Vec<Index> {
    for position in (0..constraints.len()).rev() {
        let candidate = constraints.remove(position);
        let is_lower = |index: &Index| index.slope(level) > Some(0);
        // A loop needs a bound on each side, even where it never runs.
        let has_another = constraints.iter().any(|other| is_lower(other) == is_lower(&candidate));
        let others: Vec<_> = constraints.iter().cloned().map(Condition::NonNegative).collect();
        if !has_another || !is_implied(&candidate, known.iter().chain(&others)) {
            constraints.insert(position, candidate);
        }
    }
    constraints
}

fn is_implied<'a>(non_negative: &Index, known: impl IntoIterator<Item = &'a Condition>) -> bool {
    let mut points = Encoding::new();
    points.require(Instance::Source, known);
    points.may_be_negative(non_negative, &mut Budget::new(BUDGET / 16)) == Ok(false)
}

/// Solves each of `constraints` for the variable of the loop at `level`.
fn range_within(constraints: &[Index], level: usize) -> Option<IndexRange> {
    let mut range = IndexRange { lower: SmallVec::new(), upper: SmallVec::new(), step: 1 };
    for constraint in constraints {
        let slope = constraint.slope(level)?;
        let rest = constraint.clone().plus_multiple(&Index::of_loop(level), slope.checked_neg()?)?;
        let quotient = rest.floor_div(slope.checked_abs()?, &[])?;
        if slope > 0 {
            range.lower.push(quotient.scaled(-1)?);
        } else {
            range.upper.push(quotient.plus(1)?);
        }
    }
    Some(range)
}
