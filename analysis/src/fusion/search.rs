//! Tries the proposed slices of a pair of nests and picks the best legal one.

use std::cmp::Reverse;

use tessir_ir_core::Ir;

use super::legality::{self, Delay, Obstacle};
use super::propose::{Proposal, proposals};
use super::slice::Roles;
use super::{Coverage, DependenceGraph, NodeId, Placement, Precondition, Refusal, Side, Slice, cost, vectorization};
use crate::access::{Access, Condition, Index};
use crate::presburger::{Budget, Unknown};

/// How often a slice is shifted to get around a dependence.
const MAX_SHIFTS: usize = 6;

/// Which pairs of nests to fuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strategy {
    /// Any two.
    Generic,
    /// The second reads storage that the first writes.
    ProducerConsumer,
    /// The two share storage, but the second reads nothing that the first writes.
    Sibling,
}

/// Which legal fusions are wanted.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Policy {
    /// Prefers depth to cost, and accepts any cost.
    pub maximal: bool,
    /// The fraction by which the fused nest may cost more than the two.
    pub compute_tolerance: f64,
    /// Refuses what would make an innermost loop harder to vectorise.
    pub keep_vectorizable: bool,
    /// Fuses exactly this many loops.
    pub depth: Option<usize>,
    /// Moves or guards no nest of a greater [size](super::Nest::size).
    pub max_rewritten_size: usize,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            maximal: false,
            compute_tolerance: 0.3,
            keep_vectorizable: false,
            depth: None,
            max_rewritten_size: usize::MAX,
        }
    }
}

/// A legal way to fuse two nests of a [`DependenceGraph`]. It holds until the graph changes.
#[derive(Clone, Debug)]
pub struct Fusion {
    pub(super) first: NodeId,
    pub(super) second: NodeId,
    pub(super) slice: Slice,
    pub(super) placed: Vec<Access>,
    placement: Placement,
}

impl Fusion {
    /// The first and the second nest.
    pub fn nests(&self) -> (NodeId, NodeId) {
        (self.first, self.second)
    }

    /// How their iterations interleave.
    pub fn slice(&self) -> &Slice {
        &self.slice
    }

    /// How they come to stand next to each other.
    pub fn placement(&self) -> &Placement {
        &self.placement
    }
}

impl DependenceGraph {
    /// A legal fusion of `depth` loops of the two, whatever it costs.
    pub fn can_fuse(
        &self,
        ir: &Ir,
        nests: (NodeId, NodeId),
        strategy: Strategy,
        depth: usize,
    ) -> Result<Fusion, Refusal> {
        self.best_fusion(ir, nests, strategy, &Policy { maximal: true, depth: Some(depth), ..Policy::default() })
    }

    /// The greatest depth at which fusing the two keeps every dependence.
    pub fn deepest_legal_depth(&self, ir: &Ir, nests: (NodeId, NodeId)) -> Result<usize, Refusal> {
        Ok(self
            .best_fusion(ir, nests, Strategy::Generic, &Policy { maximal: true, ..Policy::default() })?
            .slice
            .depth())
    }

    /// The legal fusion of the two that `policy` likes best: the one that removes most loops, and then the cheapest.
    pub fn best_fusion(
        &self,
        ir: &Ir,
        nests: (NodeId, NodeId),
        strategy: Strategy,
        policy: &Policy,
    ) -> Result<Fusion, Refusal> {
        let (first, second) = (self.current(nests.0), self.current(nests.1));
        let (earlier, later) = self.nest(first).zip(self.nest(second)).ok_or(Precondition::NotANest)?;
        if !earlier.root.is_before(ir, later.root) {
            return Err(Precondition::Order.into());
        }
        let lighter =
            if earlier.size() <= later.size() { [Side::First, Side::Second] } else { [Side::Second, Side::First] };
        let roles = lighter.map(|guest_side| {
            let (guest, host) = guest_side.pick(earlier, later);
            Roles { host, guest, guest_side }
        });
        let affordable = roles.iter().take_while(|roles| roles.guest.size() <= policy.max_rewritten_size).count();
        if affordable == 0 {
            return Err(Unknown::Exhausted.into());
        }
        match (strategy, earlier.produced_for(later).next().is_some()) {
            (Strategy::ProducerConsumer, false) => return Err(Precondition::NotAProducer.into()),
            (Strategy::Sibling, feeds) if feeds || earlier.shared_with(later).next().is_none() => {
                return Err(Precondition::NotSiblings.into());
            }
            _ => {}
        }
        let placement = self.placement(ir, first, second)?;
        let is_recomputable = earlier.size() <= policy.max_rewritten_size && self.writes_only_for(earlier, later);
        let slice = Search { ir, policy, is_recomputable, budget: Budget::default() }.best(&roles[..affordable])?;
        let placed = slice.place(slice.guest_side().pick(earlier, later).0)?;
        Ok(Fusion { first, second, slice, placed, placement })
    }
}

struct Search<'a> {
    ir: &'a Ir,
    policy: &'a Policy,
    /// Whether only the second nest sees what the first writes.
    is_recomputable: bool,
    budget: Budget,
}

