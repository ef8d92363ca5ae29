//! The cost model: the number of ops that run, with a guess for each trip count that is not constant.

use tessir_ir_core::{Ir, Op};

use super::slice::Roles;
use super::{Coverage, Slice};
use crate::access::{Accesses, Index, IndexRange};
use crate::statistics::weighted_cost;

pub(super) fn of_nest(ir: &Ir, root: Op, accesses: &Accesses) -> f64 {
    weighted_cost(ir, root, accesses, &|op| {
        accesses.range_of(op).map_or(IndexRange::NOMINAL_TRIPS, IndexRange::estimated_trips)
    })
}

/// One op for each iteration of each of some perfectly nested loops.
pub(super) fn of_control<'a>(loops: impl IntoIterator<Item = &'a IndexRange>) -> f64 {
    let iterations = loops.into_iter().scan(1.0, |outer, range| {
        *outer *= range.estimated_trips();
        Some(*outer)
    });
    iterations.sum()
}

pub(super) fn iterations<'a>(loops: impl IntoIterator<Item = &'a IndexRange>) -> f64 {
    loops.into_iter().map(IndexRange::estimated_trips).product()
}

/// The fused loops with a test for each guard, and the work of each nest as often as it runs there.
pub(super) fn of_fusion(Roles { destination, source, .. }: Roles, slice: &Slice) -> f64 {
    let receiving = || destination.ranges().take(slice.depth());
    let of_destination = destination.cost() - of_control(receiving());

    let loops_where = |stay| source.ranges().zip(slice.values()).filter(move |(_, value)| value.is_none() == stay);
    let needed = iterations(loops_where(false).map(|(range, _)| range));
    let runs = match slice.coverage() {
        Coverage::Exact => needed,
        Coverage::Partial => needed.min(iterations(receiving())),
        Coverage::Repeated => iterations(receiving()),
    };
    let of_source = runs * (source.work / needed.max(1.0) + of_control(loops_where(true).map(|(range, _)| range)));

    let guards = [slice.source_guard(), slice.destination_guard()].iter().filter(|guard| !guard.is_empty()).count();
    of_control(slice.loops()) + iterations(slice.loops()) * guards as f64 + of_destination + of_source
}

/// The fraction by which the fused nest costs more than the two.
pub(super) fn extra_work(Roles { destination, source, .. }: Roles, slice: &Slice) -> f64 {
    slice.cost() / (destination.cost() + source.cost()) - 1.0
}

/// Whether no fused loop is more than half as long again as the longer of the loops that it replaces.
pub(super) fn overlaps_enough(Roles { destination, source, .. }: Roles, slice: &Slice) -> bool {
    slice.loops().iter().zip(destination.ranges()).enumerate().all(|(level, (fused, receiving))| {
        let follows = |value: &Option<Index>| value.as_ref().is_some_and(|value| value.slope(level) != Some(0));
        let replaced = source.ranges().zip(slice.values()).filter(|(_, value)| follows(value));
        let longest = replaced.map(|(range, _)| range.estimated_trips()).fold(receiving.estimated_trips(), f64::max);
        fused.estimated_trips() <= 1.5 * longest
    })
}
