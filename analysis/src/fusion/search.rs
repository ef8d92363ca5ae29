//! Tries the proposed slices of a pair of nests and picks the best legal one.
//!
//! Proposals are grouped by their [`Gain`], and the first group that has a legal slice wins. Within it, the slice with
//! the least [`Drawbacks`] does. A slice that reverses a dependence is shifted and tried again. Every slice that comes
//! out has passed [`legality::check`].

use std::cmp::Reverse;

use tessir_ir_core::Ir;

use super::legality::{self, Delay, Obstacle};
use super::propose::{Proposal, proposals};
use super::slice::Roles;
use super::{Coverage, Nest, Policy, Precondition, Refusal, Side, Slice, cost, vectorization};
use crate::access::{Condition, Index};
use crate::presburger::Budget;

/// How often a slice is shifted to get around a dependence.
const MAX_SHIFTS: usize = 6;

/// The legal slice that `policy` likes best, with either nest as the source.
///
/// `feeds_only_second` tells whether nothing but the second nest sees what the first writes.
pub(super) fn best_slice(
    ir: &Ir,
    (first, second): (&Nest, &Nest),
    policy: &Policy,
    feeds_only_second: &dyn Fn() -> bool,
) -> Result<Slice, Refusal> {
    let mut roles = [Side::First, Side::Second].map(|source_side| {
        let (source, destination) = source_side.pick(first, second);
        Roles { destination, source, source_side }
    });
    // Among equals the first wins, and it is cheaper to move the smaller nest.
    roles.sort_by_key(|roles| roles.source.size());
    let mut search = Search { ir, policy, is_recomputable: false, to_beat: None, budget: Budget::default() };
    if let Some(slice) = search.lockstep(roles[0]) {
        return Ok(slice);
    }
    let is_movable = |nest: &Nest| nest.size() <= policy.max_rewritten_size;
    search.is_recomputable = is_movable(first) && feeds_only_second();
    let candidates = search.candidates(roles.into_iter().filter(|roles| is_movable(roles.source)));

    let mut refusal = Refusal::from(Precondition::Depth);
    for equals in candidates.chunk_by(|a, b| a.gain == b.gain) {
        match search.best_of(equals) {
            Ok(slice) => return Ok(slice),
            // What stops the most modest proposal explains best why nothing works.
            Err(reason) => refusal = reason,
        }
    }
    Err(refusal)
}

struct Search<'a> {
    ir: &'a Ir,
    policy: &'a Policy,
    /// Whether iterations of the first nest may be dropped or repeated, as far as other ops are concerned.
    is_recomputable: bool,
    /// The drawbacks of the best slice so far. One that is no better is not worth a legality check.
    to_beat: Option<Drawbacks>,
    budget: Budget,
}

struct Candidate<'a> {
    roles: Roles<'a>,
    proposal: Proposal,
    gain: Gain,
}

/// What a proposal promises, in the order of importance.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Gain {
    /// 0 unless the policy is maximal.
    depth: usize,
    removed_loops: usize,
}

/// What speaks against a slice among those of equal [`Gain`], in the order of importance.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Drawbacks {
    adds_work: bool,
    /// Whether the source's innermost loop is no longer innermost, which mostly means longer strides.
    moves_innermost: bool,
    cost: f64,
}

impl Drawbacks {
    fn of(roles: Roles, slice: &Slice) -> Self {
        let keeps_no_loop = !slice.values().contains(&None);
        let is_innermost = |value: &Index| keeps_no_loop && value.slope(slice.depth() - 1) != Some(0);
        Self {
            adds_work: cost::extra_work(roles, slice) > 0.0,
            moves_innermost: matches!(slice.values().last(), Some(Some(value)) if !is_innermost(value)),
            cost: slice.cost(),
        }
    }
}

