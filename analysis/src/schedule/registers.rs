//! Which elements can stay in registers while a loop runs.
//!
//! In `for j: sums[i] += a[i, j]` that is `sums[i]`. An element qualifies if every iteration accesses it, and if no
//! access under other subscripts or through another view can conflict with it.

use hashbrown::HashMap;
use tessir_dialects::affine::{AccessKind, AccessOp, AppliedMap};
use tessir_ir_core::{Ir, Op, Type, Value};

use super::{BUDGET, LoopNest, STEPS_PER_PAIR};
use crate::access::Access;
use crate::dependence::Conflict;
use crate::presburger::Budget;

/// An element that each iteration of a loop touches, and only under one name.
#[derive(Clone, Debug)]
pub struct Register {
    memref: Value,
    subscripts: AppliedMap,
    accesses: Vec<AccessOp>,
}

impl Register {
    /// The buffer, which is defined outside the loop.
    pub fn memref(&self) -> Value {
        self.memref
    }

    /// The subscripts, whose operands are defined outside the loop.
    pub fn subscripts(&self) -> &AppliedMap {
        &self.subscripts
    }

    /// The loads and stores, in order. All stand directly in the loop's body.
    pub fn accesses(&self) -> &[AccessOp] {
        &self.accesses
    }

    /// Whether the loop stores to the element.
    pub fn is_written(&self) -> bool {
        self.accesses.iter().any(|access| access.kind() == AccessKind::Store)
    }
}

impl LoopNest {
    /// The elements that can be loaded before the root and stored after it, provided that it runs at all.
    pub fn promotable(&self, ir: &Ir) -> Vec<Register> {
        if self.accesses.ordered_op().is_some() {
            return Vec::new();
        }
        let mut registers: Vec<(Register, &Access)> = Vec::new();
        let mut positions = HashMap::new();
        let mut register_of = HashMap::<Op, usize>::new();
        for access in self.accesses.iter() {
            let Some((op, subscripts)) = self.invariant_element(ir, access.op()) else { continue };
            let memref = op.memref(ir);
            let position = *positions.entry((memref, subscripts.clone())).or_insert(registers.len());
            if position == registers.len() {
                registers.push((Register { memref, subscripts, accesses: Vec::new() }, access));
            }
            registers[position].0.accesses.push(op);
            register_of.insert(op.op(), position);
        }

        let budget = &mut Budget::new(BUDGET);
        let mut kept = Vec::new();
        for (position, (register, own)) in registers.into_iter().enumerate() {
            let is_written = register.is_written();
            let mut others = self.accesses.iter().filter(|other| register_of.get(&other.op()) != Some(&position));
            if !others.any(|other| may_disturb(other, own, is_written, budget)) {
                kept.push(register);
            }
        }
        kept
    }

    /// `op` with its subscripts, if each iteration of the root runs it on the same element.
    fn invariant_element(&self, ir: &Ir, op: Op) -> Option<(AccessOp, AppliedMap)> {
        let access = AccessOp::cast(ir, op).filter(|access| access.vector_type(ir).is_none())?;
        let subscripts = access.subscripts(ir).composed(ir);
        let is_outside = |value: &Value| !value.is_defined_within(ir, *self.root);
        // A carried value is no valid symbol, and would hide which buffer a memref is.
        let ty = access.value(ir).ty(ir);
        let is_number = ty != Type::INDEX && !ty.is_memref(ir);
        let is_invariant = is_outside(&access.memref(ir)) && subscripts.operands().iter().all(is_outside);
        (is_number && is_invariant && op.parent(ir) == Some(*self.root)).then_some((access, subscripts))
    }
}

/// Whether `other` may write the element that `own` touches, or read it while the loop writes it.
fn may_disturb(other: &Access, own: &Access, is_written: bool, budget: &mut Budget) -> bool {
    if other.storage() != own.storage() || !(is_written || other.writes()) {
        return budget.spend(1).is_err();
    }
    budget.spend(STEPS_PER_PAIR).is_err()
        || Conflict::new(own, other, 0).is_some_and(|conflict| conflict.may_occur(budget))
}
