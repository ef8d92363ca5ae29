//! A load or a store of one element, of the `memref` or the `affine` dialect.

use tessir_dialects::affine::{AccessKind, AccessOp, AppliedMap};
use tessir_dialects::memref;
use tessir_ir_core::{Builder, Ir, Op, Use, Value};

#[derive(Clone, Copy)]
pub(crate) struct ElementAccess {
    memref: Use,
    kind: AccessKind,
}

impl ElementAccess {
    /// The access, if `operand` is the memref that it reads or writes.
    pub(crate) fn through(ir: &Ir, operand: Use) -> Option<Self> {
        let op = operand.user();
        let (memref, kind) = match AccessOp::cast(ir, op) {
            Some(access) if access.vector_type(ir).is_none() => (access.memref_use(), access.kind()),
            None if memref::Load::cast(ir, op).is_some() => (Use::new(op, 0), AccessKind::Load),
            None if memref::Store::cast(ir, op).is_some() => (Use::new(op, 1), AccessKind::Store),
            _ => return None,
        };
        (memref == operand).then_some(Self { memref, kind })
    }

    /// All uses of `memref`, if each is such an access.
    pub(crate) fn all_of(ir: &Ir, memref: Value) -> Option<Vec<Self>> {
        memref.uses(ir).map(|operand| Self::through(ir, operand)).collect()
    }

    pub(crate) fn op(self) -> Op {
        self.memref.user()
    }

    pub(crate) fn memref(self, ir: &Ir) -> Value {
        self.memref.value(ir)
    }

    /// What it writes, if it is a store.
    pub(crate) fn stored(self, ir: &Ir) -> Option<Value> {
        (self.kind == AccessKind::Store).then(|| self.op().operands(ir)[0])
    }

    pub(crate) fn subscripts(self, ir: &Ir) -> AppliedMap {
        match AccessOp::cast(ir, self.op()) {
            Some(access) => access.subscripts(ir),
            None => AppliedMap::identity(ir, &self.op().operands(ir)[self.memref.position() + 1..]),
        }
    }

    /// Makes the op access `memref` at `subscripts`.
    pub(crate) fn retarget(self, ir: &mut Ir, memref: Value, subscripts: &AppliedMap) {
        let op = self.op();
        if let Some(access) = AccessOp::cast(ir, op) {
            return access.retarget(ir, memref, subscripts);
        }
        let indices = subscripts.build_results(&mut Builder::before(ir, op));
        ir.set_operand(self.memref, memref);
        ir.set_operand_group(op, "indices", &indices);
    }
}
