//! Which iterations of the guest run in each iteration of the fused loops.

use std::sync::Arc;

use smallvec::SmallVec;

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
        let mut loops: Vec<_> = host.ranges().take(depth).cloned().collect();
        let is_plainly_exact = widen(&mut loops, guest, &values);
        if !is_plainly_exact {
            loops = host.ranges().take(depth).cloned().collect();
        }
        let rebuilds_host = guest.has_results || !loops.iter().eq(host.ranges().take(depth));
        let (guest_guard, host_guard, coverage) = (Vec::new(), Vec::new(), Coverage::Exact);
        let mut slice = Self { guest_side, loops, values, guest_guard, host_guard, rebuilds_host, coverage, cost: 0.0 };

        let fused = conditions_of(slice.loops.iter().enumerate())?;
        let bounds = IndexRange::nested_bounds(&slice.loops);
        if rebuilds_host {
            slice.host_guard =
                not_implied(conditions_of(host.ranges().take(depth).enumerate())?, &fused, &bounds, budget)?;
        }
        let own = conditions_of(guest.ranges().enumerate().filter(|&(level, _)| slice.values[level].is_some()))?;
        let placed = own.iter().map(|condition| condition.substitute(&|level| slice.values[level].clone(), &bounds));
        slice.guest_guard = not_implied(placed.collect::<Option<_>>().ok_or(Refusal::Slice)?, &fused, &bounds, budget)?;
        if !is_plainly_exact {
            slice.coverage = slice.solve_coverage(&own, &fused, budget)?;
        }
        slice.cost = cost::of_fusion(roles, &slice);
        Ok(slice)
    }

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
        self.values
            .get(level)
            .cloned()
            .flatten()
            .unwrap_or_else(|| Index::of_loop(self.depth() + level - self.values.iter().take(level).flatten().count()))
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

/// Those of `conditions` that need a test at run time where `known` holds.
fn not_implied(
    conditions: Vec<Condition>,
    known: &[Condition],
    bounds: &[Bounds],
    budget: &mut Budget,
) -> Result<Vec<Condition>, Unknown> {
    let mut needed = Vec::new();
    for condition in conditions {
        if known.contains(&condition) || needed.contains(&condition) || condition.holds_throughout(bounds) {
            continue;
        }
        let mut points = Encoding::new();
        points.require(Instance::Source, known);
        let value = points.linear(Instance::Source, condition.index());
        let may_exceed =
            matches!(condition, Condition::Zero(_)) && points.polyhedron.admits(value.clone() + -1, budget)?;
        if may_exceed || points.polyhedron.admits(-value + -1, budget)? {
            needed.push(condition);
        }
    }
    Ok(needed)
}

/// If `values` only permutes, reverses and shifts loops, widens `loops` to hold all of the guest's iterations.
/// Returns whether that succeeded.
fn widen(loops: &mut [IndexRange], guest: &Nest, values: &Values) -> bool {
    let mut unmatched: SmallVec<[bool; 8]> = SmallVec::from_elem(true, loops.len());
    let mut matched = values.iter().zip(guest.ranges()).filter_map(|(value, range)| Some((value.as_ref()?, range)));
    let all_fit = matched.all(|(value, range)| {
        let hull = range_of_fused_loop(value, range, values).and_then(|(level, needed)| {
            std::mem::take(&mut unmatched[level]).then_some((level, hull(&loops[level], &needed)?))
        });
        hull.map(|(level, hull)| loops[level] = hull).is_some()
    });
    all_fit && !unmatched.contains(&true)
}

/// For `value = ±t + offset`, the level of `t` and a range that it must cover for the value to cover `range`.
fn range_of_fused_loop(value: &Index, range: &IndexRange, values: &Values) -> Option<(usize, IndexRange)> {
    let (moving, offset) = value.split(|atom, _| atom.uses_loop(&|_| true));
    let &[(ref atom, sign @ (1 | -1))] = moving.terms() else { return None };
    let shifted = |bounds: &[Index]| -> Option<SmallVec<[Index; 1]>> {
        let shift = |bound: &Index| bound.substitute(&|level| values[level].clone(), &[])?.minus(&offset);
        bounds.iter().map(|bound| if sign > 0 { shift(bound) } else { shift(bound)?.scaled(-1)?.plus(1) }).collect()
    };
    let (lower, upper) = (shifted(&range.lower)?, shifted(&range.upper)?);
    let needed = if sign > 0 {
        IndexRange { lower, upper, step: range.step }
    } else {
        IndexRange { lower: upper, upper: lower, step: 1 }
    };
    Some((atom.as_loop()?, needed))
}

/// A range that holds both, from the bounds that differ by constants.
fn hull(a: &IndexRange, b: &IndexRange) -> Option<IndexRange> {
    let looser = |own: &[Index], theirs: &[Index], outwards: i64| {
        let pick = |own: &Index| {
            theirs.iter().find_map(|theirs| {
                Some(if theirs.offset_from(own)?.signum() == outwards { theirs } else { own }.clone())
            })
        };
        Some(own.iter().filter_map(pick).collect::<SmallVec<[Index; 1]>>()).filter(|bounds| !bounds.is_empty())
    };
    let is_aligned = a.step == b.step && a.lower[0].offset_from(&b.lower[0]).is_some_and(|offset| offset % a.step == 0);
    let step = if is_aligned { a.step } else { 1 };
    Some(IndexRange { lower: looser(&a.lower, &b.lower, -1)?, upper: looser(&a.upper, &b.upper, 1)?, step })
}