impl Search<'_> {
    fn best(&mut self, roles: &[Roles]) -> Result<Slice, Refusal> {
        if let Some(slice) = self.lockstep(roles[0]) {
            return Ok(slice);
        }
        let mut candidates = Vec::new();
        for &roles in roles {
            let all = proposals(self.ir, roles, self.is_recomputable && roles.guest_side == Side::First);
            let wanted =
                all.into_iter().filter(|proposal| self.policy.depth.is_none_or(|depth| depth == proposal.depth));
            candidates.extend(wanted.map(|proposal| (self.gain(&proposal), roles, proposal)));
        }
        candidates.sort_by_key(|&(gain, ..)| Reverse(gain));

        let mut refusal = Refusal::from(Precondition::Depth);
        for equals in candidates.chunk_by(|a, b| a.0 == b.0) {
            let outcomes: Vec<_> =
                equals.iter().map(|(_, roles, proposal)| self.evaluate(*roles, proposal.clone())).collect();
            if let Some(slice) = outcomes.iter().flatten().min_by(|a, b| a.cost().total_cmp(&b.cost())) {
                return Ok(slice.clone());
            }
            // What stops the most modest proposal explains best why nothing works.
            refusal = outcomes.into_iter().find_map(Result::err).unwrap_or(refusal);
        }
        Err(refusal)
    }

    /// The common case, which nothing beats: equal bands that fuse as they stand.
    fn lockstep(&mut self, roles: Roles) -> Option<Slice> {
        let depth = roles.host.band.len();
        if !roles.host.ranges().eq(roles.guest.ranges()) || self.policy.depth.is_some_and(|wanted| wanted != depth) {
            return None;
        }
        self.attempt(roles, &Proposal::in_order(roles, depth)).ok()
    }

    /// Ranks proposals: by depth if maximal, then by the loops that they remove, then by leaving the guest's
    /// innermost loop innermost.
    fn gain(&self, Proposal { depth, values }: &Proposal) -> (usize, usize, bool) {
        let last = values.last().and_then(Option::as_ref);
        let stays_innermost = last.is_none_or(|value| value.slope(depth - 1) != Some(0) && !values.contains(&None));
        (if self.policy.maximal { *depth } else { 0 }, values.iter().flatten().count(), stays_innermost)
    }

    /// Tries `proposal`, and shifts it past the dependences that it reverses.
    fn evaluate(&mut self, roles: Roles, mut proposal: Proposal) -> Result<Slice, Refusal> {
        let Obstacle { refusal, mut remedy } = match self.attempt(roles, &proposal) {
            Ok(slice) => return Ok(slice),
            Err(obstacle) => obstacle,
        };
        for _ in 0..MAX_SHIFTS {
            let Some(shifted) = remedy.and_then(|delay| delayed(&proposal, delay, roles.guest_side)) else { break };
            proposal = shifted;
            match self.attempt(roles, &proposal) {
                Ok(slice) => return Ok(slice),
                Err(obstacle) => remedy = obstacle.remedy,
            }
        }
        Err(refusal)
    }

    fn attempt(&mut self, roles: Roles, proposal: &Proposal) -> Result<Slice, Obstacle> {
        let slice = Slice::new(roles, proposal.depth, proposal.values.clone(), &mut self.budget)?;
        if slice.coverage() != Coverage::Exact && !self.is_recomputable || !self.can_be_written(roles, &slice) {
            return Err(Refusal::Slice.into());
        }
        self.check_policy(roles, &slice)?;
        legality::check(roles, &slice, &mut self.budget)?;
        Ok(slice)
    }

    fn check_policy(&self, roles: Roles, slice: &Slice) -> Result<(), Refusal> {
        if self.policy.keep_vectorizable && vectorization::is_hindered(roles, slice) {
            return Err(Refusal::Vectorization);
        }
        if self.policy.maximal {
            return Ok(());
        }
        let extra_work = slice.cost() / (roles.host.cost() + roles.guest.cost()) - 1.0;
        if extra_work > self.policy.compute_tolerance {
            return Err(Refusal::Cost(extra_work));
        }
        if cost::overlaps_enough(roles, slice) { Ok(()) } else { Err(Refusal::Overlap) }
    }

    /// Whether affine ops can express the slice, and the host is small enough if it has to change.
    fn can_be_written(&self, roles: Roles, slice: &Slice) -> bool {
        let rebuilds_host = slice.rebuilds_host();
        let bounds =
            slice.loops().iter().filter(|_| rebuilds_host).flat_map(|range| range.lower().iter().chain(range.upper()));
        let guards = slice.guest_guard().iter().chain(slice.host_guard()).map(Condition::index);
        slice.values().iter().flatten().chain(guards).chain(bounds).all(|index| index.is_affine(self.ir))
            && (!rebuilds_host || roles.host.size() <= self.policy.max_rewritten_size)
    }
}

/// The proposal in which the second nest runs later by `delay`.
fn delayed(proposal: &Proposal, delay: Delay, guest_side: Side) -> Option<Proposal> {
    let lead = if guest_side == Side::First { delay.iterations } else { -delay.iterations };
    let shifted = |level| Index::of_loop(level).plus(if level == delay.level { lead } else { 0 });
    let values = proposal
        .values
        .iter()
        .map(|value| value.as_ref().map_or(Some(None), |value| value.substitute(&shifted, &[]).map(Some)));
    Some(Proposal { depth: proposal.depth, values: values.collect::<Option<_>>()? })
}
