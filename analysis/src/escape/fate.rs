//! What may happen to a buffer.

use std::fmt;

/// One thing that may happen to a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// An op or a callee reads its elements through a memref.
    Read,
    /// An op or a callee writes its elements through a memref.
    Written,
    /// A `memref.dealloc` of the memref, or of a view, frees it.
    Freed,
    /// It is freed under another name, by a callee, or by another op.
    FreedElsewhere,
    /// It becomes a memref that may also have other buffers: the result of a select, a region or a call, or an
    /// argument of a block.
    Joined,
    /// Its function returns it.
    Returned,
    /// It becomes an element of another memref, through which anything may happen to it.
    Stored,
    /// Code that cannot be seen may reach it from now on: it has the address, a tensor of it, or the memref itself.
    /// Such code may read and write it at any time.
    Kept,
}

impl Event {
    const ALL: [Self; 8] = [
        Self::Read,
        Self::Written,
        Self::Freed,
        Self::FreedElsewhere,
        Self::Joined,
        Self::Returned,
        Self::Stored,
        Self::Kept,
    ];
}

/// All that may happen to a buffer: a set of [`Event`]s.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Fate(u8);

impl Fate {
    /// The set of these events.
    pub fn of(events: &[Event]) -> Self {
        events.iter().fold(Self::default(), |fate, &event| fate.with(event))
    }

    /// Whether `event` may happen.
    pub fn has(self, event: Event) -> bool {
        self.0 & 1 << event as u8 != 0
    }

    /// Whether one of `events` may happen.
    pub fn has_any(self, events: &[Event]) -> bool {
        events.iter().any(|&event| self.has(event))
    }

    /// Whether the buffer is [local](Self::is_local) and never joined, so that only the memref, its views and the
    /// callees that they are passed to reach it.
    pub fn is_confined(self) -> bool {
        !self.has(Event::Joined) && self.is_local()
    }

    /// Whether the buffer is confined and never freed.
    pub fn is_contained(self) -> bool {
        self.is_confined() && !self.has(Event::Freed)
    }

    /// Whether only the memrefs of its function reach the buffer, and only its own name frees it.
    pub fn is_local(self) -> bool {
        !self.has_any(&[Event::FreedElsewhere, Event::Returned, Event::Stored, Event::Kept])
    }

    pub(super) fn with(self, event: Event) -> Self {
        Self(self.0 | 1 << event as u8)
    }

    pub(super) fn without(self, event: Event) -> Self {
        Self(self.0 & !(1 << event as u8))
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The fate as an earlier name of the buffer sees it.
    pub(super) fn under_another_name(self) -> Self {
        if self.has(Event::Freed) { self.without(Event::Freed).with(Event::FreedElsewhere) } else { self }
    }
}

impl fmt::Debug for Fate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(Event::ALL.into_iter().filter(|&event| self.has(event))).finish()
    }
}
