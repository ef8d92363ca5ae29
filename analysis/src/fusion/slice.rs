//! Which iterations of the guest run in each iteration of the fused loops.

use std::sync::Arc;

use smallvec::SmallVec;

use super::widen::widened;
use super::{Nest, Refusal, cost};
use crate::access::{Access, Condition, Domain, Encoding, Image, Index, IndexRange, Instance};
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

/// How often each iteration of the guest runs.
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

/// For each loop of the guest's band, its variable in terms of the fused loops; `None` if it stays a loop.
pub(super) type Values = Vec<Option<Index>>;

/// Two nests in their roles.
#[derive(Clone, Copy)]
pub(super) struct Roles<'a> {
    pub host: &'a Nest,
    pub guest: &'a Nest,
    pub guest_side: Side,
}

/// A way to run the guest within the outer loops of the host. Levels in its indices are those of the fused loops.
#[derive(Clone, Debug)]
pub struct Slice {
    guest_side: Side,
    loops: Vec<IndexRange>,
    values: Values,
    guest_guard: Vec<Condition>,
    host_guard: Vec<Condition>,
    rebuilds_host: bool,
    coverage: Coverage,
    cost: f64,
}

impl Slice {
    /// The nest that moves.
    pub fn guest_side(&self) -> Side {
        self.guest_side
    }

    /// The number of fused loops.
    pub fn depth(&self) -> usize {
        self.loops.len()
    }

    /// The fused loops: the host's outer ones, widened where the guest needs more iterations.
    pub fn loops(&self) -> &[IndexRange] {
        &self.loops
    }

    /// For each loop of the guest's [band](Nest::band), the value that replaces it, or `None` if it stays.
    pub fn values(&self) -> &[Option<Index>] {
        &self.values
    }

    /// The iterations of the fused loops in which the guest runs.
    pub fn guest_guard(&self) -> &[Condition] {
        &self.guest_guard
    }

    /// The iterations of the fused loops in which the host runs. It is empty unless they were widened.
    pub fn host_guard(&self) -> &[Condition] {
        &self.host_guard
    }

    /// Whether either nest runs in only some iterations of the fused loops.
    pub fn is_guarded(&self) -> bool {
        !self.guest_guard.is_empty() || !self.host_guard.is_empty()
    }

    /// Whether the host's loops cannot serve as the fused ones, since those are wider or carry the guest's results.
    pub fn rebuilds_host(&self) -> bool {
        self.rebuilds_host
    }

    /// How often each iteration of the guest runs.
    pub fn coverage(&self) -> Coverage {
        self.coverage
    }

    /// The [cost](Nest::cost) of the fused nest.
    pub fn cost(&self) -> f64 {
        self.cost
    }

    /// Works out the bounds, guards and coverage that follow from `values`. It says nothing of dependences.
    pub(super) fn new(roles: Roles, depth: usize, values: Values, budget: &mut Budget) -> Result<Self, Refusal> {
        let Roles { host, guest, guest_side } = roles;
        let hosting: Vec<_> = host.ranges().take(depth).cloned().collect();
        let wide = widened(&hosting, guest, &values);
        let is_plainly_exact = wide.is_some();
        let loops = wide.unwrap_or_else(|| hosting.clone());
        let rebuilds_host = guest.has_results || loops != hosting;

        let fused = FusedLoops::new(&loops)?;
        let hosted = if rebuilds_host { conditions_of(hosting.iter().enumerate())? } else { Vec::new() };
        let host_guard = fused.guard_for(hosted, budget)?;
        let own = conditions_of(guest.ranges().enumerate().filter(|&(level, _)| values[level].is_some()))?;
        let placed = own.iter().map(|condition| condition.substitute(&|level| values[level].clone(), &fused.bounds));
        let guest_guard = fused.guard_for(placed.collect::<Option<_>>().ok_or(Refusal::Slice)?, budget)?;

        let coverage = Coverage::Exact;
        let mut slice = Self { guest_side, loops, values, guest_guard, host_guard, rebuilds_host, coverage, cost: 0.0 };
        if !is_plainly_exact {
            slice.coverage = slice.solve_coverage(&own, &fused.conditions, budget)?;
        }
        slice.cost = cost::of_fusion(roles, &slice);
        Ok(slice)
    }