impl Search<'_> {
    /// The proposals that the policy allows, the most promising first.
    fn candidates<'a>(&self, roles: impl Iterator<Item = Roles<'a>>) -> Vec<Candidate<'a>> {
        let mut candidates = Vec::new();
        for roles in roles {
            let mut all = proposals(self.ir, roles, self.is_recomputable && roles.source_side == Side::First);
            all.retain(|proposal| self.policy.depth.is_none_or(|depth| depth == proposal.depth));
            for proposal in all {
                candidates.push(Candidate { roles, gain: self.gain(&proposal), proposal });
            }
        }
        candidates.sort_by_key(|candidate| Reverse(candidate.gain));
        candidates
    }

    /// The best legal slice that one of `candidates` leads to, or else why the first leads to none.
    fn best_of(&mut self, candidates: &[Candidate]) -> Result<Slice, Refusal> {
        let mut best = None;
        let mut refusal = None;
        for candidate in candidates {
            match self.evaluate(candidate.roles, candidate.proposal.clone()) {
                Ok(slice) => {
                    self.to_beat = Some(Drawbacks::of(candidate.roles, &slice));
                    best = Some(slice);
                }
                Err(reason) => refusal = refusal.or(Some(reason)),
            }
        }
        best.ok_or(refusal.unwrap_or(Refusal::Slice))
    }

    /// The common case, which nothing beats: equal bands that fuse as they stand.
    fn lockstep(&mut self, roles: Roles) -> Option<Slice> {
        let depth = roles.destination.band.len();
        let is_allowed = self.policy.depth.is_none_or(|wanted| wanted == depth);
        if !is_allowed || !roles.destination.ranges().eq(roles.source.ranges()) {
            return None;
        }
        self.attempt(roles, &Proposal::in_order(roles, depth)).ok()
    }

    fn gain(&self, Proposal { depth, values }: &Proposal) -> Gain {
        Gain { depth: if self.policy.maximal { *depth } else { 0 }, removed_loops: values.iter().flatten().count() }
    }

    /// Tries `proposal`, and shifts it past the dependences that it reverses.
    fn evaluate(&mut self, roles: Roles, mut proposal: Proposal) -> Result<Slice, Refusal> {
        let Obstacle { refusal, mut remedy } = match self.attempt(roles, &proposal) {
            Ok(slice) => return Ok(slice),
            Err(obstacle) => obstacle,
        };
        // A shift needs guards, which vectorisers do not take.
        if self.policy.keep_vectorizable {
            return Err(refusal);
        }
        for _ in 0..MAX_SHIFTS {
            let Some(shifted) = remedy.and_then(|delay| delayed(&proposal, delay, roles.source_side)) else { break };
            proposal = shifted;
            match self.attempt(roles, &proposal) {
                Ok(slice) => return Ok(slice),
                Err(obstacle) => remedy = obstacle.remedy,
            }
        }
        Err(refusal)
    }

    /// Makes the slice of `proposal` and tests it, with the cheap tests first.
    fn attempt(&mut self, roles: Roles, proposal: &Proposal) -> Result<Slice, Obstacle> {
        let protects_vectors = self.policy.keep_vectorizable && !vectorization::gain_together(self.ir, roles, proposal);
        if protects_vectors && vectorization::rules_out(roles, proposal) {
            return Err(Refusal::Vectorization.into());
        }
        let slice = Slice::new(roles, proposal.depth, proposal.values.clone(), &mut self.budget)?;
        let is_allowed = slice.coverage() == Coverage::Exact || self.is_recomputable;
        let is_beaten = self.to_beat.is_some_and(|best| best <= Drawbacks::of(roles, &slice));
        if !is_allowed || is_beaten || !self.can_be_written(&slice) {
            return Err(Refusal::Slice.into());
        }
        if protects_vectors && vectorization::is_hindered(roles, &slice) {
            return Err(Refusal::Vectorization.into());
        }
        self.check_policy(roles, &slice)?;
        legality::check(roles, &slice, &mut self.budget)?;
        Ok(slice)
    }

    fn check_policy(&self, roles: Roles, slice: &Slice) -> Result<(), Refusal> {
        if slice.rebuilds_destination() && roles.destination.size() > self.policy.max_rewritten_size {
            return Err(Refusal::Size);
        }
        if self.policy.maximal {
            return Ok(());
        }
        let extra_work = cost::extra_work(roles, slice);
        if extra_work > self.policy.compute_tolerance {
            return Err(Refusal::Cost(extra_work));
        }
        if cost::overlaps_enough(roles, slice) { Ok(()) } else { Err(Refusal::Overlap) }
    }

    /// Whether affine ops can express the slice.
    fn can_be_written(&self, slice: &Slice) -> bool {
        let new_loops = if slice.rebuilds_destination() { slice.loops() } else { &[] };
        let bounds = new_loops.iter().flat_map(|range| range.lower().iter().chain(range.upper()));
        let guards = slice.source_guard().iter().chain(slice.destination_guard()).map(Condition::index);
        slice.values().iter().flatten().chain(guards).chain(bounds).all(|index| index.is_affine(self.ir))
    }
}

/// The proposal in which the second nest runs later by `delay`.
fn delayed(proposal: &Proposal, delay: Delay, source_side: Side) -> Option<Proposal> {
    let lead = if source_side == Side::First { delay.iterations } else { -delay.iterations };
    let shifted = |level| Index::of_loop(level).plus(if level == delay.level { lead } else { 0 });
    let mut delayed = proposal.clone();
    for value in delayed.values.iter_mut().flatten() {
        *value = value.substitute(&shifted, &[])?;
    }
    Some(delayed)
}
