//! Decides how each holder of a block ends.

use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};
use tessir_ir_core::{Block, Op};

use super::plan::{Birth, Fate, HolderId, Passing, Plan};

/// The work that may go into telling which holder may own which memref at one exit.
const STEPS_PER_HOLDER: usize = 8;
const SPARE_STEPS: usize = 256;

/// The pairs of passes of which the first may own the buffer of the second.
type Loans = Vec<(usize, usize)>;

/// What happens in one block.
pub(super) struct Lives {
    pub(super) ops: Vec<Op>,
    /// Each comes after its sources.
    pub(super) holders: Vec<HolderId>,
    /// Positions in the plan.
    pub(super) handovers: Vec<usize>,
}

impl Lives {
    pub(super) fn new(ops: Vec<Op>) -> Self {
        Self { ops, holders: Vec::new(), handovers: Vec::new() }
    }
}

/// Until when other holders may need the buffer of one.
#[derive(Clone, Copy, Default)]
struct Borrowed {
    /// By any of them.
    until: usize,
    /// By those born before its own last use, which that user therefore knows nothing of.
    by_earlier_until: usize,
}

impl Plan {
    /// Decides the blocks of one op. A block is decided again if one of its first holders gains a lender.
    pub(super) fn decide(&mut self, blocks: Vec<(Block, Lives)>) {
        let mut pending: BTreeSet<_> = (0..blocks.len()).filter(|&at| !blocks[at].1.holders.is_empty()).collect();
        let positions: HashMap<_, _> = pending.iter().map(|&at| (blocks[at].0, at)).collect();
        while let Some(at) = pending.pop_first() {
            let lives = &blocks[at].1;
            self.decide_fates(lives);
            let reaching: Vec<_> =
                lives.holders.iter().copied().filter(|&id| self[id].fate == Fate::ReachesExit).collect();
            for &handover in &lives.handovers {
                let mut passes = std::mem::take(&mut self.handovers[handover].passes);
                let time = self.handovers[handover].time;
                if time < lives.ops.len() {
                    let is_moved = |from: HolderId| self[from].fate == Fate::Moved && self[from].last_use == time;
                    passes.iter_mut().for_each(|pass| pass.inherits = pass.from.is_some_and(is_moved));
                } else {
                    let mut budget = STEPS_PER_HOLDER * (lives.holders.len() + passes.len()) + SPARE_STEPS;
                    let mut borrowers = Vec::new();
                    if let Some((dropped, loans)) = self.divide(&reaching, &mut passes, &mut budget) {
                        self.handovers[handover].dropped = dropped;
                        for (lender, borrower) in loans {
                            borrowers.extend(self.lend(&passes[lender], &passes[borrower]));
                        }
                    } else {
                        self.handovers[handover].dropped.clone_from(&reaching);
                        borrowers = self.leave_to_run_time(&mut passes);
                    }
                    pending.extend(borrowers.iter().filter_map(|block| positions.get(block)));
                }
                self.handovers[handover].passes = passes;
            }
        }
    }

    fn decide_fates(&mut self, lives: &Lives) {
        let borrowed = self.borrowings(lives);
        let exit = lives.ops.len();
        let handovers =
            lives.handovers.iter().map(|&handover| &self.handovers[handover]).filter(|handover| handover.time < exit);
        let offered: HashSet<_> = handovers
            .flat_map(|handover| handover.passes.iter().filter_map(|pass| Some((pass.from?, handover.time))))
            .collect();
        for &id in &lives.holders {
            let borrowed = borrowed.get(&id).copied().unwrap_or_default();
            let holder = &mut self[id];
            let is_taken_over = holder.movable_at == Some(holder.last_use) && offered.contains(&(id, holder.last_use));
            holder.fate = match lives.ops.get(holder.last_use.max(borrowed.until)) {
                _ if !holder.birth.may_own() => Fate::Forgotten,
                _ if is_taken_over && borrowed.by_earlier_until < holder.last_use => Fate::Moved,
                Some(&next) => Fate::FreedBefore(next),
                None => Fate::ReachesExit,
            };
        }
    }

    fn borrowings(&self, lives: &Lives) -> HashMap<HolderId, Borrowed> {
        let mut borrowed = HashMap::<_, Borrowed>::new();
        let mut handed_on_until = HashMap::<_, usize>::new();
        for &id in lives.holders.iter().rev() {
            let holder = &self[id];
            let needed_until = holder.last_use.max(handed_on_until.get(&id).copied().unwrap_or_default());
            for &source in &holder.sources {
                let until = handed_on_until.entry(source).or_default();
                *until = needed_until.max(*until);
            }
            for &owner in holder.sources.iter().chain(&holder.lenders) {
                let loan = borrowed.entry(owner).or_default();
                loan.until = loan.until.max(needed_until);
                if holder.born < self[owner].last_use {
                    loan.by_earlier_until = loan.by_earlier_until.max(needed_until);
                }
            }
        }
        borrowed
    }

    /// Divides the buffers of the holders `reaching` an exit among its passes. Returns the holders that are not handed
    /// on themselves, and the loans; `None` if that takes more steps than `budget`.
    fn divide(
        &self,
        reaching: &[HolderId],
        passes: &mut [Passing],
        budget: &mut usize,
    ) -> Option<(Vec<HolderId>, Loans)> {
        // A value that stays in scope comes first, and so keeps what it owns.
        let mut takers = HashMap::<HolderId, Vec<usize>>::new();
        for (at, pass) in passes.iter_mut().enumerate() {
            let giver = pass.from.filter(|&from| self[from].fate == Fate::ReachesExit && !takers.contains_key(&from));
            pass.inherits = giver.is_some();
            pass.claims.clear();
            pass.claims_any = false;
            takers.extend(giver.map(|giver| (giver, vec![at])));
        }
        let dropped: Vec<_> = reaching.iter().copied().filter(|id| !takers.contains_key(id)).collect();
        let mut loans = Vec::new();
        for at in 0..passes.len() {
            let Some(from) = passes[at].from else { continue };
            for owner in self.possible_owners(from, budget)? {
                let earlier = takers.entry(owner).or_default();
                *budget = budget.checked_sub(earlier.len())?;
                loans.extend(earlier.iter().filter(|&&taker| taker != at).map(|&taker| (taker, at)));
                if earlier.first().is_none_or(|&first| passes[first].giver() != Some(owner)) {
                    earlier.push(at);
                    passes[at].claims.push(owner);
                }
            }
        }
        Some((dropped, loans))
    }

    /// Has the addresses decide: of the passes with one buffer, the first takes it. So each receiver has the one before it
    /// for a source. Returns the blocks to which that is new.
    fn leave_to_run_time(&mut self, passes: &mut [Passing]) -> Vec<Block> {
        for pass in passes.iter_mut() {
            pass.inherits = false;
            pass.claims.clear();
            pass.claims_any = pass.from.is_some_and(|from| self[from].birth != Birth::Outside);
        }
        let claiming: Vec<_> = passes.iter().filter(|pass| pass.claims_any).collect();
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
                owners.extend(
                    [id].iter().chain(&self[id].lenders).filter(|&&owner| self[owner].fate == Fate::ReachesExit),
                );
            }
        }
        owners.sort_unstable_by_key(|owner: &HolderId| owner.0);
        owners.dedup();
        Some(owners)
    }

    /// Notes that the receivers of one pass may own the buffer of those of another. Returns the blocks to which that is new.
    fn lend(&mut self, lender: &Passing, borrower: &Passing) -> Vec<Block> {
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
