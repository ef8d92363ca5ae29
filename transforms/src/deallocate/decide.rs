//! Decides how each holder of a block ends: it moves, it is freed, or it reaches the block's exit.
//!
//! ```mlir
//! %a = memref.alloc() : memref<4xf32>
//! %b = memref.alloc() : memref<4xf32>
//! %either = arith.select %c, %a, %b : memref<4xf32>
//! %x = memref.load %b[%i] : memref<4xf32>
//! %y = memref.load %either[%i] : memref<4xf32>
//! ```
//!
//! The select is the last use of `%a`, so `%a` moves into it. `%b` is used again, so `%either` only borrows from it,
//! and `%b` is freed after the last use of either. The invariant is that no holder is freed while a borrower lives.

use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};
use tessir_ir_core::{Block, Op};

use super::plan::{BufferFlow, Ending, Handover, HolderId, HolderKind, Plan};

/// The work that may go into telling which holder may own which memref at one exit.
const STEPS_PER_HOLDER: usize = 8;
const SPARE_STEPS: usize = 256;

/// The pairs of flows of which the first may own the buffer of the second.
type Loans = Vec<(usize, usize)>;

/// The part of a plan that belongs to one block.
pub(super) struct BlockPlan {
    pub(super) ops: Vec<Op>,
    /// Each comes after its sources.
    pub(super) holders: Vec<HolderId>,
    /// Positions in the plan.
    pub(super) handovers: Vec<usize>,
}

impl BlockPlan {
    pub(super) fn new(ops: Vec<Op>) -> Self {
        Self { ops, holders: Vec::new(), handovers: Vec::new() }
    }
}

/// Until when other holders may need the buffer of one.
#[derive(Clone, Copy, Default)]
struct Borrowed {
    /// By any of them.
    until: usize,
    /// By those that are defined before its own last use. That user knows nothing of them, so it must not take the
    /// buffer over while they live.
    by_earlier_until: usize,
}

impl Plan {
    /// Decides the blocks of one op. A block is decided again if one of its first holders gains a lender.
    pub(super) fn decide(&mut self, blocks: Vec<(Block, BlockPlan)>) {
        let mut pending: BTreeSet<_> = (0..blocks.len()).filter(|&at| !blocks[at].1.holders.is_empty()).collect();
        let positions: HashMap<_, _> = pending.iter().map(|&at| (blocks[at].0, at)).collect();
        while let Some(at) = pending.pop_first() {
            let block_plan = &blocks[at].1;
            self.decide_endings(block_plan);
            let reaching: Vec<_> =
                block_plan.holders.iter().copied().filter(|&id| self[id].ending == Ending::ReachesExit).collect();
            for &handover in &block_plan.handovers {
                if self.handovers[handover].time < block_plan.ops.len() {
                    self.decide_within_block(handover);
                } else {
                    let changed = self.decide_exit(handover, block_plan.holders.len(), &reaching);
                    pending.extend(changed.iter().filter_map(|block| positions.get(block)));
                }
            }
        }
    }

    /// Before the exit, a flow takes ownership along only from a holder that moves there.
    fn decide_within_block(&mut self, handover: usize) {
        let Handover { time, flows, .. } = &mut self.handovers[handover];
        for flow in flows {
            let from = flow.from.map(|from| &self.holders[from.0]);
            flow.inherits = from.is_some_and(|from| from.ending == Ending::Moved && from.last_use == *time);
        }
    }

    /// Hands on or drops each of the holders `reaching` the exit. Returns the blocks that must be decided again.
    fn decide_exit(&mut self, handover: usize, holder_count: usize, reaching: &[HolderId]) -> Vec<Block> {
        let mut flows = std::mem::take(&mut self.handovers[handover].flows);
        let mut budget = STEPS_PER_HOLDER * (holder_count + flows.len()) + SPARE_STEPS;
        let mut changed = Vec::new();
        if let Some((dropped, loans)) = self.assign_owners(reaching, &mut flows, &mut budget) {
            self.handovers[handover].dropped = dropped;
            for (lender, borrower) in loans {
                changed.extend(self.lend(&flows[lender], &flows[borrower]));
            }
        } else {
            self.handovers[handover].dropped = reaching.to_vec();
            changed = self.leave_to_run_time(&mut flows);
        }
        self.handovers[handover].flows = flows;
        changed
    }

    fn decide_endings(&mut self, block_plan: &BlockPlan) {
        let borrowed = self.borrowings(block_plan);
        let exit = block_plan.ops.len();
        let mut offered = HashSet::new();
        for handover in block_plan.handovers.iter().map(|&handover| &self.handovers[handover]) {
            if handover.time < exit {
                offered.extend(handover.flows.iter().filter_map(|flow| Some((flow.from?, handover.time))));
            }
        }
        for &id in &block_plan.holders {
            let borrowed = borrowed.get(&id).copied().unwrap_or_default();
            let holder = &mut self[id];
            let is_taken_over = holder.movable_at == Some(holder.last_use) && offered.contains(&(id, holder.last_use));
            holder.ending = if !holder.kind.may_own() {
                Ending::OwnsNothing
            } else if is_taken_over && borrowed.by_earlier_until < holder.last_use {
                Ending::Moved
            } else {
                // Times count from 1, so this is the op after the last use.
                let next = block_plan.ops.get(holder.last_use.max(borrowed.until));
                next.map_or(Ending::ReachesExit, |&next| Ending::FreedBefore(next))
            };
        }
    }

