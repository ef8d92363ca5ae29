//! Numbers the ops of a function, so that a live range is a few intervals, as in linear-scan register allocation.
//!
//! The start and the end of each op and the start of each block have a time. A definition comes before all that it
//! dominates, so control moves backwards only within a loop scope.
//!
//! ```mlir
//! %t = ...
//! scf.if %c {
//!   %new = tensor.insert %x into %t[%i] : tensor<8xf32>
//! } else {
//!   %old = tensor.extract %t[%j] : tensor<8xf32>
//! }
//! ```
//!
//! The live range of `%t` for the read is two intervals: from the definition to the `scf.if`, and from the `else` to
//! the read. The write lies in the hole between them.

use smallvec::SmallVec;
use tessir_ir_core::Op;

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

/// A set of times, which tells in constant time whether an interval holds any.
pub(super) struct TimeSet {
    /// For each time up to one past the latest member, how many members are earlier.
    earlier: Vec<u32>,
}

impl TimeSet {
    pub(super) fn meets(&self, interval: Interval) -> bool {
        let earlier_than = |time: usize| self.earlier[time.min(self.earlier.len() - 1)];
        earlier_than(interval.start as usize) < earlier_than(interval.end.saturating_add(1) as usize)
    }
}

impl FromIterator<Time> for TimeSet {
    fn from_iter<I: IntoIterator<Item = Time>>(times: I) -> Self {
        let mut earlier = vec![0];
        for time in times {
            let next = time as usize + 1;
            earlier.resize(earlier.len().max(next + 1), 0);
            earlier[next] = 1;
        }
        for time in 1..earlier.len() {
            earlier[time] += earlier[time - 1];
        }
        Self { earlier }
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
    /// A region or a block to which control jumps from one time alone, passing over what lies between.
    Alternative { from: Time },
}

/// A stretch of the timeline that runs repeatedly, or not at all. Scopes nest.
pub(super) struct Scope {
    pub(super) kind: ScopeKind,
    pub(super) span: Interval,
    parent: Option<ScopeId>,
    /// This scope or the nearest around it that is parallel.
    parallel: Option<ScopeId>,
}

/// The loops that hold a read but not the definition that it reads.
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

    /// When the innermost loop around `scope` starts, or else the function.
    pub(super) fn loop_start(&self, scope: Option<ScopeId>) -> Time {
        let mut around = self.around(scope).map(|id| &self.scopes[id]);
        around.find(|it| !matches!(it.kind, ScopeKind::Alternative { .. })).map_or(0, |it| it.span.start)
    }

    fn around(&self, scope: Option<ScopeId>) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(scope, |&id| self.scopes[id].parent)
    }

    /// The span of the innermost parallel loop around `scope`.
    pub(super) fn parallel_loop(&self, scope: Option<ScopeId>) -> Option<Interval> {
        Some(self.scopes[self.scopes[scope?].parallel?].span)
    }

    /// The live range of contents that are made at `defined`, for a read in `scope` that lasts until `end`.
    ///
    /// It goes outwards from the read. A branch leaves a hole for what control passes over. A loop keeps the contents
    /// live for its next iteration, which closes the holes within it.
    pub(super) fn live_range(
        &self,
        defined: Time,
        mut end: Time,
        scope: Option<ScopeId>,
    ) -> (SmallVec<[Interval; 2]>, Repetition) {
        let mut pieces = SmallVec::new();
        let mut repetition = Repetition::None;
        for id in self.around(scope).take_while(|&id| self.scopes[id].span.start > defined) {
            let Scope { kind, span, .. } = self.scopes[id];
            if let ScopeKind::Alternative { from } = kind {
                pieces.push(Interval { start: span.start, end });
                end = from;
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
