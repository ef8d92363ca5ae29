//! Checks that the values which enter and leave the regions agree.

use hashbrown::HashSet;
use tessir_ir_core::{Ir, Op, Result, Type, Value};

use super::{
    Condition, ExecuteRegion, For, Forall, If, InParallel, IndexSwitch, Parallel, Reduce, ReduceReturn, While, Yield,
};
use crate::blocks::end_of;
use crate::geometry::Mixed;
use crate::interfaces::returns;
use crate::typing::{have_same_types, require_types};

/// Requires that two lists of values have the same types.
fn require_alike(ir: &Ir, op: Op, ours: (&str, &[Value]), (owner, theirs): (&str, &[Value])) -> Result {
    if have_same_types(ir, ours.1, theirs) {
        return Ok(());
    }
    require_types(ir, op, ours, (owner, &ir.types_of(theirs)))
}

fn require_no_arguments(ir: &Ir, op: Op) -> Result {
    match op.regions(ir).iter().position(|region| !region.arguments(ir).is_empty()) {
        Some(position) => Err(op.error(ir, format_args!("region #{position} should have no arguments"))),
        None => Ok(()),
    }
}

pub(super) fn yields_results(ir: &Ir, op: Op) -> Result {
    op.regions(ir).iter().flat_map(|&region| returns(ir, region)).try_for_each(|last| {
        require_alike(ir, op, ("yielded value", last.operands(ir)), ("its result list", op.results(ir)))
            .map_err(|error| error.with_note(last.location(ir), "the values are yielded here"))
    })
}

pub(super) fn for_header(ir: &Ir, op: For) -> Result {
    let results = ("its result list", op.outputs(ir));
    require_alike(ir, *op, ("initial value", op.inits(ir)), results)?;
    let counts = op.body(ir).arguments(ir).first().is_some_and(|counter| counter.ty(ir) == op.lower(ir).ty(ir));
    op.require(ir, counts, "expected induction variable to be same type as bounds and step")?;
    require_alike(ir, *op, ("loop-carried argument", op.iter_args(ir)), results)
}

pub(super) fn if_header(ir: &Ir, op: If) -> Result {
    require_no_arguments(ir, *op)?;
    op.require(
        ir,
        op.outputs(ir).is_empty() || op.else_block(ir).is_some(),
        "must have an else block if defining values",
    )
}

pub(super) fn while_loop(ir: &Ir, op: While) -> Result {
    let before = op.before(ir);
    let after = op.after(ir);
    let condition = Condition::cast(ir, end_of(ir, before))
        .ok_or_else(|| op.error(ir, "expects the 'before' region to terminate with 'scf.condition'"))?;
    let yields = Yield::cast(ir, end_of(ir, after)).is_some();
    op.require(ir, yields, "expects the 'after' region to terminate with 'scf.yield'")?;
    let carried = ("the 'before' region", before.arguments(ir));
    let forwarded = ("forwarded value", condition.values(ir));
    require_alike(ir, *op, ("initial value", op.inits(ir)), carried)?;
    require_alike(ir, *op, forwarded, ("the 'after' region", after.arguments(ir)))?;
    require_alike(ir, *op, forwarded, ("its result list", op.outputs(ir)))?;
    require_alike(ir, *op, ("yielded value", op.yielded(ir)), carried)
}

pub(super) fn execute_region(ir: &Ir, op: ExecuteRegion) -> Result {
    op.require(ir, op.body(ir).entry(ir).is_some(), "region needs to have at least one block")?;
    require_no_arguments(ir, *op)
}

pub(super) fn index_switch(ir: &Ir, op: IndexSwitch) -> Result {
    let regions = op.case_regions(ir).len();
    let values = op.cases(ir).len();
    op.require(ir, regions == values, format_args!("has {regions} case regions but {values} case values"))?;
    let mut ends = op.regions(ir).iter().filter_map(|region| region.entry(ir)?.last_op(ir));
    op.require(ir, ends.all(|end| Yield::cast(ir, end).is_some()), "expected each region to end with 'scf.yield'")?;
    let mut seen = HashSet::new();
    match op.cases(ir).iter().find(|&&value| !seen.insert(value)) {
        Some(value) => Err(op.error(ir, format_args!("has duplicate case value: {value}"))),
        None => require_no_arguments(ir, *op),
    }
}

