//! Which iterations of the source run in each iteration of the fused loops.
//!
//! ```text
//! for i in 0..8: S(i)          for t in -1..7:
//! for t in 0..7: D(t)    =>      S(t + 1)
//!                                if t >= 0: D(t)
//! ```
//!
//! This is the slice `i = t + 1`. The rest follows from that value: the wider loop, the guard of the destination, and
//! that each iteration of the source runs once. A slice is a schedule, and says nothing of dependences.

use smallvec::SmallVec;

use super::widen::widened;
use super::{Nest, Refusal, cost};
use crate::access::{Condition, Encoding, Image, Index, IndexRange, Instance};
use crate::presburger::{Bounds, Budget, Unknown};

/// One of two nests, by their order in the block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The earlier.
    First,
    /// The later.
    Second,
}

impl Side {
    /// Takes something of the first and of the second nest, and gives this side's and then the other's.
    /// It is its own inverse.
    pub fn pick<T>(self, first: T, second: T) -> (T, T) {
        if self == Self::First { (first, second) } else { (second, first) }
    }
}

/// How often each iteration of the source runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Coverage {
    /// Once.
    Exact,
    /// Once or never.
    Partial,
    /// Any number of times.
    Repeated,
}

/// For each loop of the source's band, its variable in terms of the fused loops; `None` if it stays a loop.
pub(super) type Values = Vec<Option<Index>>;

/// Two nests in their roles.
#[derive(Clone, Copy)]
pub(super) struct Roles<'a> {
    pub destination: &'a Nest,
    pub source: &'a Nest,
    pub source_side: Side,
}

/// A way to run the source within the outer loops of the destination. Levels in its indices are those of the fused
/// loops.
#[derive(Clone, Debug)]
pub struct Slice {
    source_side: Side,
    loops: Vec<IndexRange>,
    values: Values,
    source_guard: Vec<Condition>,
    destination_guard: Vec<Condition>,
    rebuilds_destination: bool,
    coverage: Coverage,
    cost: f64,
}

impl Slice {
    /// The nest that moves.
    pub fn source_side(&self) -> Side {
        self.source_side
    }

    /// The number of fused loops.
    pub fn depth(&self) -> usize {
        self.loops.len()
    }

    /// The fused loops: the destination's outer ones, widened where the source needs more iterations.
    pub fn loops(&self) -> &[IndexRange] {
        &self.loops
    }

    /// For each loop of the source's [band](Nest::band), the value that replaces it, or `None` if it stays.
    pub fn values(&self) -> &[Option<Index>] {
        &self.values
    }

    /// The iterations of the fused loops in which the source runs.
    pub fn source_guard(&self) -> &[Condition] {
        &self.source_guard
    }

    /// The iterations of the fused loops in which the destination runs. It is empty unless they were widened.
    pub fn destination_guard(&self) -> &[Condition] {
        &self.destination_guard
    }

    /// Whether either nest runs in only some iterations of the fused loops.
    pub fn is_guarded(&self) -> bool {
        !self.source_guard.is_empty() || !self.destination_guard.is_empty()
    }

    /// Whether the destination's loops cannot serve as the fused ones, since those are wider or carry the source's
    /// results.
    pub fn rebuilds_destination(&self) -> bool {
        self.rebuilds_destination
    }

    /// How often each iteration of the source runs.
    pub fn coverage(&self) -> Coverage {
        self.coverage
    }

    /// The [cost](Nest::cost) of the fused nest.
    pub fn cost(&self) -> f64 {
        self.cost
    }

    /// Works out the bounds, guards and coverage that follow from `values`. It says nothing of dependences.
    pub(super) fn new(roles: Roles, depth: usize, values: Values, budget: &mut Budget) -> Result<Self, Refusal> {
        let Roles { destination, source, source_side } = roles;
        let old_loops: Vec<_> = destination.ranges().take(depth).cloned().collect();
        let wide_loops = widened(&old_loops, source, &values);
        // Widened loops run each iteration of the source once by construction.
        let is_known_exact = wide_loops.is_some();
        let loops = wide_loops.unwrap_or_else(|| old_loops.clone());
        let rebuilds_destination = source.has_results || loops != old_loops;
        let fused = FusedLoops::new(&loops)?;

        let destination_guard = if rebuilds_destination {
            fused.guard_for(conditions_of(old_loops.iter().enumerate())?, budget)?
        } else {
            Vec::new()
        };
        let replaced_loops = source.ranges().enumerate().filter(|&(level, _)| values[level].is_some());
        let source_domain = conditions_of(replaced_loops)?;
        let in_fused_loops =
            |condition: &Condition| condition.substitute(&|level| values[level].clone(), &fused.bounds);
        let required = source_domain.iter().map(in_fused_loops).collect::<Option<_>>().ok_or(Refusal::Slice)?;
        let source_guard = fused.guard_for(required, budget)?;

        let mut slice = Self {
            source_side,
            loops,
            values,
            source_guard,
            destination_guard,
            rebuilds_destination,
            coverage: Coverage::Exact,
            cost: 0.0,
        };
        if !is_known_exact {
            slice.coverage = slice.solve_coverage(&source_domain, &fused.conditions, budget)?;
        }
        slice.cost = cost::of_fusion(roles, &slice);
        Ok(slice)
    }

