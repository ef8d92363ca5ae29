//! The cost model: the number of ops that run, with a guess for each trip count that is not constant.
//!
//! Each iteration of a loop and each test of a guard counts as an op. Two loops of 8 iterations with 3 ops each cost
//! `2 * 8 * (1 + 3) = 64`, and fused they cost `8 * (1 + 6) = 56`.

use tessir_ir_core::{Ir, Op};

use super::slice::Roles;
use super::{Coverage, Slice};
use crate::access::{Accesses, Index, IndexRange};
use crate::statistics::weighted_cost;

/// By what factor a fused loop may be longer than the longer of the loops that it replaces.
const MAX_STRETCH: f64 = 1.5;

pub(super) fn of_nest(ir: &Ir, root: Op, accesses: &Accesses) -> f64 {
    let trips = |op| accesses.range_of(op).map_or(IndexRange::NOMINAL_TRIPS as f64, IndexRange::estimated_trips);
    weighted_cost(ir, root, accesses, &trips)
}

/// One op for each iteration of each of some perfectly nested loops.
pub(super) fn of_control<'a>(loops: impl IntoIterator<Item = &'a IndexRange>) -> f64 {
    let mut iterations = 1.0;
    let mut total = 0.0;
    for range in loops {
        iterations *= range.estimated_trips();
        total += iterations;
    }
    total
}

/// How often the innermost body of some perfectly nested loops runs.
pub(super) fn iterations<'a>(loops: impl IntoIterator<Item = &'a IndexRange>) -> f64 {
    loops.into_iter().map(IndexRange::estimated_trips).product()
}

/// The fused loops with a test for each guard, and the work of each nest as often as it runs there.
pub(super) fn of_fusion(Roles { destination, source, .. }: Roles, slice: &Slice) -> f64 {
    let old_loops = || destination.ranges().take(slice.depth());
    let of_destination = destination.cost() - of_control(old_loops());

    let source_loops = || source.ranges().zip(slice.values());
    let replaced_loops = source_loops().filter(|(_, value)| value.is_some()).map(|(range, _)| range);
    let kept_loops = source_loops().filter(|(_, value)| value.is_none()).map(|(range, _)| range);
    let runs_before = iterations(replaced_loops);
    let runs_after = match slice.coverage() {
        Coverage::Exact => runs_before,
        Coverage::Partial => runs_before.min(iterations(old_loops())),
        Coverage::Repeated => iterations(old_loops()),
    };
    let of_one_run = source.work / runs_before.max(1.0) + of_control(kept_loops);

    let guards = [slice.source_guard(), slice.destination_guard()].iter().filter(|guard| !guard.is_empty()).count();
    let of_guards = iterations(slice.loops()) * guards as f64;
    of_control(slice.loops()) + of_guards + of_destination + runs_after * of_one_run
}

/// The fraction by which the fused nest costs more than the two.
pub(super) fn extra_work(Roles { destination, source, .. }: Roles, slice: &Slice) -> f64 {
    slice.cost() / (destination.cost() + source.cost()) - 1.0
}

/// Whether no fused loop is stretched by more than [`MAX_STRETCH`].
pub(super) fn overlaps_enough(Roles { destination, source, .. }: Roles, slice: &Slice) -> bool {
    slice.loops().iter().zip(destination.ranges()).enumerate().all(|(level, (fused, old))| {
        let follows = |value: &Option<Index>| value.as_ref().is_some_and(|value| value.slope(level) != Some(0));
        let replaced = source.ranges().zip(slice.values()).filter(|(_, value)| follows(value));
        let longest = replaced.map(|(range, _)| range.estimated_trips()).fold(old.estimated_trips(), f64::max);
        fused.estimated_trips() <= MAX_STRETCH * longest
    })
}
