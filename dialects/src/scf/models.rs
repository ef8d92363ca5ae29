//! How the ops answer the interfaces.

use tessir_ir_core::{Attr, Extent, Ir, Op, Registry, Value};

use super::ops::trip_count;
use super::{Condition, ExecuteRegion, For, Forall, If, IndexSwitch, Parallel, While};
use crate::blocks::end_of;
use crate::interfaces::{Loop, Recurrence, RegionFlow, ReifyShape, Size, Target, Transfer, size_of};

pub(super) fn attach(registry: &mut Registry) {
    for def in [If::DEF, IndexSwitch::DEF, ExecuteRegion::DEF] {
        registry.attach::<dyn RegionFlow>(def, &Alternatives);
    }
    for def in [For::DEF, While::DEF, Parallel::DEF, Forall::DEF] {
        registry.attach::<dyn RegionFlow>(def, &Loops);
        registry.attach::<dyn Loop>(def, &Loops);
    }
    for def in [For::DEF, Forall::DEF] {
        registry.attach::<dyn ReifyShape>(def, &Loops);
    }
}

struct Alternatives;

impl RegionFlow for Alternatives {
    fn transfers(&self, ir: &Ir, op: Op) -> Vec<Transfer> {
        Transfer::of_alternatives(ir, op)
    }

    fn recurrence(&self, _: &Ir, _: Op) -> Recurrence {
        Recurrence::AtMostOne
    }

    fn implied_constant(&self, ir: &Ir, op: Op, transfer: &Transfer) -> Option<(Value, Attr)> {
        if transfer.sender() != op {
            return None;
        }
        if let Some(op) = If::cast(ir, op) {
            return Some((op.condition(ir), Attr::from_bool(transfer.target() == Target::Entry(op.then_block(ir)))));
        }
        let switch = IndexSwitch::cast(ir, op)?;
        let Target::Entry(block) = transfer.target() else { return None };
        let case = block.region(ir)?.position(ir).checked_sub(1)?;
        Some((switch.selector(ir), ir.index_attr(switch.cases(ir)[case])))
    }
}

struct Loops;

impl RegionFlow for Loops {
    fn transfers(&self, ir: &Ir, op: Op) -> Vec<Transfer> {
        if let Some(counted) = For::cast(ir, op) {
            Transfer::of_loop(ir, op, For::FIRST_INIT..op.operands(ir).len(), counted.body(ir))
        } else if let Some(conditional) = While::cast(ir, op) {
            while_transfers(ir, conditional)
        } else {
            Transfer::of_parallel_loop(ir, op)
        }
    }

    fn recurrence(&self, _: &Ir, _: Op) -> Recurrence {
        Recurrence::Repeated
    }

    fn implied_constant(&self, ir: &Ir, op: Op, transfer: &Transfer) -> Option<(Value, Attr)> {
        let test = Condition::cast(ir, transfer.sender())?;
        Some((test.condition(ir), Attr::from_bool(transfer.target() != Target::Exit(op))))
    }
}

fn while_transfers(ir: &Ir, op: While) -> Vec<Transfer> {
    let before = op.before(ir);
    let after = op.after(ir);
    let condition = *op.condition(ir);
    let forwarded = 1..condition.operands(ir).len();
    vec![
        Transfer::of_all(ir, *op, Target::Entry(before)),
        Transfer::new(condition, forwarded.clone(), Target::Entry(after)),
        Transfer::new(condition, forwarded, Target::Exit(*op)),
        Transfer::of_all(ir, end_of(ir, after), Target::Entry(before)),
    ]
}

impl Loop for Loops {
    fn induction_variables<'a>(&self, ir: &'a Ir, op: Op) -> &'a [Value] {
        let counted = For::cast(ir, op).map(|op| &op.body(ir).arguments(ir)[..1]);
        let parallel = || Parallel::cast(ir, op).map(|op| op.induction_variables(ir));
        let forall = || Forall::cast(ir, op).map(|op| op.induction_variables(ir));
        counted.or_else(parallel).or_else(forall).unwrap_or_default()
    }

    fn is_parallel(&self, ir: &Ir, op: Op) -> bool {
        [Parallel::DEF, Forall::DEF].contains(&op.def(ir))
    }

    fn trip_count(&self, ir: &Ir, op: Op) -> Option<u64> {
        if let Some(op) = Parallel::cast(ir, op) {
            let bounds = [op.lower(ir), op.upper(ir), op.steps(ir)];
            point_count(op.steps(ir).len(), |dim| bounds.map(|values| values[dim].constant_int(ir)))
        } else if let Some(op) = Forall::cast(ir, op) {
            let bounds = [op.static_lower(ir), op.static_upper(ir), op.static_steps(ir)];
            point_count(op.rank(ir), |dim| bounds.map(|entries| Extent::new(entries[dim]).fixed()))
        } else {
            For::cast(ir, op)?.trip_count(ir)
        }
    }
}

impl ReifyShape for Loops {
    fn size(&self, ir: &Ir, op: Op, value: Value, dimension: usize) -> Option<Size> {
        let counters = if value.defining_op(ir).is_some() { 0 } else { self.induction_variables(ir, op).len() };
        let position = value.position(ir) - counters;
        let init = match For::cast(ir, op) {
            Some(op) if keeps_size(ir, op, position, dimension) => op.inits(ir)[position],
            Some(_) => return None,
            None => Forall::cast(ir, op)?.inits(ir)[position],
        };
        Some(Size::Of(init, dimension))
    }
}

/// Whether the value that is carried at `position` has the same size in `dimension` after each iteration as before.
fn keeps_size(ir: &Ir, op: For, position: usize, dimension: usize) -> bool {
    /// Each call follows the chain of sizes anew, so a limit keeps many calls from taking quadratic time.
    const LONGEST_CHAIN: usize = 256;
    let step = |&(value, dimension): &(Value, usize)| {
        let is_computed_here = value.defining_op(ir).is_some() && value.block(ir) == Some(op.body(ir));
        if !is_computed_here {
            return None;
        }
        match size_of(ir, value, dimension)? {
            Size::Of(source, dimension) => Some((source, dimension)),
            _ => None,
        }
    };
    let origin = std::iter::successors(Some((op.yielded(ir)[position], dimension)), step).take(LONGEST_CHAIN).last();
    origin == Some((op.iter_args(ir)[position], dimension))
}

/// The number of points in a box, given each dimension's lower bound, upper bound and step.
fn point_count(rank: usize, bounds_of: impl Fn(usize) -> [Option<i64>; 3]) -> Option<u64> {
    (0..rank).map(bounds_of).try_fold(1_u64, |count, [lower, upper, step]| {
        count.checked_mul(trip_count(lower?.into(), upper?.into(), step?.into())?)
    })
}