    /// Asks whether two iterations of the `fused` loops run the same one of the source, and then whether any of the
    /// `source_domain` is left out.
    fn solve_coverage(
        &self,
        source_domain: &[Condition],
        fused: &[Condition],
        budget: &mut Budget,
    ) -> Result<Coverage, Unknown> {
        let mut pairs = Encoding::new();
        for instance in [Instance::Source, Instance::Target] {
            pairs.require(instance, fused.iter().chain(&self.source_guard));
        }
        self.values.iter().flatten().for_each(|value| pairs.require_equal(value, value));
        for variable in (0..self.depth()).map(Index::of_loop) {
            if pairs.may_differ(&variable, &variable, budget)? {
                return Ok(Coverage::Repeated);
            }
        }
        let variables = (0..self.values.len()).map(|level| self.values[level].is_some().then(|| Index::of_loop(level)));
        let needed = Image { coordinates: variables.collect(), conditions: source_domain.iter().collect() };
        let reached = Image { coordinates: self.values.clone(), conditions: fused.iter().collect() };
        Ok(if needed.is_covered_by(&[reached], budget)? { Coverage::Exact } else { Coverage::Partial })
    }

    /// The number of the source's loops that go away.
    pub fn removed_loops(&self) -> usize {
        self.values.iter().flatten().count()
    }

    /// The variable of the source's loop at `level`, where the loops that stay follow the fused ones.
    pub(super) fn variable(&self, level: usize) -> Index {
        if let Some(Some(value)) = self.values.get(level) {
            return value.clone();
        }
        let removed_outside = self.values.iter().take(level).flatten().count();
        Index::of_loop(self.depth() + level - removed_outside)
    }

    /// Whether the source's iterations plainly run once each, in their old order.
    pub(super) fn keeps_order(&self) -> bool {
        let follows = |level: usize| self.values.get(level)?.as_ref()?.offset_from(&Index::of_loop(level));
        self.coverage == Coverage::Exact
            && self.removed_loops() == self.depth()
            && (0..self.depth()).all(|level| follows(level).is_some())
    }

    /// Whether each fused loop takes the place of the source's loop of the same level, with the same values.
    pub(super) fn is_identity(&self) -> bool {
        let is_same = |(level, value): (usize, &Index)| *value == Index::of_loop(level);
        self.keeps_order() && self.values.iter().flatten().enumerate().all(is_same)
    }
}

/// The conditions of some loops, each given with its level.
fn conditions_of<'a>(loops: impl Iterator<Item = (usize, &'a IndexRange)>) -> Result<Vec<Condition>, Unknown> {
    let mut conditions = Vec::new();
    for (level, range) in loops {
        conditions.extend(range.conditions(level).ok_or(Unknown::Overflow)?);
    }
    Ok(conditions)
}

/// What holds in every iteration of the fused loops.
pub(super) struct FusedLoops {
    pub conditions: Vec<Condition>,
    pub bounds: SmallVec<[Bounds; 4]>,
    /// Whether every point within the bounds is an iteration.
    is_box: bool,
}

impl FusedLoops {
    pub fn new(loops: &[IndexRange]) -> Result<Self, Unknown> {
        let conditions = conditions_of(loops.iter().enumerate())?;
        let is_constant = |bound: &Index| bound.as_constant().is_some();
        let is_box =
            loops.iter().all(|range| range.step == 1 && range.lower.iter().chain(&range.upper).all(is_constant));
        Ok(Self { conditions, bounds: IndexRange::nested_bounds(loops), is_box })
    }

    /// Those of `conditions` that need a test at run time.
    fn guard_for(&self, conditions: Vec<Condition>, budget: &mut Budget) -> Result<Vec<Condition>, Unknown> {
        let mut guard = Vec::new();
        for condition in conditions {
            if !guard.contains(&condition) && self.may_break(&condition, budget)? {
                guard.push(condition);
            }
        }
        Ok(guard)
    }

    /// Whether `condition` is false in some iteration.
    fn may_break(&self, condition: &Condition, budget: &mut Budget) -> Result<bool, Unknown> {
        if self.conditions.contains(condition) || condition.holds_throughout(&self.bounds) {
            return Ok(false);
        }
        // A linear expression takes its extremes at the corners of a box, which the bounds have just tested.
        if self.is_box && !condition.index().divides_loops() {
            return Ok(true);
        }
        let mut points = Encoding::new();
        points.require(Instance::Source, &self.conditions);
        let index = condition.index();
        match condition {
            Condition::NonNegative(_) => points.may_be_negative(index, budget),
            Condition::Zero(_) => points.may_differ(index, &Index::default(), budget),
        }
    }
}
