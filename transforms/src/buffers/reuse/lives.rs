//! When each buffer that a function allocates is used, kept current while buffers are merged.

use hashbrown::HashMap;
use tessir_analysis::escape::{Escapes, Event, Fate, Mention, Summaries};
use tessir_dialects::interfaces::{IndexMap, view_index_map, view_source};
use tessir_dialects::memref;
use tessir_ir_core::{Ir, Op, SideTable, Value};

/// The position of an op in the text. A use in a region counts at the op of the buffer's own block that holds it.
pub(super) type Time = u32;

/// The live range of one allocation.
#[derive(Clone, Copy, Debug)]
pub(super) struct Life {
    pub(super) alloc: memref::Alloc,
    /// The first and the last use of the buffer or a view, be it only to make a view.
    pub(super) first: Time,
    pub(super) last: Time,
    pub(super) last_write: Time,
    /// From when other memrefs may reach the buffer. `last` and `last_write` are then `Time::MAX`.
    pub(super) escape: Time,
}

pub(super) struct Lives {
    times: SideTable<Op, Time>,
    escapes: Escapes,
    lives: HashMap<Value, Life>,
    /// For an allocation that is gone, the base that took its place.
    merged: HashMap<Value, Value>,
    /// The memrefs that show all of a contiguous allocation, in its order.
    is_whole: SideTable<Value, bool>,
}

impl Lives {
    pub(super) fn new(ir: &Ir, root: Op, summaries: &Summaries) -> Self {
        let mut times = SideTable::default();
        let mut is_whole = SideTable::<Value, bool>::default();
        for (op, time) in root.walk(ir).zip(0..) {
            times[op] = time;
            let &[result] = op.results(ir) else { continue };
            let keeps_all = || {
                matches!(
                    view_index_map(ir, result),
                    Some(IndexMap::Identity | IndexMap::Expand { .. } | IndexMap::Collapse(_))
                )
            };
            is_whole[result] = memref::Alloc::cast(ir, op).is_some() && result.ty(ir).layout(ir).is_none()
                || view_source(ir, result).is_some_and(|source| is_whole[source]) && keeps_all();
        }
        let escapes = Escapes::new(ir, root, summaries);
        let allocs = root.walk(ir).filter_map(|op| memref::Alloc::cast(ir, op));
        let life = |alloc: memref::Alloc| {
            let buffer = alloc.result(ir);
            (buffer, Life::new(ir, alloc, escapes.mentions(buffer), &times))
        };
        let lives = allocs.map(life).collect();
        Self { times, escapes, lives, merged: HashMap::new(), is_whole }
    }

    pub(super) fn time(&self, op: Op) -> Time {
        self.times[op]
    }

    pub(super) fn base(&self, value: Value) -> Value {
        let base = self.escapes.origins().base(value);
        std::iter::successors(Some(base), |base| self.merged.get(base).copied()).last().unwrap_or(base)
    }

    /// The life of the allocation that `value` lies in.
    pub(super) fn of(&self, value: Value) -> Option<Life> {
        self.lives.get(&self.base(value)).copied()
    }

    /// As `of`, if `value` shows all of an allocation that the block of `user` makes.
    pub(super) fn of_whole(&self, ir: &Ir, value: Value, user: Op) -> Option<Life> {
        self.of(value).filter(|life| self.is_whole[value] && life.alloc.block(ir) == user.block(ir))
    }

    /// Replaces the allocation of `gone` with `value`, which must dominate its uses.
    pub(super) fn merge(&mut self, ir: &mut Ir, gone: Life, value: Value) {
        let base = self.base(value);
        if let Some(kept) = self.lives.get_mut(&base) {
            kept.first = kept.first.min(gone.first);
            kept.last = kept.last.max(gone.last);
            kept.last_write = kept.last_write.max(gone.last_write);
            kept.escape = kept.escape.min(gone.escape);
            if gone.alloc.alignment(ir) > kept.alloc.alignment(ir) {
                ir.set_attr(kept.alloc, "alignment", gone.alloc.attr(ir, "alignment"));
            }
        }
        self.merged.insert(gone.alloc.result(ir), base);
        ir.replace(gone.alloc, &[value]);
    }
}

impl Life {
    fn new(ir: &Ir, alloc: memref::Alloc, mentions: &[Mention], times: &SideTable<Op, Time>) -> Self {
        let born = times[*alloc];
        let mut life = Self { alloc, first: Time::MAX, last: born, last_write: born, escape: Time::MAX };
        if !alloc.discardable_attrs(ir).is_empty() {
            life.escape_at(born);
        }
        for mention in mentions {
            match alloc.block(ir).and_then(|block| mention.op.ancestor_in(ir, block)) {
                Some(user) => life.use_at(times[user], mention.events),
                None => life.escape_at(born),
            }
        }
        life
    }

    fn use_at(&mut self, time: Time, events: Fate) {
        if !events.is_contained() {
            return self.escape_at(time);
        }
        self.first = self.first.min(time);
        self.last = self.last.max(time);
        if events.has(Event::Written) {
            self.last_write = self.last_write.max(time);
        }
    }

    fn escape_at(&mut self, time: Time) {
        self.first = self.first.min(time);
        self.escape = self.escape.min(time);
        self.last = Time::MAX;
        self.last_write = Time::MAX;
    }
}
