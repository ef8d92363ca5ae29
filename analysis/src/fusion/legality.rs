//! The one check that decides whether a slice computes what the two nests do.
//!
//! Before fusion, all of the first nest runs before all of the second. So wherever the two touch one element and one of
//! them writes, the first must still do so in an iteration of the fused loops that is no later.
//!
//! ```mlir
//! affine.for %i = 0 to 8 { affine.store %x, %a[%i] : memref<8xf32> }
//! affine.for %j = 0 to 7 { %y = affine.load %a[%j + 1] : memref<8xf32> }
//! ```
//!
//! Under `i = j` the load of `%a[1]` would come one iteration before its store. The check refuses that, and reports
//! that a [`Delay`] of one iteration may help.

use tessir_ir_core::Op;

use super::relocate::Relocator;
use super::slice::Roles;
use super::{Coverage, Nest, Refusal, Side, Slice};
use crate::access::{Access, Index, Instance};
use crate::dependence::{Conflict, first_reversed};
use crate::presburger::Budget;

/// What each pair of accesses costs the budget, beside the solver's steps. This stops a nest from growing once it has
/// thousands of different accesses of one buffer, where each further fusion would be slower than the last.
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
    if !slice.keeps_order() {
        check_own_order(roles.source, slice, budget)?;
    }
    check_order_between(roles, slice, budget)
}

fn reversal(earlier: Op, later: Op) -> Refusal {
    Refusal::FusionDependence { earlier, later }
}

/// Effects that have no subscripts keep their order with each other, and with all that they may touch.
fn check_other_effects(roles: Roles, slice: &Slice) -> Result<(), Refusal> {
    let (first, second) = roles.source_side.pick(roles.source.effects, roles.destination.effects);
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
fn check_own_order(source: &Nest, slice: &Slice, budget: &mut Budget) -> Result<(), Refusal> {
    let accesses = Relocator::new(slice)?.relocate_all(source)?;
    let original: Vec<_> = (0..slice.values().len()).map(|level| slice.variable(level)).collect();
    match first_reversed(&accesses, slice.depth(), &original, budget)? {
        Some((earlier, later)) => Err(reversal(earlier, later)),
        None => Ok(()),
    }
}

/// Where the two touch one element, the first nest still does so no later than the second.
fn check_order_between(roles: Roles, slice: &Slice, budget: &mut Budget) -> Result<(), Obstacle> {
    let Roles { destination, source, source_side } = roles;
    let mut relocator = Relocator::new(slice)?;
    for own in source.shared_with(destination).flat_map(|storage| source.uses[&storage].all()) {
        let writes = destination.stores(own.storage());
        let reads = if own.writes() { destination.loads(own.storage()) } else { &[] };
        if writes.is_empty() && reads.is_empty() {
            continue;
        }
        let own = &relocator.relocate(own)?;
        // The accesses that joined last lag the most. They are the likeliest to conflict, and need the longest delay.
        for theirs in writes.iter().rev().chain(reads.iter().rev()) {
            budget.spend(STEPS_PER_PAIR)?;
            let (earlier, later) = source_side.pick(own, theirs);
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

/// The least delay after which the outermost loop that reverses `conflict` keeps its order.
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
    let same_iteration: Vec<_> = replaced().map(|(level, _)| (Index::of_loop(level), Index::of_loop(level))).collect();
    let sliced_iteration: Vec<_> = replaced().map(|(level, value)| (Index::of_loop(level), value.clone())).collect();
    for (storage, own) in &roles.source.uses {
        // An update in place must not run twice.
        if slice.coverage() == Coverage::Repeated && !own.reads.is_empty() && !own.writes.is_empty() {
            return Err(Refusal::Slice);
        }
        // No iteration of the replaced loops depends on another.
        require_agreement(own.conflicts_with(own), &same_iteration, budget)?;

        // The destination leaves the source's inputs and outputs alone, and reads only what has just been computed.
        let Some(received) = roles.destination.uses.get(storage) else { continue };
        if let (Some(earlier), Some(later)) = (own.all().next(), received.writes.first()) {
            return Err(reversal(earlier.op(), later.op()));
        }
        require_agreement(own.conflicts_with(received), &sliced_iteration, budget)?;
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
        let Some(mut executions) = Conflict::new(earlier, later, 0).and_then(|conflict| conflict.encode()) else {
            continue;
        };
        for (own, theirs) in indices {
            if executions.may_differ(own, theirs, budget)? {
                return Err(reversal(earlier.op(), later.op()));
            }
        }
    }
    Ok(())
}
