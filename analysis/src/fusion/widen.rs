//! Widens the destination's loops so that they hold the iterations of the source too.
//!
//! With `i = t + 2`, a source over `0 <= i < 8` needs `-2 <= t < 6`. If the destination has `0 <= t < 8`, the fused
//! loop runs over `-2 <= t < 8`. A fused loop is longer than one of the two that it replaces by at most a constant.

use smallvec::SmallVec;

use super::Nest;
use super::slice::Values;
use crate::access::{Index, IndexRange};

/// The bounds on one side of a loop.
type BoundList = SmallVec<[Index; 1]>;

/// Loops that hold all iterations of `destination` and of `source`, if `values` only permutes, reverses and shifts
/// loops.
pub(super) fn widened(destination: &[IndexRange], source: &Nest, values: &Values) -> Option<Vec<IndexRange>> {
    let mut loops = vec![None; destination.len()];
    for (value, range) in values.iter().zip(source.ranges()) {
        let Some(value) = value else { continue };
        let (level, needed) = range_of_fused_loop(value, range, values)?;
        if loops[level].is_some() {
            return None;
        }
        loops[level] = Some(hull(&destination[level], &needed)?);
    }
    loops.into_iter().collect()
}

/// For `value = ±t + offset`, the level of `t` and a range that it must cover for the value to cover `range`.
fn range_of_fused_loop(value: &Index, range: &IndexRange, values: &Values) -> Option<(usize, IndexRange)> {
    let (moving, offset) = value.split(|atom, _| atom.uses_loop(&|_| true));
    let &[(ref atom, sign @ (1 | -1))] = moving.terms() else { return None };
    let solve = |bound: &Index| {
        let shifted = bound.substitute(&|level| values[level].clone(), &[])?.minus(&offset)?;
        // `lower <= -t < upper` is `1 - upper <= t < 1 - lower`.
        if sign > 0 { Some(shifted) } else { Index::from(1).minus(&shifted) }
    };
    let lower: BoundList = range.lower.iter().map(solve).collect::<Option<_>>()?;
    let upper: BoundList = range.upper.iter().map(solve).collect::<Option<_>>()?;
    let needed = if sign > 0 {
        IndexRange { lower, upper, step: range.step }
    } else {
        IndexRange { lower: upper, upper: lower, step: 1 }
    };
    Some((atom.as_loop()?, needed))
}

/// A range that holds both.
fn hull(a: &IndexRange, b: &IndexRange) -> Option<IndexRange> {
    let is_aligned = a.step == b.step && a.lower[0].offset_from(&b.lower[0]).is_some_and(|offset| offset % a.step == 0);
    let step = if is_aligned { a.step } else { 1 };
    Some(IndexRange { lower: loosened(&a.lower, &b.lower, -1)?, upper: loosened(&a.upper, &b.upper, 1)?, step })
}

/// Bounds that admit all that `own` or `theirs` do. `outwards` is 1 for upper bounds and -1 for lower ones.
///
/// Each of `own` is paired with one of `theirs`, if possible one that differs from it by a constant. A bound with no
/// partner is dropped, which only loosens the range, but one must remain.
fn loosened(own: &[Index], theirs: &[Index], outwards: i64) -> Option<BoundList> {
    let parallel = |own: &Index| {
        let (partner, offset) = theirs.iter().find_map(|other| Some((other, other.offset_from(own)?)))?;
        Some(if offset.signum() == outwards { partner } else { own }.clone())
    };
    let mut bounds: BoundList = own.iter().filter_map(parallel).collect();
    if bounds.is_empty() {
        let enclosing = |own: &Index| {
            theirs.iter().find_map(|other| extended(own, other, outwards).or_else(|| extended(other, own, outwards)))
        };
        bounds.extend(own.iter().filter_map(enclosing));
    }
    (!bounds.is_empty()).then_some(bounds)
}

/// `bound`, moved outwards by the most that `other` can lie beyond it, if that is a constant.
///
/// A size `n` is never negative, so `n + 32` encloses the upper bounds `n` and 32, and `24 * n` encloses `n`.
fn extended(bound: &Index, other: &Index, outwards: i64) -> Option<Index> {
    let excess = other.clone().minus(bound)?.scaled(outwards)?.range(&[]).max?;
    bound.clone().plus(excess.max(0) * outwards)
}