    fn borrowings(&self, block_plan: &BlockPlan) -> HashMap<HolderId, Borrowed> {
        let mut borrowed = HashMap::<_, Borrowed>::new();
        let mut handed_on_until = HashMap::<_, usize>::new();
        for &id in block_plan.holders.iter().rev() {
            let holder = &self[id];
            let needed_until = holder.last_use.max(handed_on_until.get(&id).copied().unwrap_or_default());
            for &source in &holder.sources {
                let until = handed_on_until.entry(source).or_default();
                *until = needed_until.max(*until);
            }
            for &owner in holder.sources.iter().chain(&holder.lenders) {
                let loan = borrowed.entry(owner).or_default();
                loan.until = loan.until.max(needed_until);
                if holder.defined_at < self[owner].last_use {
                    loan.by_earlier_until = loan.by_earlier_until.max(needed_until);
                }
            }
        }
        borrowed
    }

    /// Divides the buffers of the holders `reaching` an exit among its flows. Returns the holders that are not handed
    /// on themselves, and the loans; `None` if that takes more steps than `budget`.
    fn assign_owners(
        &self,
        reaching: &[HolderId],
        flows: &mut [BufferFlow],
        budget: &mut usize,
    ) -> Option<(Vec<HolderId>, Loans)> {
        // A value that stays in scope comes first, and so keeps what it owns.
        let mut takers = HashMap::<HolderId, Vec<usize>>::new();
        for (at, flow) in flows.iter_mut().enumerate() {
            let giver =
                flow.from.filter(|&from| self[from].ending == Ending::ReachesExit && !takers.contains_key(&from));
            flow.inherits = giver.is_some();
            flow.claims.clear();
            flow.claims_any = false;
            takers.extend(giver.map(|giver| (giver, vec![at])));
        }
        let dropped: Vec<_> = reaching.iter().copied().filter(|id| !takers.contains_key(id)).collect();
        let mut loans = Vec::new();
        for at in 0..flows.len() {
            let Some(from) = flows[at].from else { continue };
            for owner in self.possible_owners(from, budget)? {
                let earlier = takers.entry(owner).or_default();
                *budget = budget.checked_sub(earlier.len())?;
                loans.extend(earlier.iter().filter(|&&taker| taker != at).map(|&taker| (taker, at)));
                if earlier.first().is_none_or(|&first| flows[first].giver() != Some(owner)) {
                    earlier.push(at);
                    flows[at].claims.push(owner);
                }
            }
        }
        Some((dropped, loans))
    }

    /// Lets the addresses decide at run time: of the flows with one buffer, the first takes it. Each receiver therefore
    /// gets the one before it as a source. Returns the blocks whose holders have changed.
    fn leave_to_run_time(&mut self, flows: &mut [BufferFlow]) -> Vec<Block> {
        for flow in flows.iter_mut() {
            flow.inherits = false;
            flow.claims.clear();
            flow.claims_any = flow.from.is_some_and(|from| self[from].kind != HolderKind::Outside);
        }
        let claiming: Vec<_> = flows.iter().filter(|flow| flow.claims_any).collect();
        let mut changed = Vec::new();
        for pair in claiming.windows(2) {
            for (&earlier, &later) in pair[0].receivers.iter().zip(&pair[1].receivers) {
                if !self[later].sources.contains(&earlier) {
                    self[later].sources.push(earlier);
                    changed.push(self[later].block);
                }
            }
        }
        changed
    }

    /// The holders that reach the exit of their block and may own the buffer of `holder`.
    fn possible_owners(&self, holder: HolderId, budget: &mut usize) -> Option<Vec<HolderId>> {
        let mut pending = vec![holder];
        let mut seen = HashSet::new();
        let mut owners = Vec::new();
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                *budget = budget.checked_sub(1 + self[id].sources.len() + self[id].lenders.len())?;
                pending.extend(&self[id].sources);
                let candidates = std::iter::once(id).chain(self[id].lenders.iter().copied());
                owners.extend(candidates.filter(|&owner| self[owner].ending == Ending::ReachesExit));
            }
        }
        owners.sort_unstable_by_key(|owner: &HolderId| owner.0);
        owners.dedup();
        Some(owners)
    }

    /// Notes that the receivers of one flow may own the buffer of those of another. Returns the blocks whose holders
    /// have changed.
    fn lend(&mut self, lender: &BufferFlow, borrower: &BufferFlow) -> Vec<Block> {
        let mut changed = Vec::new();
        for (&lender, &borrower) in lender.receivers.iter().zip(&borrower.receivers) {
            if !self[borrower].lenders.contains(&lender) {
                self[borrower].lenders.push(lender);
                changed.push(self[borrower].block);
            }
        }
        changed
    }
}
