//! A function's ops on one line, on which the time that contents must last is a few intervals.
//!
//! The start and the end of each op and the start of each block have a time. A definition comes before all that it
//! dominates, so control moves backwards only within a loop scope.

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;
use tessir_ir_core::{Block, Ir, Op, Region};

use super::ids::ScopeId;

pub(super) type Time = u32;

/// The times from `start` to `end`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Interval {
    pub(super) start: Time,
    pub(super) end: Time,
}

impl Interval {
    pub(super) const ALL: Self = Self { start: 0, end: Time::MAX };

    pub(super) fn at(time: Time) -> Self {
        Self { start: time, end: time }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ScopeKind {
    /// The regions of an op that may run them many times.
    Loop(Op),
    /// As `Loop`, for an op whose iterations may run at once.
    Parallel(Op),
    /// Blocks that branch back to the first of them.
    Cycle,
    /// A region to which control jumps from the start of its op, passing over the regions before it.
    Alternative { op_start: Time },
}

pub(super) struct Scope {
    pub(super) kind: ScopeKind,
    pub(super) span: Interval,
    parent: Option<ScopeId>,
    /// This scope or the nearest around it that is parallel.
    parallel: Option<ScopeId>,
}

/// The loops that run a read again and again for one definition.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Repetition {
    None,
    Single(ScopeId),
    Nested { outermost: ScopeId },
}

#[derive(Default)]
pub(super) struct Timeline {
    now: Time,
    current: Option<ScopeId>,
    scopes: Vec<Scope>,
}

impl Timeline {
    pub(super) fn tick(&mut self) -> Time {
        self.now += 1;
        self.now
    }

    pub(super) fn current_scope(&self) -> Option<ScopeId> {
        self.current
    }

    pub(super) fn scope(&self, id: ScopeId) -> &Scope {
        &self.scopes[id]
    }

    pub(super) fn enter(&mut self, kind: ScopeKind) {
        let id = ScopeId::new(self.scopes.len());
        let inherited = self.current.and_then(|parent| self.scopes[parent].parallel);
        let parallel = matches!(kind, ScopeKind::Parallel(_)).then_some(id).or(inherited);
        self.scopes.push(Scope { kind, span: Interval::at(self.now + 1), parent: self.current, parallel });
        self.current = Some(id);
    }

    pub(super) fn leave(&mut self) {
        if let Some(id) = self.current {
            self.scopes[id].span.end = self.now;
            self.current = self.scopes[id].parent;
        }
    }

    /// The span of the innermost parallel loop around `scope`, if its iterations share what is defined at `defined`.
    pub(super) fn sharing_loop(&self, scope: Option<ScopeId>, defined: Time) -> Option<Interval> {
        Some(self.scopes[self.scopes[scope?].parallel?].span).filter(|span| span.start > defined)
    }

    /// When contents that are made at `defined` must be intact for a read in `scope` that lasts until `end`.
    pub(super) fn lifetime(
        &self,
        defined: Time,
        mut end: Time,
        scope: Option<ScopeId>,
    ) -> (SmallVec<[Interval; 2]>, Repetition) {
        let (mut pieces, mut repetition) = (SmallVec::new(), Repetition::None);
        let around = std::iter::successors(scope, |&id| self.scopes[id].parent);
        for id in around.take_while(|&id| self.scopes[id].span.start > defined) {
            let Scope { kind, span, .. } = self.scopes[id];
            if let ScopeKind::Alternative { op_start } = kind {
                pieces.push(Interval { start: span.start, end });
                end = op_start;
            } else {
                pieces.retain(|piece: &mut Interval| piece.end > span.end);
                end = end.max(span.end);
                let is_first = repetition == Repetition::None;
                repetition = if is_first { Repetition::Single(id) } else { Repetition::Nested { outermost: id } };
            }
        }
        pieces.push(Interval { start: defined.min(end), end });
        (pieces, repetition)
    }
}

/// A block's turn on the timeline.
pub(super) struct Turn {
    pub(super) block: Block,
    /// Whether a cycle starts with the block.
    pub(super) opens_cycle: bool,
    /// How many cycles end with the block.
    pub(super) closed_cycles: usize,
}

/// The blocks of `region` in an order that respects dominance, with properly nested cycles over all backward edges.
pub(super) fn schedule(ir: &Ir, region: Region) -> SmallVec<[Turn; 1]> {
    let turn = |block| Turn { block, opens_cycle: false, closed_cycles: 0 };
    if let Some(block) = region.single_block(ir).filter(|block| block.successors(ir).is_empty()) {
        return [turn(block)].into();
    }
    let order = block_order(ir, region);
    let ranks: HashMap<Block, usize> = order.iter().copied().zip(0..).collect();
    let mut latches = vec![None; order.len()];
    for (rank, block) in order.iter().enumerate() {
        for header in block.successors(ir).iter().map(|successor| ranks[successor]).filter(|&header| header <= rank) {
            latches[header] = Some(rank);
        }
    }
    let mut turns: SmallVec<[Turn; 1]> = order.into_iter().map(turn).collect();
    let mut later_cycles: Vec<(usize, usize)> = Vec::new();
    for (header, latch) in latches.into_iter().enumerate().rev() {
        let Some(mut last) = latch else { continue };
        while let Some((_, inner_last)) = later_cycles.pop_if(|&mut (inner_header, _)| inner_header <= last) {
            last = last.max(inner_last);
        }
        later_cycles.push((header, last));
        turns[header].opens_cycle = true;
        turns[last].closed_cycles += 1;
    }
    turns
}

/// The order in which the blocks of `region` are analysed: reverse post-order, with unreachable blocks last.
///
/// It follows the text where it can, as a loop's body is usually
/// written before its exit, and an exit that came first would seem to be part of the loop.
pub fn block_order(ir: &Ir, region: Region) -> Vec<Block> {
    if let Some(block) = region.single_block(ir) {
        return vec![block];
    }
    let ranks: HashMap<Block, usize> = region.blocks(ir).zip(0..).collect();
    let in_text_order = |block: Block| {
        let mut successors = SmallVec::<[Block; 2]>::from_slice(block.successors(ir));
        successors.sort_unstable_by_key(|successor| ranks[successor]);
        (block, successors)
    };
    let (mut order, mut seen) = (Vec::new(), HashSet::new());
    for start in region.blocks(ir) {
        let earlier = order.len();
        let mut path = Vec::from_iter(seen.insert(start).then(|| in_text_order(start)));
        while let Some((block, successors)) = path.last_mut() {
            match successors.pop() {
                Some(next) => path.extend(seen.insert(next).then(|| in_text_order(next))),
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order[earlier..].reverse();
    }
    order
}
