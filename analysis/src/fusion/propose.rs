//! Guesses at how the loops of two nests correspond. A wrong guess does no harm, as `legality` checks each.
//!
//! A guess comes from equating subscripts. If the source writes `%a[%i, %j]` and the destination reads `%a[%l, %k]`,
//! the proposal is `i = l, j = k`.

use tessir_ir_core::Ir;

use super::cost;
use super::slice::{Roles, Values};
use crate::access::{Access, Index, IndexRange};
use crate::presburger::Bounds;

/// How many pairs of accesses have their subscripts equated, in all and for the writes of one storage.
const MAX_PAIRS: usize = 12;
const MAX_PAIRS_PER_STORAGE: usize = 4;

/// A slice to try.
#[derive(Clone, PartialEq)]
pub(super) struct Proposal {
    pub depth: usize,
    pub values: Values,
}

impl Proposal {
    /// Each of the outer `depth` loops of the source joins the destination's of the same level.
    pub fn in_order(roles: Roles, depth: usize) -> Self {
        let values = (0..roles.source.band.len()).map(|level| (level < depth).then(|| Index::of_loop(level)));
        Self { depth, values: values.collect() }
    }

    /// Gives each of the outer `depth` loops of the destination a loop of the source: the one that `solution` ties to
    /// it, or else a free one.
    fn one_to_one(roles: Roles, depth: usize, solution: &Values) -> Option<Self> {
        let is_usable = |value: &Index| value.uses_loop(|_| true) && !value.uses_loop(|level| level >= depth);
        let mut values: Values = solution.iter().map(|value| value.clone().filter(is_usable)).collect();
        for (level, fused) in roles.destination.ranges().take(depth).enumerate() {
            if values.iter().flatten().any(|value| value.uses_loop(|used| used == level)) {
                continue;
            }
            // No subscript ties this loop to one of the source. It takes a free one, of the same length if possible,
            // and the two start together.
            let mut free = roles.source.ranges().enumerate().filter(|&(own, _)| values[own].is_none());
            let is_as_long = |range: &IndexRange| range.estimated_trips() == fused.estimated_trips();
            let (own, range) = free.clone().find(|(_, range)| is_as_long(range)).or_else(|| free.next())?;
            let offset = if is_as_long(range) { range.lower()[0].offset_from(&fused.lower()[0]) } else { None };
            values[own] = Index::of_loop(level).plus(offset.unwrap_or(0));
        }
        Some(Self { depth, values })
    }

    /// Just the iterations that `solution` says the outer `depth` loops of the destination need.
    fn on_demand(depth: usize, solution: &Values) -> Option<Self> {
        let is_usable = |value: &Index| !value.uses_loop(|level| level >= depth);
        let values: Values = solution.iter().map(|value| value.clone().filter(is_usable)).collect();
        values.iter().any(Option::is_some).then_some(Self { depth, values })
    }

    /// Whether the fused loops have as many iterations as the loops that they replace, as when they tile those.
    fn may_be_exact(&self, roles: Roles) -> bool {
        let replaced = roles.source.ranges().zip(&self.values).filter(|(_, value)| value.is_some());
        cost::iterations(replaced.map(|(range, _)| range))
            == cost::iterations(roles.destination.ranges().take(self.depth))
    }
}

/// Distinct proposals at every depth. With `is_recomputable`, also ones that drop or repeat iterations.
pub(super) fn proposals(ir: &Ir, roles: Roles, is_recomputable: bool) -> Vec<Proposal> {
    let mut solutions = Vec::new();
    for (own, theirs) in access_pairs(roles).take(MAX_PAIRS) {
        push_new(&mut solutions, solve(ir, roles, own, theirs));
    }
    push_new(&mut solutions, Some(vec![None; roles.source.band.len()]));
    let mut proposals = Vec::new();
    for depth in (1..=roles.destination.band.len()).rev() {
        if depth <= roles.source.band.len() {
            push_new(&mut proposals, Some(Proposal::in_order(roles, depth)));
        }
        for solution in &solutions {
            push_new(&mut proposals, Proposal::one_to_one(roles, depth, solution));
            let on_demand = Proposal::on_demand(depth, solution);
            push_new(&mut proposals, on_demand.filter(|proposal| is_recomputable || proposal.may_be_exact(roles)));
        }
    }
    proposals
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: Option<T>) {
    if let Some(item) = item.filter(|item| !list.contains(item)) {
        list.push(item);
    }
}

/// Pairs of an access of the source and one of the destination to the same storage, those with a write first.
fn access_pairs<'a>(roles: Roles<'a>) -> impl Iterator<Item = (&'a Access, &'a Access)> {
    let Roles { destination, source, .. } = roles;
    let shared = move || source.shared_with(destination).map(move |id| (&source.uses[&id], &destination.uses[&id]));
    let conflicts = shared().flat_map(|(own, theirs)| own.conflicts_with(theirs).take(MAX_PAIRS_PER_STORAGE));
    let reads = shared().flat_map(|(own, theirs)| own.reads.iter().zip(&theirs.reads));
    conflicts.chain(reads)
}

/// The iteration of the source in which `own` touches the element that `theirs` does.
fn solve(ir: &Ir, roles: Roles, own: &Access, theirs: &Access) -> Option<Values> {
    if own.base() != theirs.base() {
        return None;
    }
    let shape = own.base().ty(ir).shape(ir)?;
    let bounds = IndexRange::nested_bounds(roles.destination.ranges());
    let mut values = vec![None; roles.source.band.len()];
    // A reshape spreads a loop over several dimensions by division; their row-major sum is free of it again.
    let mut unknown = Index::default();
    let mut known = Index::default();
    let mut stride = 1;
    for ((own, theirs), size) in own.subscripts().iter().zip(theirs.subscripts()).zip(shape).rev() {
        if let (Some(own), Some(theirs)) = (own, theirs) {
            unknown = unknown.plus_multiple(own, stride)?;
            known = known.plus_multiple(theirs, stride)?;
            if !unknown.divides_loops() {
                split_into_digits(&unknown, &known, &bounds, &mut values)?;
            } else if let Some(size) = size.fixed() {
                stride = stride.checked_mul(size)?;
                continue;
            }
        }
        unknown = Index::default();
        known = Index::default();
        stride = 1;
    }
    Some(values)
}

/// Solves `unknown == known` for the source's loops, read as the digits of a number in a mixed radix.
///
/// `6 * i + j == t` gives `i = t floordiv 6` and `j = t mod 6`.
fn split_into_digits(unknown: &Index, known: &Index, bounds: &[Bounds], values: &mut Values) -> Option<()> {
    let (digits, offset) = unknown.split(|atom, _| atom.as_loop().is_some());
    let mut digits: Vec<_> =
        digits.terms().iter().filter_map(|(atom, weight)| Some((atom.as_loop()?, *weight))).collect();
    digits.sort_by_key(|&(_, weight)| std::cmp::Reverse(weight.unsigned_abs()));
    let mut rest = known.clone().minus(&offset)?;
    for (level, weight) in digits {
        let digit = rest.scaled(weight.signum())?.floor_div(weight.checked_abs()?, bounds)?;
        rest = rest.plus_multiple(&digit, -weight)?;
        if let Some(value) = values.get_mut(level) {
            value.get_or_insert(digit);
        }
    }
    Some(())
}
