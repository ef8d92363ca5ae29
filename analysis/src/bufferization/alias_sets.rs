//! Which tensors may share a buffer, and which always do.

use hashbrown::HashMap;
use tessir_ir_core::{SideTable, Value};

/// The classes of one tensor, each named by its first member, and what is done to its buffer.
#[derive(Clone, Copy, Debug)]
pub(super) struct Membership {
    pub(super) tensor: Value,
    pub(super) aliasing: Value,
    pub(super) equivalent: Value,
    pub(super) is_read: bool,
    pub(super) is_written: bool,
}

/// Two partitions of the tensors of each function, as the in-place decisions leave them.
#[derive(Clone, Debug, Default)]
pub struct AliasSets {
    tensors: Vec<Value>,
    memberships: SideTable<Value, Option<Membership>>,
}

impl AliasSets {
    pub(super) fn extend(&mut self, memberships: &[Membership]) {
        for &membership in memberships {
            self.tensors.push(membership.tensor);
            self.memberships[membership.tensor] = Some(membership);
        }
    }

    pub(super) fn membership(&self, tensor: Value) -> Option<Membership> {
        self.memberships[tensor]
    }

    /// Whether two tensors of one function may share memory.
    pub fn may_alias(&self, a: Value, b: Value) -> bool {
        self.memberships[a].zip(self.memberships[b]).is_some_and(|(a, b)| a.aliasing == b.aliasing)
    }

    /// Whether two tensors are the same view of the same buffer wherever both are defined.
    pub fn are_equivalent(&self, a: Value, b: Value) -> bool {
        self.memberships[a].zip(self.memberships[b]).is_some_and(|(a, b)| a.equivalent == b.equivalent)
    }

    /// The classes of [`Self::may_alias`]. Within a function, they and their members are in program order.
    pub fn aliasing_classes(&self) -> Vec<Vec<Value>> {
        self.classes(|membership| membership.aliasing)
    }

    /// The classes of [`Self::are_equivalent`]. Within a function, they and their members are in program order.
    pub fn equivalence_classes(&self) -> Vec<Vec<Value>> {
        self.classes(|membership| membership.equivalent)
    }

    fn classes(&self, name_of: fn(Membership) -> Value) -> Vec<Vec<Value>> {
        let mut classes = Vec::<Vec<Value>>::new();
        let mut positions = HashMap::new();
        for membership in self.tensors.iter().filter_map(|&tensor| self.memberships[tensor]) {
            let position = *positions.entry(name_of(membership)).or_insert_with(|| {
                classes.push(Vec::new());
                classes.len() - 1
            });
            classes[position].push(membership.tensor);
        }
        classes
    }
}
