//! What is known of memory at one point of a walk.
//!
//! Facts carry the time at which they were learned, and each storage the times at which it was last read and written,
//! so that forgetting all about a storage takes constant time.

use hashbrown::{HashMap, HashSet};
use tessir_analysis::storage::{StorageId, StorageMap};
use tessir_dialects::affine::AccessOp;
use tessir_ir_core::{Block, Ir, Op, Value};

use super::element::{Family, Offsets, locate};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Time(u64);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct FamilyId(usize);

/// An element of memory, or for a vector access a block of them.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Element {
    storage: StorageId,
    family: FamilyId,
    offsets: Offsets,
}

/// An element held `value` at `time`.
struct Fact {
    value: Value,
    time: Time,
    /// Only the ops that follow in this block, and those within them, may rely on it.
    block: Block,
    /// The store that put the value there, unless a load has read it since.
    unread_store: Option<Op>,
}

/// When a storage was last touched in one way.
#[derive(Clone, Copy, Default)]
struct Clock {
    last: Time,
    last_family: Option<FamilyId>,
    /// The last time that was not through `last_family`.
    before_family: Time,
}

impl Clock {
    fn tick(&mut self, now: Time, family: Option<FamilyId>) {
        if family != self.last_family {
            self.before_family = self.last;
            self.last_family = family;
        }
        self.last = now;
    }

    /// The last time that was not through `family`, whose own accesses update their facts one by one.
    fn last_outside(self, family: FamilyId) -> Time {
        if self.last_family == Some(family) { self.before_family } else { self.last }
    }
}

#[derive(Clone, Copy, Default)]
struct Clocks {
    read: Clock,
    written: Clock,
}

pub(super) struct Contents<'a> {
    storage: &'a StorageMap,
    families: HashMap<Family, FamilyId>,
    facts: HashMap<Element, Fact>,
    clocks: HashMap<StorageId, Clocks>,
    open_blocks: HashSet<Block>,
    now: Time,
    last_unknown_effect: Time,
    /// Facts up to this time are hidden.
    horizon: Time,
}

impl<'a> Contents<'a> {
    pub(super) fn new(storage: &'a StorageMap) -> Self {
        Self {
            storage,
            families: HashMap::new(),
            facts: HashMap::new(),
            clocks: HashMap::new(),
            open_blocks: HashSet::new(),
            now: Time::default(),
            last_unknown_effect: Time::default(),
            horizon: Time::default(),
        }
    }

    pub(super) fn enter(&mut self, block: Block) {
        self.open_blocks.insert(block);
    }

    pub(super) fn leave(&mut self, block: Block) {
        self.open_blocks.remove(&block);
    }

    /// Hides all facts until [`reveal`](Self::reveal) gets the result.
    pub(super) fn hide_all(&mut self) -> Time {
        std::mem::replace(&mut self.horizon, self.now)
    }

    pub(super) fn reveal(&mut self, horizon: Time) {
        self.horizon = horizon;
    }

    pub(super) fn element(&mut self, ir: &Ir, access: AccessOp) -> Element {
        let (family, offsets) = locate(ir, self.storage, access);
        let next = FamilyId(self.families.len());
        Element {
            storage: self.storage.of(access.memref(ir)),
            family: *self.families.entry(family).or_insert(next),
            offsets,
        }
    }

    /// The value that `element` is known to hold.
    pub(super) fn value_of(&self, element: &Element) -> Option<Value> {
        let fact = self.facts.get(element)?;
        let is_visible = self.open_blocks.contains(&fact.block) && fact.time > self.horizon;
        let is_current = self.is_untouched_since(fact.time, element, |clocks| clocks.written);
        (is_visible && is_current).then_some(fact.value)
    }

    /// Notes a load that stays.
    pub(super) fn load(&mut self, element: Element, value: Value, block: Block) {
        let time = self.tick();
        self.clocks.entry(element.storage).or_default().read.tick(time, Some(element.family));
        self.facts.insert(element, Fact { value, time, block, unread_store: None });
    }

    /// Notes a store, and gives the earlier store that it makes needless.
    pub(super) fn store(&mut self, element: Element, value: Value, store: Op, block: Block) -> Option<Op> {
        let is_unread =
            |fact: &&Fact| fact.block == block && self.is_untouched_since(fact.time, &element, |clocks| clocks.read);
        let overwritten = self.facts.get(&element).filter(is_unread).and_then(|fact| fact.unread_store);
        self.forget(&element);
        let time = self.tick();
        self.facts.insert(element, Fact { value, time, block, unread_store: Some(store) });
        overwritten
    }

    /// Notes that `element` may have been written.
    pub(super) fn forget(&mut self, element: &Element) {
        let time = self.tick();
        self.clocks.entry(element.storage).or_default().written.tick(time, Some(element.family));
        self.facts.remove(element);
    }

    /// Notes that any part of `memref` may have been read.
    pub(super) fn read_any(&mut self, memref: Value) {
        let time = self.tick();
        self.clocks.entry(self.storage.of(memref)).or_default().read.tick(time, None);
    }

    /// Notes that any part of `memref` may have been written.
    pub(super) fn write_any(&mut self, memref: Value) {
        let time = self.tick();
        self.clocks.entry(self.storage.of(memref)).or_default().written.tick(time, None);
    }

    /// Notes an op of unknown effects.
    pub(super) fn touch_exposed(&mut self) {
        self.last_unknown_effect = self.tick();
    }

    fn is_untouched_since(&self, time: Time, element: &Element, clock: impl Fn(&Clocks) -> Clock) -> bool {
        self.clocks.get(&element.storage).is_none_or(|clocks| clock(clocks).last_outside(element.family) < time)
            && (self.last_unknown_effect < time || !self.storage.is_exposed(element.storage))
    }

    fn tick(&mut self) -> Time {
        self.now.0 += 1;
        self.now
    }
}
