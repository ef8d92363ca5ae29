//! The iterations in which a statement runs.

use std::sync::Arc;

use smallvec::SmallVec;
use tessir_ir_core::Op;

use super::Index;
use crate::presburger::Bounds;

/// A constraint on loop variables and symbols.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    /// `index == 0`.
    Zero(Index),
    /// `index >= 0`.
    NonNegative(Index),
}

impl Condition {
    /// What is compared with zero.
    pub fn index(&self) -> &Index {
        let (Self::Zero(index) | Self::NonNegative(index)) = self;
        index
    }

    /// The same comparison with the loops' variables [replaced](Index::substitute).
    pub(crate) fn substitute(&self, value: &dyn Fn(usize) -> Option<Index>, loops: &[Bounds]) -> Option<Self> {
        let index = self.index().substitute(value, loops)?;
        Some(if matches!(self, Self::Zero(_)) { Self::Zero(index) } else { Self::NonNegative(index) })
    }

    /// Whether `other` is this condition, or this inequality with a greater constant.
    pub(crate) fn plainly_implies(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::NonNegative(own), Self::NonNegative(theirs)) => theirs.offset_from(own) >= Some(0),
            _ => self == other,
        }
    }

    /// Whether it holds for all values of the loops' variables within `loops`.
    pub(crate) fn holds_throughout(&self, loops: &[Bounds]) -> bool {
        let Bounds { min, max } = self.index().range(loops);
        min >= Some(0) && (matches!(self, Self::NonNegative(_)) || max == Some(0))
    }
}

/// The values that an `affine.for` gives its variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IndexRange {
    /// One only, unless the step is 1.
    pub(crate) lower: SmallVec<[Index; 1]>,
    pub(crate) upper: SmallVec<[Index; 1]>,
    pub(crate) step: i64,
}

impl IndexRange {
    /// What costs assume for a symbol, and for a trip count that the symbols do not settle.
    pub(crate) const NOMINAL_TRIPS: i64 = 64;

    pub(crate) fn up_to(count: i64) -> Self {
        Self { lower: [0.into()].into(), upper: [count.into()].into(), step: 1 }
    }

    /// The first value is the greatest of these.
    pub fn lower(&self) -> &[Index] {
        &self.lower
    }

    /// Every value is below all of these.
    pub fn upper(&self) -> &[Index] {
        &self.upper
    }

    /// The distance between values.
    pub fn step(&self) -> i64 {
        self.step
    }

    /// The number of values, if it is constant.
    pub fn trip_count(&self) -> Option<u64> {
        self.trip_limits().reduce(|a, b| Some(a?.min(b?)))?
    }

    /// The trip count, or a constant limit on it, or else a guess in which every symbol is 64.
    ///
    /// So a loop to `24 * n` counts as much as one to `n` around one to 24.
    pub fn estimated_trips(&self) -> f64 {
        let guess = |(lower, upper): (&Index, &Index)| {
            let span = upper.clone().minus(lower)?.evaluate(Self::NOMINAL_TRIPS)?;
            (span > 0).then(|| self.trips_over(span))
        };
        let limit = self.trip_limits().flatten().min();
        let trips = limit.or_else(|| self.bound_pairs().filter_map(guess).min());
        trips.map_or(Self::NOMINAL_TRIPS as f64, |trips| trips as f64)
    }

    /// Each lower bound with each upper bound.
    pub(crate) fn bound_pairs(&self) -> impl Iterator<Item = (&Index, &Index)> {
        self.lower.iter().flat_map(|lower| self.upper.iter().map(move |upper| (lower, upper)))
    }

    /// For each pair of bounds, the number of values between them if that is constant.
    fn trip_limits(&self) -> impl Iterator<Item = Option<u64>> {
        self.bound_pairs().map(|(lower, upper)| Some(self.trips_over(upper.offset_from(lower)?)))
    }

    fn trips_over(&self, span: i64) -> u64 {
        span.max(0).unsigned_abs().div_ceil(self.step.unsigned_abs())
    }

