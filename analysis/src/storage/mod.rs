//! Which memrefs may be the same memory, and who else can reach it.
//!
//! Memrefs fall into classes, and two in different classes never overlap. A class joins views with their sources,
//! selected and carried values with their candidates, and all uses of a global. A memref of unknown origin, such as
//! the result of a call, joins everything that is [exposed](StorageMap::is_exposed). Arguments are taken to be distinct
//! from each other and from globals, as in MLIR, unless a [visible call](Callers) shows otherwise.

mod callers;
mod classes;

use hashbrown::HashMap;
use tessir_dialects::interfaces::allocation_kind;
use tessir_ir_core::{Ir, Op, Value};

pub use callers::Callers;
use classes::Classes;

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

/// The storage of each memref within an op.
#[derive(Debug)]
pub struct StorageMap {
    ids: HashMap<Value, StorageId>,
    reaches: Vec<Reach>,
}

impl StorageMap {
    /// Classifies the memrefs within `root`, a function or a module.
    pub fn new(ir: &Ir, root: Op, callers: &Callers) -> Self {
        Classes::new(ir, root, callers).into_map()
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
        self.reaches[storage.0 as usize] == Reach::Exposed
    }

    /// The storage of `value`, if that is a new buffer that never escapes and is reached only through views.
    pub fn private_storage(&self, ir: &Ir, value: Value) -> Option<StorageId> {
        let storage = *self.ids.get(&value).filter(|_| allocation_kind(ir, value).is_some())?;
        (self.reaches[storage.0 as usize] == Reach::Private).then_some(storage)
    }
}
