//! The one check that decides whether a slice computes what the two nests do.

use tessir_ir_core::Op;

use super::nest::OtherEffects;
use super::slice::Roles;
use super::{Coverage, Nest, Refusal, Side, Slice};
use crate::access::{Access, Index, Instance};
use crate::dependence::{Conflict, first_reversed};
use crate::presburger::Budget;

/// What each pair of accesses costs the budget, beside the solver's steps. So a nest that has taken in thousands of
/// different accesses of one buffer stops growing. Otherwise each further fusion would be slower than the last.
const STEPS_PER_PAIR: usize = 16;

/// A refusal, and the shift that may lift it.
pub(super) struct Obstacle {
    pub refusal: Refusal,
    pub remedy: Option<Delay>,
}

/// Running the second nest `iterations` later in the fused loop at `level`.
#[derive(Clone, Copy)]
pub(super) struct Delay {
    pub level: usize,
    pub iterations: i64,
}

impl<T: Into<Refusal>> From<T> for Obstacle {
    fn from(refusal: T) -> Self {
        Self { refusal: refusal.into(), remedy: None }
    }
}

/// Checks every dependence against the fused schedule.
///
/// A slice that is not [exact](Coverage::Exact) also needs that nothing but the destination sees what the source
/// writes.
pub(super) fn check(roles: Roles, slice: &Slice, budget: &mut Budget) -> Result<(), Obstacle> {
    check_other_effects(roles, slice)?;
    if slice.coverage() != Coverage::Exact {
        return Ok(check_recomputation(roles, slice, budget)?);
    }
    let placed = slice.place(roles.source)?;
    if !slice.keeps_order() {
        check_own_order(&placed, slice, budget)?;
    }
    check_order_between(&placed, roles.destination, slice, budget)
}

fn reversal(earlier: Op, later: Op) -> Refusal {
    Refusal::FusionDependence { earlier, later }
}

/// Effects that have no subscripts keep their order with each other, and with all that they may touch.
fn check_other_effects(roles: Roles, slice: &Slice) -> Result<(), Refusal> {
    let (first, second): (OtherEffects, _) = roles.source_side.pick(roles.source.effects, roles.destination.effects);
    let clashes = [
        (first.observable, second.observable),
        // An assertion in a late iteration may be what keeps an early one of the second nest defined.
        (first.observable, second.fallible),
        (first.unknown, second.exposed),
        (first.exposed, second.unknown),
    ];
    if let Some((earlier, later)) = clashes.into_iter().find_map(|(earlier, later)| earlier.zip(later)) {
        return Err(reversal(earlier, later));
    }
    if slice.keeps_order() {
        return Ok(());
    }
    match roles.source.effects.observable {
        Some(op) => Err(reversal(op, op)),
        None if roles.source.has_results => Err(Refusal::Slice),
        None => Ok(()),
    }
}

/// The source's own dependences keep their direction.
fn check_own_order(accesses: &[Access], slice: &Slice, budget: &mut Budget) -> Result<(), Refusal> {
    let original: Vec<_> = (0..slice.values().len()).map(|level| slice.variable(level)).collect();
    first_reversed(accesses, slice.depth(), &original, budget)?
        .map_or(Ok(()), |(earlier, later)| Err(reversal(earlier, later)))
}

/// Where the two touch one element, the first nest still does so no later than the second.
fn check_order_between(
    placed: &[Access],
    destination: &Nest,
    slice: &Slice,
    budget: &mut Budget,
) -> Result<(), Obstacle> {
    for own in placed {
        let reads = if own.writes() { destination.loads(own.storage()) } else { &[] };
        for theirs in destination.stores(own.storage()).iter().chain(reads) {
            budget.spend(STEPS_PER_PAIR)?;
            let (earlier, later) = slice.source_side().pick(own, theirs);
            if let Some(conflict) = Conflict::new(earlier, later, slice.depth())
                && conflict.is_reversed(None, budget)?
            {
                let remedy = least_delay(&conflict, slice.depth(), budget);
                return Err(Obstacle { refusal: reversal(earlier.op(), later.op()), remedy });
            }
        }
    }
    Ok(())
}

/// The delay that lets the outermost loop that reverses `conflict` no longer do so.
fn least_delay(conflict: &Conflict, depth: usize, budget: &mut Budget) -> Option<Delay> {
    for level in 0..depth {
        let Some(mut pairs) = conflict.carried_by(level, Instance::Source) else { continue };
        if let Some(distance) = conflict.uniform_distance(level) {
            return Some(Delay { level, iterations: distance.checked_neg()? });
        }
        let distance = pairs.distance(level);
        if let Some(bounds) = pairs.polyhedron.bounds(&distance, budget).ok()? {
            return Some(Delay { level, iterations: bounds.min?.checked_neg()? });
        }
    }
    None
}

/// Iterations may be dropped or repeated if each stands alone, and runs right before whatever reads its results.
fn check_recomputation(roles: Roles, slice: &Slice, budget: &mut Budget) -> Result<(), Refusal> {
    if roles.source_side != Side::First {
        return Err(Refusal::Slice);
    }
    let replaced = || slice.values().iter().enumerate().filter_map(|(level, value)| Some((level, value.as_ref()?)));
    for (storage, own) in &roles.source.uses {
        // An update in place must not run twice.
        if slice.coverage() == Coverage::Repeated && !own.reads.is_empty() && !own.writes.is_empty() {
            return Err(Refusal::Slice);
        }
        // No iteration of the replaced loops depends on another.
        let variables: Vec<_> = replaced().map(|(level, _)| (Index::of_loop(level), Index::of_loop(level))).collect();
        require_agreement(own.conflicts_with(own), &variables, budget)?;

        // The destination leaves the source's inputs and outputs alone, and reads only what has just been computed.
        let Some(received) = roles.destination.uses.get(storage) else { continue };
        if let (Some(earlier), Some(later)) = (own.all().next(), received.writes.first()) {
            return Err(reversal(earlier.op(), later.op()));
        }
        let values: Vec<_> = replaced().map(|(level, value)| (Index::of_loop(level), value.clone())).collect();
        require_agreement(own.conflicts_with(received), &values, budget)?;
    }
    Ok(())
}

/// Whenever a pair touches one element, each index of the earlier must equal its partner in the later.
fn require_agreement<'a>(
    pairs: impl Iterator<Item = (&'a Access, &'a Access)>,
    indices: &[(Index, Index)],
    budget: &mut Budget,
) -> Result<(), Refusal> {
    for (earlier, later) in pairs {
        budget.spend(1)?;
        let Some(mut executions) = Conflict::new(earlier, later, 0).map(|conflict| conflict.encode()) else { continue };
        for (own, theirs) in indices {
            if executions.may_differ(own, theirs, budget)? {
                return Err(reversal(earlier.op(), later.op()));
            }
        }
    }
    Ok(())
}