    /// Bounds on the variable, given those of the outer loops.
    pub(crate) fn bounds(&self, outer: &[Bounds]) -> Bounds {
        Bounds {
            min: self.lower.iter().filter_map(|lower| lower.range(outer).min).max(),
            max: self.upper.iter().filter_map(|upper| upper.range(outer).max?.checked_sub(1)).min(),
        }
    }

    /// Bounds on the variable of each of some nested loops.
    pub(crate) fn nested_bounds<'a>(loops: impl IntoIterator<Item = &'a Self>) -> SmallVec<[Bounds; 4]> {
        loops.into_iter().fold(SmallVec::new(), |mut outer, range| {
            outer.push(range.bounds(&outer));
            outer
        })
    }

    /// The conditions that hold for the variable of a loop over this range, if the loop is at `level`.
    pub(crate) fn conditions(&self, level: usize) -> Option<SmallVec<[Condition; 2]>> {
        let variable = Index::of_loop(level);
        let mut conditions = SmallVec::new();
        for lower in &self.lower {
            let distance = variable.clone().minus(lower)?;
            if self.step > 1 {
                conditions.push(Condition::Zero(distance.modulo(self.step, &[])?));
            }
            conditions.push(Condition::NonNegative(distance));
        }
        for upper in &self.upper {
            conditions.push(Condition::NonNegative(upper.clone().minus(&variable)?.plus(-1)?));
        }
        Some(conditions)
    }
}

/// A loop around a statement.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Level {
    /// `None` for the lanes of a vector access.
    pub op: Option<Op>,
    pub bounds: Bounds,
}

/// The iterations in which the statements of a block run: those of the enclosing block, refined by a loop or a branch.
#[derive(Debug, Default)]
pub(crate) struct Domain {
    pub parent: Option<Arc<Domain>>,
    /// The number of loop variables, the parent's included.
    pub depth: usize,
    pub level: Option<Level>,
    pub conditions: SmallVec<[Condition; 2]>,
    /// Whether the statements may also be skipped for reasons that the conditions do not show.
    pub is_partial: bool,
}

impl Domain {
    /// The part where `conditions` hold; `None` stands for conditions that are not affine.
    pub fn branch(self: &Arc<Self>, conditions: Option<SmallVec<[Condition; 2]>>) -> Self {
        let is_partial = conditions.is_none();
        let conditions = conditions.unwrap_or_default();
        Self { parent: Some(self.clone()), depth: self.depth, level: None, conditions, is_partial }
    }

    /// The body of a loop over `range`; `None` stands for any sequence of iterations.
    pub fn looped(self: &Arc<Self>, level: Level, range: Option<&IndexRange>) -> Self {
        let conditions = range.and_then(|range| range.conditions(self.depth));
        Self { depth: self.depth + 1, level: Some(level), ..self.branch(conditions) }
    }

    /// This domain and the enclosing ones, from the inside out.
    pub fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |domain| domain.parent.as_deref())
    }

    pub fn is_body_of(&self, op: Op) -> bool {
        self.level.is_some_and(|level| level.op == Some(op))
    }

    pub fn all_conditions(&self) -> impl Iterator<Item = &Condition> {
        self.chain().flat_map(|domain| &domain.conditions)
    }

    /// The loops, outermost first.
    pub fn levels(&self) -> SmallVec<[Level; 8]> {
        let mut levels: SmallVec<_> = self.chain().filter_map(|domain| domain.level).collect();
        levels.reverse();
        levels
    }

    /// The innermost domain that encloses both.
    pub fn common_ancestor<'a>(&'a self, other: &Self) -> Option<&'a Self> {
        let own = self.chain().count();
        let theirs = other.chain().count();
        let own_chain = self.chain().skip(own.saturating_sub(theirs));
        let their_chain = other.chain().skip(theirs.saturating_sub(own));
        own_chain.zip(their_chain).find(|&(a, b)| std::ptr::eq(a, b)).map(|(ancestor, _)| ancestor)
    }

    /// Whether the two plainly hold the same iterations.
    pub fn is_same(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || (self.depth == other.depth && self.all_conditions().eq(other.all_conditions()))
    }
}
