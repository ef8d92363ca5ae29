//! The pairs of executions in which two accesses touch one element. Every test of dependence starts here.
//!
//! The cheap tests come first: subscripts that no loop changes (ZIV), subscripts that differ by a constant (strong
//! SIV), and disjoint intervals. Only what they leave open goes to the Presburger solver.

use smallvec::SmallVec;

use crate::access::{Access, Encoding, Index, Instance};
use crate::presburger::{Bounds, Budget, Unknown};

/// Two accesses of one storage that may touch the same element.
pub(crate) struct Conflict<'a> {
    source: &'a Access,
    target: &'a Access,
    /// For each loop compared, the target's variable less the source's, where the subscripts plainly fix that.
    distances: SmallVec<[Option<i64>; 8]>,
}

impl<'a> Conflict<'a> {
    /// Compares the outer `depth` loops of the two. Gives `None` if their subscripts plainly never meet.
    pub fn new(source: &'a Access, target: &'a Access, depth: usize) -> Option<Self> {
        let mut distances = SmallVec::from_elem(None, depth);
        for (own, theirs) in source.comparable_subscripts(target) {
            let Some(offset) = own.offset_from(theirs) else { continue };
            let mut moving = own.terms().iter().filter(|(atom, _)| atom.uses_loop(&|_| true));
            match (moving.next(), moving.next()) {
                (None, _) if offset != 0 => return None,
                // `slope * i + c` meets `slope * j` just where `j - i` is `c / slope`.
                (Some((atom, slope)), None) => {
                    let Some(level) = atom.as_loop().filter(|&level| level < depth) else { continue };
                    if offset.checked_rem(*slope).is_some_and(|remainder| remainder != 0) {
                        return None;
                    }
                    distances[level] = offset.checked_div(*slope);
                }
                _ => {}
            }
        }
        Some(Self { source, target, distances })
    }

    /// The target's variable of the loop at `level` less the source's, if the subscripts plainly fix that.
    pub fn uniform_distance(&self, level: usize) -> Option<i64> {
        self.distances[level]
    }

    /// All pairs of executions that touch one element, unless there plainly are none.
    pub fn encode(&self) -> Option<Encoding> {
        if lie_apart(self.source, self.target) {
            return None;
        }
        let mut pairs = Encoding::new();
        pairs.require(Instance::Source, self.source.domain.all_conditions());
        pairs.require(Instance::Target, self.target.domain.all_conditions());
        for (own, theirs) in self.source.comparable_subscripts(self.target) {
            pairs.require_equal(own, theirs);
        }
        Some(pairs)
    }

    /// Whether any two executions may touch one element.
    pub fn may_occur(&self, budget: &mut Budget) -> bool {
        self.encode().is_some_and(|pairs| pairs.polyhedron.is_empty(budget) != Ok(true))
    }

    /// The pairs whose outer `level` loops are in the same iteration, unless there plainly are none.
    fn within_iteration(&self, level: usize) -> Option<Encoding> {
        if self.distances[..level].iter().flatten().any(|&distance| distance != 0) {
            return None;
        }
        let mut pairs = self.encode()?;
        for outer in (0..level).map(Index::of_loop) {
            pairs.require_equal(&outer, &outer);
        }
        Some(pairs)
    }

    /// The pairs in which the loop at `level` is the first to differ, and runs `later` later; unless there plainly
    /// are none.
    pub fn carried_by(&self, level: usize, later: Instance) -> Option<Encoding> {
        let sign = if later == Instance::Target { 1 } else { -1 };
        if self.distances[level].is_some_and(|distance| distance.signum() != sign) {
            return None;
        }
        let mut pairs = self.within_iteration(level)?;
        let distance = pairs.distance(level);
        let lead = if later == Instance::Target { distance } else { -distance };
        pairs.polyhedron.require_non_negative(lead + -1);
        Some(pairs)
    }

    /// The pairs that run the source first because of the loop at `level`, unless there plainly are none. The level
    /// beyond the compared loops stands for the order of the two ops within one iteration.
    pub fn with_source_first(&self, level: usize) -> Option<Encoding> {
        if level < self.distances.len() {
            self.carried_by(level, Instance::Target)
        } else if self.source.precedes(self.target) {
            self.within_iteration(level)
        } else {
            None
        }
    }

    /// Whether the loop at `level` may carry a dependence between the two, in either direction.
    pub fn may_be_carried_by(&self, level: usize, budget: &mut Budget) -> bool {
        let mut directions = [Instance::Target, Instance::Source].into_iter();
        directions.any(|later| {
            self.carried_by(level, later).is_some_and(|pairs| pairs.polyhedron.is_empty(budget) != Ok(true))
        })
    }

    /// Whether the compared loops, which are the new ones, would run the target before the source
    /// in a pair that must have the source first.
    ///
    /// With no `original` order, that is every pair. Otherwise it is those in which that vector, taken in the source,
    /// is lexicographically less than in the target.
    pub fn is_reversed(&self, original: Option<&[Index]>, budget: &mut Budget) -> Result<bool, Unknown> {
        for level in 0..self.distances.len() {
            let Some(pairs) = self.carried_by(level, Instance::Source) else { continue };
            if pairs.polyhedron.is_empty(budget)? {
                continue;
            }
            let Some(original) = original else { return Ok(true) };
            if pairs.may_precede(Instance::Source, original, original, budget)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Whether the values of one subscript of the two lie in disjoint intervals.
fn lie_apart(source: &Access, target: &Access) -> bool {
    let mut differing = source.comparable_subscripts(target).filter(|(own, theirs)| own != theirs).peekable();
    if differing.peek().is_none() {
        return false;
    }
    let own_loops = source.loop_bounds();
    let their_loops = target.loop_bounds();
    let is_below = |low: Bounds, high: Bounds| low.max.zip(high.min).is_some_and(|(end, start)| end < start);
    differing.any(|(own, theirs)| {
        let own = own.range(&own_loops);
        let theirs = theirs.range(&their_loops);
        is_below(own, theirs) || is_below(theirs, own)
    })
}
