//! What one op does with one memref.

use hashbrown::HashSet;
use smallvec::SmallVec;
use tessir_dialects::interfaces::{Call, is_function, view_source};
use tessir_dialects::memref;
use tessir_ir_core::{EffectKind, Ir, Op, Trait, Type, Value};

/// What an op does with a memref operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// It touches no element: it makes a view, asks for a size, or compares the address.
    Describes,
    /// It reads elements.
    Reads,
    /// It writes elements, and may read some.
    Writes,
    /// It frees the buffer.
    Frees,
    /// It is the sender of a [`Flow`](crate::Flow).
    HandsOn,
    /// It passes the buffer to a function.
    Passes,
    /// It returns the buffer from its function.
    Returns,
    /// It makes the memref an element of another.
    Stores,
    /// It gives the buffer's address as a number, which is not only compared.
    TakesAddress,
    /// It lets the buffer be reached in a way that is not followed.
    Exposes,
}

/// The roles of the memref operands of one op, but for those that are the sender of a [`Flow`](crate::Flow).
///
/// An op may have thousands of operands, so its effects and results are looked at once for all.
pub(super) enum Roles {
    Alike(Role),
    ByEffects {
        /// Sorted by [`sort_key`].
        effects: SmallVec<[(EffectKind, Value); 4]>,
        /// The element types of the written memrefs of memrefs.
        stored: Vec<Type>,
        /// The types of the results that may reach an operand's buffer without being known as a view of it.
        doubtful: Vec<Type>,
    },
}

impl Roles {
    pub(super) fn new(ir: &Ir, op: Op) -> Self {
        if op.interface::<dyn Call>(ir).is_some() {
            return Self::Alike(Role::Passes);
        }
        if op.has(ir, Trait::Terminator) {
            let returns = op.has(ir, Trait::ReturnLike) && op.parent(ir).is_some_and(|parent| is_function(ir, parent));
            return Self::Alike(if returns { Role::Returns } else { Role::Exposes });
        }
        if let Some(address) = memref::ExtractAlignedPointerAsIndex::cast(ir, op) {
            return Self::Alike(if is_only_compared(ir, address.result(ir)) {
                Role::Describes
            } else {
                Role::TakesAddress
            });
        }
        let Some(effects) = op.effects(ir) else { return Self::Alike(Role::Exposes) };
        let mut effects: SmallVec<_> = effects.collect();
        effects.sort_unstable_by_key(sort_key);
        let written = effects.iter().filter(|(kind, _)| *kind == EffectKind::Writes);
        let stored =
            written.filter_map(|(_, memref)| memref.ty(ir).element(ir)).filter(|ty| ty.is_memref(ir)).collect();
        // A tensor that is made of a buffer goes on reading it.
        let is_doubtful = |&&result: &&Value| match result.ty(ir) {
            ty if ty.is_memref(ir) => {
                view_source(ir, result).is_none() && !has(&effects, result, EffectKind::Allocates)
            }
            ty => !ty.is_vector(ir) && ty.byte_size(ir).is_none(),
        };
        let doubtful = op.results(ir).iter().filter(is_doubtful).map(|result| result.ty(ir)).collect();
        Self::ByEffects { effects, stored, doubtful }
    }

    pub(super) fn of(&self, ir: &Ir, memref: Value) -> Role {
        let (effects, stored, doubtful) = match self {
            Self::Alike(role) => return *role,
            Self::ByEffects { effects, stored, doubtful } => (effects, stored, doubtful),
        };
        let is_element = |result: &Type| result.is_memref(ir) && memref.ty(ir).element(ir) == Some(*result);
        if !doubtful.iter().all(is_element) {
            Role::Exposes
        } else if has(effects, memref, EffectKind::Frees) {
            Role::Frees
        } else if stored.contains(&memref.ty(ir)) {
            Role::Stores
        } else if has(effects, memref, EffectKind::Writes) {
            Role::Writes
        } else if has(effects, memref, EffectKind::Reads) {
            Role::Reads
        } else {
            Role::Describes
        }
    }
}

/// Whether the sorted `effects` hold this one.
fn has(effects: &[(EffectKind, Value)], memref: Value, kind: EffectKind) -> bool {
    effects.binary_search_by_key(&sort_key(&(kind, memref)), sort_key).is_ok()
}

fn sort_key(&(kind, memref): &(EffectKind, Value)) -> (Value, u8) {
    (memref, kind as u8)
}

/// How many values are followed from one address.
const MAX_FOLLOWED: usize = 64;

/// Whether all that is computed from `address` ends in conditions, as in a test for overlap.
fn is_only_compared(ir: &Ir, address: Value) -> bool {
    let mut seen = HashSet::new();
    let mut pending = vec![address];
    while let Some(value) = pending.pop() {
        for user in value.users(ir) {
            let is_arithmetic = user.has(ir, Trait::Elementwise) && user.is_effect_free(ir);
            if !is_arithmetic || seen.len() > MAX_FOLLOWED {
                return false;
            }
            let numbers = user.results(ir).iter().copied().filter(|result| result.ty(ir) != Type::I1);
            pending.extend(numbers.filter(|&number| seen.insert(number)));
        }
    }
    true
}