    /// Asks whether two iterations of the `fused` loops run the same one of the guest, and then whether any that meets
    /// the guest's `own` conditions is left out.
    fn solve_coverage(&self, own: &[Condition], fused: &[Condition], budget: &mut Budget) -> Result<Coverage, Unknown> {
        let mut twins = Encoding::new();
        for instance in [Instance::Source, Instance::Target] {
            twins.require(instance, fused.iter().chain(&self.guest_guard));
        }
        self.values.iter().flatten().for_each(|value| twins.require_equal(value, value));
        for variable in (0..self.depth()).map(Index::of_loop) {
            if twins.may_differ(&variable, &variable, budget)? {
                return Ok(Coverage::Repeated);
            }
        }
        let variables =
            self.values.iter().enumerate().map(|(level, value)| value.as_ref().map(|_| Index::of_loop(level)));
        let needed = Image { coordinates: variables.collect(), conditions: own.iter().collect() };
        let reached = Image { coordinates: self.values.clone(), conditions: fused.iter().collect() };
        Ok(if needed.is_covered_by(&[reached], budget)? { Coverage::Exact } else { Coverage::Partial })
    }

    /// The number of the guest's loops that go away.
    pub(super) fn removed_loops(&self) -> usize {
        self.values.iter().flatten().count()
    }

    /// The variable of the guest's loop at `level`, where the loops that stay follow the fused ones.
    pub(super) fn variable(&self, level: usize) -> Index {
        if let Some(Some(value)) = self.values.get(level) {
            return value.clone();
        }
        let removed_outside = self.values.iter().take(level).flatten().count();
        Index::of_loop(self.depth() + level - removed_outside)
    }

    /// Whether the guest's iterations plainly run once each, in their old order.
    pub(super) fn keeps_order(&self) -> bool {
        let follows = |level: usize| self.values.get(level)?.as_ref()?.offset_from(&Index::of_loop(level));
        self.coverage == Coverage::Exact
            && self.removed_loops() == self.depth()
            && (0..self.depth()).all(|level| follows(level).is_some())
    }

    /// The accesses of `guest` as they are in the fused loops, by storage.
    pub(super) fn place(&self, guest: &Nest) -> Result<Vec<Access>, Unknown> {
        let accesses = guest.uses.values().flat_map(|uses| uses.all());
        let is_identity = |(level, value): (usize, &Index)| value.offset_from(&Index::of_loop(level)) == Some(0);
        if self.keeps_order() && self.values.iter().flatten().enumerate().all(is_identity) {
            return Ok(accesses.cloned().collect());
        }
        let fused = self.loops.iter().enumerate().filter_map(|(level, range)| range.conditions(level));
        let outer = Arc::new(Domain { conditions: fused.flatten().collect(), ..Domain::default() });
        let bounds = IndexRange::nested_bounds(&self.loops);
        let place = |access: &Access| {
            let depth = access.domain.depth + self.depth() - self.removed_loops();
            access.substitute(&outer, depth, &|level| Some(self.variable(level)), &bounds)
        };
        accesses.map(place).collect::<Option<_>>().ok_or(Unknown::Overflow)
    }
}

fn conditions_of<'a>(loops: impl Iterator<Item = (usize, &'a IndexRange)>) -> Result<Vec<Condition>, Unknown> {
    let mut conditions = Vec::new();
    for (level, range) in loops {
        conditions.extend(range.conditions(level).ok_or(Unknown::Overflow)?);
    }
    Ok(conditions)
}

/// What holds in every iteration of the fused loops.
struct FusedLoops {
    conditions: Vec<Condition>,
    bounds: SmallVec<[Bounds; 4]>,
    /// Whether every point within the bounds is an iteration.
    is_box: bool,
}

impl FusedLoops {
    fn new(loops: &[IndexRange]) -> Result<Self, Unknown> {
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
        let value = points.linear(Instance::Source, condition.index());
        let must_be_zero = matches!(condition, Condition::Zero(_));
        Ok(must_be_zero && points.polyhedron.admits(value.clone() + -1, budget)?
            || points.polyhedron.admits(-value + -1, budget)?)
    }
}