pub(super) fn parallel_header(ir: &Ir, op: Parallel) -> Result {
    let rank = op.steps(ir).len();
    op.require(ir, rank > 0, "needs at least one dimension")?;
    let is_box = op.lower(ir).len() == rank && op.upper(ir).len() == rank;
    op.require(ir, is_box, "needs as many lower and upper bounds as steps")?;
    let advances = op.steps(ir).iter().filter_map(|step| step.constant_int(ir)).all(|step| step > 0);
    op.require(ir, advances, "constant step operand must be positive")?;
    require_alike(ir, *op, ("induction variable", op.induction_variables(ir)), ("its step list", op.steps(ir)))?;
    require_alike(ir, *op, ("initial value", op.inits(ir)), ("its result list", op.outputs(ir)))
}

pub(super) fn parallel_reductions(ir: &Ir, op: Parallel) -> Result {
    require_alike(ir, *op, ("reduced value", op.reduce(ir).values(ir)), ("its result list", op.outputs(ir)))
}

pub(super) fn reduce(ir: &Ir, op: Reduce) -> Result {
    let values = op.values(ir);
    let regions = op.reductions(ir);
    let fits = values.len() == regions.len();
    op.require(ir, fits, format_args!("has {} operands but {} reduction regions", values.len(), regions.len()))?;
    for (value, block) in values.iter().zip(regions.iter().filter_map(|region| region.entry(ir))) {
        let ty = value.ty(ir);
        require_types(ir, *op, ("reduction argument", block.arguments(ir)), ("a reduction of its operand", &[ty, ty]))?;
        let end = ReduceReturn::cast(ir, end_of(ir, block))
            .ok_or_else(|| op.error(ir, "reduction bodies must be terminated with an 'scf.reduce.return' op"))?;
        require_types(ir, *end, ("operand", end.operands(ir)), ("the reduction", &[ty]))?;
    }
    Ok(())
}

pub(super) fn forall(ir: &Ir, op: Forall) -> Result {
    let rank = op.rank(ir);
    let bounds = [
        ("lower bound", op.static_lower(ir), op.dynamic_lower(ir)),
        ("upper bound", op.static_upper(ir), op.dynamic_upper(ir)),
        ("step", op.static_steps(ir), op.dynamic_steps(ir)),
    ];
    for (noun, entries, operands) in bounds {
        op.require(ir, entries.len() == rank, format_args!("expected {rank} {noun} values"))?;
        Mixed::verify_list(ir, *op, noun, entries, operands)?;
    }
    require_alike(ir, *op, ("shared output", op.inits(ir)), ("its result list", op.outputs(ir)))?;
    let types = [vec![Type::INDEX; rank], ir.types_of(op.inits(ir))].concat();
    require_types(ir, *op, ("region argument", op.body(ir).arguments(ir)), ("its header", &types))?;
    let maps_each = op.mapping(ir).is_none_or(|mapping| mapping.is_empty() || mapping.len() == rank);
    op.require(ir, maps_each, "mapping attribute size must match op rank")
}

/// Each op within writes its first operand into its second, which must be one of the loop's shared tensors.
pub(super) fn in_parallel(ir: &Ir, op: InParallel) -> Result {
    require_no_arguments(ir, *op)?;
    op.body(ir).ops(ir).filter(|write| write.is_registered(ir)).try_for_each(|write| {
        let is_write = write.results(ir).is_empty() && write.regions(ir).is_empty();
        let destination = write.operands(ir).get(1).filter(|value| is_write && value.ty(ir).is_tensor(ir));
        let destination = destination.ok_or_else(|| op.error(ir, "may only hold writes to the shared tensors"))?;
        let is_shared = destination.defining_op(ir).is_none() && destination.block(ir) == op.block(ir);
        write.require(ir, is_shared, "may only insert into an output block argument")
    })
}
