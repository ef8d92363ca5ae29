//! The ops that the greedy driver has yet to visit.

use std::collections::{BTreeMap, VecDeque};

use hashbrown::HashMap;

use crate::{Id, Op};

/// A queue that holds no op twice.
///
/// A visit to a loop can cost as much as its body, and every change within the body touches the loop. Such an op is
/// therefore *deferred* until the rest has settled. Otherwise a chain of `n` dead ops would cost `n` visits to the loop.
#[derive(Default)]
pub(super) struct Worklist {
    queue: VecDeque<Op>,
    /// By their depth of nesting. The deepest go first, as their changes touch the others.
    deferred: BTreeMap<usize, VecDeque<Op>>,
    /// A bit for each op, in words of 64. A function's ids lie close together, but may start anywhere.
    members: HashMap<usize, u64>,
}

impl Worklist {
    pub(super) fn new(ops: Vec<Op>) -> Self {
        let mut worklist = Self::default();
        for &op in &ops {
            worklist.toggle(op);
        }
        Self { queue: ops.into(), ..worklist }
    }

    pub(super) fn contains(&self, op: Op) -> bool {
        let (word, bit) = word_and_bit(op);
        self.members.get(&word).is_some_and(|bits| bits & bit != 0)
    }

    /// Appends an op that is not on the list.
    pub(super) fn push(&mut self, op: Op) {
        self.toggle(op);
        self.queue.push_back(op);
    }

    /// As [`push`](Self::push), to come after all ops that are pushed, and after those deferred at a greater depth.
    pub(super) fn defer(&mut self, op: Op, depth: usize) {
        self.toggle(op);
        self.deferred.entry(depth).or_default().push_back(op);
    }

    pub(super) fn pop(&mut self) -> Option<Op> {
        let op = self.queue.pop_front().or_else(|| self.pop_deferred())?;
        self.toggle(op);
        Some(op)
    }

    fn pop_deferred(&mut self) -> Option<Op> {
        let mut deepest = self.deferred.last_entry()?;
        let op = deepest.get_mut().pop_front();
        if deepest.get().is_empty() {
            deepest.remove();
        }
        op
    }

    fn toggle(&mut self, op: Op) {
        let (word, bit) = word_and_bit(op);
        *self.members.entry(word).or_default() ^= bit;
    }
}

fn word_and_bit(op: Op) -> (usize, u64) {
    (op.index() / 64, 1 << (op.index() % 64))
}
