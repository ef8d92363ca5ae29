//! Widens the destination's loops so that they hold the iterations of a shifted source too.

use smallvec::SmallVec;

use super::Nest;
use super::slice::Values;
use crate::access::{Index, IndexRange};

/// Loops that hold all iterations of `receiving` and of `source`, if `values` only permutes, reverses and shifts loops.
pub(super) fn widened(receiving: &[IndexRange], source: &Nest, values: &Values) -> Option<Vec<IndexRange>> {
    let mut loops = vec![None; receiving.len()];
    for (value, range) in values.iter().zip(source.ranges()) {
        let Some(value) = value else { continue };
        let (level, needed) = range_of_fused_loop(value, range, values)?;
        if loops[level].replace(hull(&receiving[level], &needed)?).is_some() {
            return None;
        }
    }
    loops.into_iter().collect()
}

/// For `value = ±t + offset`, the level of `t` and a range that it must cover for the value to cover `range`.
fn range_of_fused_loop(value: &Index, range: &IndexRange, values: &Values) -> Option<(usize, IndexRange)> {
    let (moving, offset) = value.split(|atom, _| atom.uses_loop(&|_| true));
    let &[(ref atom, sign @ (1 | -1))] = moving.terms() else { return None };
    let shifted = |bounds: &[Index]| -> Option<SmallVec<[Index; 1]>> {
        let shift = |bound: &Index| bound.substitute(&|level| values[level].clone(), &[])?.minus(&offset);
        bounds.iter().map(|bound| if sign > 0 { shift(bound) } else { shift(bound)?.scaled(-1)?.plus(1) }).collect()
    };
    let lower = shifted(&range.lower)?;
    let upper = shifted(&range.upper)?;
    let needed = if sign > 0 {
        IndexRange { lower, upper, step: range.step }
    } else {
        IndexRange { lower: upper, upper: lower, step: 1 }
    };
    Some((atom.as_loop()?, needed))
}

/// A range that holds both, from the bounds that differ by constants.
fn hull(a: &IndexRange, b: &IndexRange) -> Option<IndexRange> {
    let is_aligned = a.step == b.step && a.lower[0].offset_from(&b.lower[0]).is_some_and(|offset| offset % a.step == 0);
    let step = if is_aligned { a.step } else { 1 };
    Some(IndexRange { lower: looser(&a.lower, &b.lower, -1)?, upper: looser(&a.upper, &b.upper, 1)?, step })
}

/// Pairs each bound in `own` with one in `theirs` that differs from it by a constant, and keeps the one that lies
/// further in the direction `outwards`. A bound with no partner is dropped, which only loosens the range, but one must
/// remain.
fn looser(own: &[Index], theirs: &[Index], outwards: i64) -> Option<SmallVec<[Index; 1]>> {
    let outer = |own: &Index| {
        let (like, offset) = theirs.iter().find_map(|other| Some((other, other.offset_from(own)?)))?;
        Some(if offset.signum() == outwards { like } else { own }.clone())
    };
    let bounds: SmallVec<_> = own.iter().filter_map(outer).collect();
    (!bounds.is_empty()).then_some(bounds)
}
