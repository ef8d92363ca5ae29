//! Alias analysis of memrefs: which may be the same memory, and who else can reach it.
//!
//! The analysis is flow-insensitive and unifies, like Steensgaard's. The invariant is that two memrefs of different
//! classes never overlap where either is written. A class joins views with their sources, selected and carried values
//! with their candidates, and all uses of a global.
//!
//! ```mlir
//! %a = memref.alloc() : memref<8xf32>
//! %b = memref.alloc() : memref<8xf32>
//! %c = memref.alloc() : memref<8xf32>
//! %either = arith.select %condition, %a, %b : memref<8xf32>
//! ```
//!
//! Here `%a`, `%b` and `%either` form one class, and `%c` another. A memref of unknown origin, such as the result of a
//! call, joins everything that is [exposed](StorageMap::is_exposed).
//!
//! An argument joins whatever a [visible call](Callers) makes it overlap. A caller outside the module may make more
//! buffers overlap, which are listed in the function's [`PossibleOverlaps`]. [`Arguments`] says whether those are
//! joined too, or left to a test at the function's entry.

mod callers;
mod classes;
mod layout;
mod overlaps;

use hashbrown::HashMap;
use tessir_dialects::interfaces::allocation_kind;
use tessir_ir_core::{Ir, Op, Value};

pub use callers::{Arguments, Callers};
use classes::Classes;
pub use layout::has_injective_layout;
pub use overlaps::{NOALIAS, OutsideBuffer, PossibleOverlaps, Source, TESTED, TESTED_GLOBALS};

/// A class of memrefs that may overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StorageId(u32);

/// Who can see some storage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    /// It is one allocation, which only ops of known effects use, directly or through views.
    Private,
    /// It is also selected, carried or returned.
    Local,
    /// Ops of unknown effects can touch it.
    Exposed,
}

/// What holds for all memrefs of a class.
#[derive(Clone, Copy, Debug)]
struct Class {
    reach: Reach,
    is_injective: bool,
}

impl Class {
    const PRIVATE: Self = Self { reach: Reach::Private, is_injective: true };
}

impl PossibleOverlaps {
    /// What the unseen callers of `function` may make overlap; `None` if that cannot change what it computes.
    pub fn of(ir: &Ir, function: Op, callers: &Callers) -> Option<Self> {
        Classes::new(ir, function, callers).possible_overlaps()
    }
}

/// The storage of each memref within an op.
#[derive(Debug)]
pub struct StorageMap {
    ids: HashMap<Value, StorageId>,
    classes: Vec<Class>,
}

impl StorageMap {
    /// Classifies the memrefs within `root`, a function or a module.
    pub fn new(ir: &Ir, root: Op, callers: &Callers) -> Self {
        Classes::new(ir, root, callers).into_map(callers.arguments)
    }

    /// The storage of `memref`.
    ///
    /// # Panics
    /// If `memref` was not defined or used within the root when this was made.
    pub fn of(&self, memref: Value) -> StorageId {
        self.ids[&memref]
    }

    /// Whether the two may overlap.
    pub fn may_alias(&self, a: Value, b: Value) -> bool {
        self.of(a) == self.of(b)
    }

    /// Whether ops of unknown effects can touch `storage`: it comes from outside, or is handed to such an op.
    pub fn is_exposed(&self, storage: StorageId) -> bool {
        self.class(storage).reach == Reach::Exposed
    }

    /// Whether different subscripts of `memref` are different elements, as far as that matters to its writes.
    ///
    /// Unknown means no. So does a stride of 0, a sliding window, or a step that is known only at run time.
    pub fn is_injective(&self, ir: &Ir, memref: Value) -> bool {
        has_injective_layout(ir, memref.ty(ir))
            || self.ids.get(&memref).is_some_and(|&storage| self.class(storage).is_injective)
    }

    /// The storage of `value`, if that is a new buffer that never escapes and is reached only through views.
    pub fn private_storage(&self, ir: &Ir, value: Value) -> Option<StorageId> {
        allocation_kind(ir, value)?;
        let storage = *self.ids.get(&value)?;
        (self.class(storage).reach == Reach::Private).then_some(storage)
    }

    /// Gives a class of its own to `memref`, which has just been allocated with the identity layout and never escapes.
    pub fn add_allocation(&mut self, memref: Value) {
        self.ids.insert(memref, StorageId(self.classes.len() as u32));
        self.classes.push(Class::PRIVATE);
    }

    fn class(&self, storage: StorageId) -> Class {
        self.classes[storage.0 as usize]
    }
}
