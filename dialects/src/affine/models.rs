//! How the ops answer the interfaces.

use tessir_ir_core::{Ir, Op, Registry, Value};

use super::{AccessKind, AffineAccess, For, If, Load, Parallel, Store, VectorLoad, VectorStore};
use crate::interfaces::{Loop, Recurrence, RegionFlow, Transfer};

pub(super) fn attach(registry: &mut Registry) {
    for def in [Load::DEF, VectorLoad::DEF] {
        registry.attach::<dyn AffineAccess>(def, &AccessKind::Load);
    }
    for def in [Store::DEF, VectorStore::DEF] {
        registry.attach::<dyn AffineAccess>(def, &AccessKind::Store);
    }
    for def in [For::DEF, Parallel::DEF] {
        registry.attach::<dyn RegionFlow>(def, &Loops);
        registry.attach::<dyn Loop>(def, &Loops);
    }
    registry.attach::<dyn RegionFlow>(If::DEF, &Conditional);
}

impl AffineAccess for AccessKind {
    fn kind(&self) -> AccessKind {
        *self
    }
}

struct Conditional;

impl RegionFlow for Conditional {
    fn transfers(&self, ir: &Ir, op: Op) -> Vec<Transfer> {
        Transfer::of_alternatives(ir, op)
    }

    fn recurrence(&self, _: &Ir, _: Op) -> Recurrence {
        Recurrence::AtMostOne
    }
}

struct Loops;

impl RegionFlow for Loops {
    fn transfers(&self, ir: &Ir, op: Op) -> Vec<Transfer> {
        let Some(for_op) = For::cast(ir, op) else { return Transfer::of_parallel_loop(ir, op) };
        let count = op.operands(ir).len();
        Transfer::of_loop(ir, op, count - for_op.inits(ir).len()..count, for_op.body(ir))
    }

    fn recurrence(&self, _: &Ir, _: Op) -> Recurrence {
        Recurrence::Repeated
    }
}

impl Loop for Loops {
    fn induction_variables<'a>(&self, ir: &'a Ir, op: Op) -> &'a [Value] {
        let arguments = op.regions(ir)[0].arguments(ir);
        if op.def(ir) == For::DEF { &arguments[..1] } else { arguments }
    }

    fn is_parallel(&self, ir: &Ir, op: Op) -> bool {
        op.def(ir) == Parallel::DEF
    }

    fn trip_count(&self, ir: &Ir, op: Op) -> Option<u64> {
        match Parallel::cast(ir, op) {
            Some(parallel) => {
                parallel.ranges(ir).iter().try_fold(1_u64, |count, range| count.checked_mul(range.trip_count(ir)?))
            }
            None => For::cast(ir, op)?.range(ir).trip_count(ir),
        }
    }
}
