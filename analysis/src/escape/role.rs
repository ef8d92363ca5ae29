//! What one op does with one memref.

use hashbrown::HashSet;
use tessir_dialects::interfaces::{Call, is_function, view_source};
use tessir_dialects::memref;
use tessir_ir_core::{EffectKind, Ir, Op, Trait, Type, Use, Value};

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
    /// It lets the buffer be reached in a way that is not followed.
    Exposes,
}

/// The role of a memref operand that is not the sender of a [`Flow`](crate::Flow).
pub fn role(ir: &Ir, operand: Use) -> Role {
    let op = operand.user();
    let value = operand.value(ir);
    if op.interface::<dyn Call>(ir).is_some() {
        return Role::Passes;
    }
    if op.has(ir, Trait::Terminator) {
        let ends_function = op.parent(ir).is_some_and(|parent| is_function(ir, parent));
        return if ends_function && op.has(ir, Trait::ReturnLike) { Role::Returns } else { Role::Exposes };
    }
    if let Some(address) = memref::ExtractAlignedPointerAsIndex::cast(ir, op) {
        return if is_only_compared(ir, address.result(ir)) { Role::Describes } else { Role::Exposes };
    }
    let Some(effects) = op.effects(ir) else { return Role::Exposes };
    if op.results(ir).iter().any(|&result| may_lead_to(ir, op, result, value)) {
        return Role::Exposes;
    }
    let mut role = Role::Describes;
    for (kind, target) in effects {
        match kind {
            EffectKind::Frees if target == value => return Role::Frees,
            EffectKind::Writes if target.ty(ir).element(ir) == Some(value.ty(ir)) => return Role::Stores,
            EffectKind::Writes if target == value => role = Role::Writes,
            EffectKind::Reads if target == value && role == Role::Describes => role = Role::Reads,
            _ => {}
        }
    }
    role
}

/// Whether `result` may reach the buffer of `operand` without being known as a view of it. A tensor that is made of a
/// buffer goes on reading it.
fn may_lead_to(ir: &Ir, op: Op, result: Value, operand: Value) -> bool {
    let ty = result.ty(ir);
    if !ty.is_memref(ir) {
        return !ty.is_vector(ir) && ty.byte_size(ir).is_none();
    }
    let is_element = operand.ty(ir).element(ir) == Some(ty);
    let is_new = || op.effects(ir).into_iter().flatten().any(|effect| effect == (EffectKind::Allocates, result));
    !is_element && view_source(ir, result).is_none() && !is_new()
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
