//! The patterns of `scf.parallel` and `scf.forall`.

use tessir_ir_core::{Block, Builder, Changed, Ir, Op, Type, Value};

use super::{forward, replace_with_block, some_dropped};
use crate::geometry::{Mixed, Slice};
use crate::interfaces::retain_results;
use crate::scf::ops::trip_count;
use crate::scf::syntax::STATIC_BOUNDS;
use crate::scf::{Forall, Parallel};
use crate::tensor::{InsertSlice, ParallelInsertSlice};

/// The lower bounds, upper bounds and steps.
type Bounds = [Vec<Mixed>; 3];

/// How often each dimension runs, where that is known.
fn trip_counts(ir: &Ir, [lower, upper, steps]: &Bounds) -> Vec<Option<u64>> {
    let count = |dim: usize| {
        let [lower, upper, step] = [lower, upper, steps].map(|list| list[dim].constant(ir).map(i128::from));
        trip_count(lower?, upper?, step?)
    };
    (0..steps.len()).map(|dim| if lower[dim] == upper[dim] { Some(0) } else { count(dim) }).collect()
}

/// Replaces the counter of each dimension that runs once with its lower bound, and returns the others' bounds.
fn drop_unit_dims(builder: &mut Builder, body: Block, bounds: &Bounds, counts: &[Option<u64>]) -> Bounds {
    let is_unit: Vec<bool> = counts.iter().map(|&count| count == Some(1)).collect();
    for dim in (0..counts.len()).filter(|&dim| is_unit[dim]) {
        let counter = body.arguments(builder)[dim];
        let only = bounds[0][dim].to_value(builder);
        builder.replace_uses(counter, only);
    }
    builder.retain_arguments(body, |position| is_unit.get(position) != Some(&true));
    bounds.each_ref().map(|list| Slice::kept(list, &is_unit))
}

fn replace_with_inits(ir: &mut Ir, op: Op) -> Option<Changed> {
    let inits = op.operand_group(ir, 3).to_vec();
    ir.replace(op, &inits);
    Some(Changed)
}

pub(in crate::scf) fn parallel(builder: &mut Builder, op: Parallel) -> Option<Changed> {
    let bounds = parallel_bounds(builder, op);
    let counts = trip_counts(builder, &bounds);
    let body = op.body(builder);
    if counts.contains(&Some(0)) {
        return replace_with_inits(builder, *op);
    }
    if !counts.contains(&Some(1)) {
        return merge_nested(builder, op, &bounds);
    }
    match drop_unit_dims(builder, body, &bounds, &counts) {
        [_, _, steps] if steps.is_empty() => inline_parallel(builder, op),
        others => set_parallel_bounds(builder, op, &others),
    }
    Some(Changed)
}

fn parallel_bounds(ir: &Ir, op: Parallel) -> Bounds {
    [op.lower(ir), op.upper(ir), op.steps(ir)].map(|values| values.iter().map(|&value| value.into()).collect())
}

fn set_parallel_bounds(ir: &mut Ir, op: Parallel, bounds: &Bounds) {
    for (group, list) in ["lower", "upper", "steps"].into_iter().zip(bounds) {
        ir.set_operand_group(op, group, &Mixed::operands(list));
    }
}

/// Replaces a loop that has no dimensions left with its body and its reductions.
fn inline_parallel(builder: &mut Builder, op: Parallel) {
    let reduce = op.reduce(builder);
    let body = op.body(builder);
    let inits = op.inits(builder).to_vec();
    let point = builder.point();
    builder.inline_block(body, point, &[]);
    let results = reduce.inline(builder, point, &inits);
    builder.replace(op, &results);
}

/// Gives a loop the dimensions of the one that is its whole body.
fn merge_nested(ir: &mut Ir, op: Parallel, outer: &Bounds) -> Option<Changed> {
    let body = op.body(ir);
    let inner = Parallel::cast(ir, body.first_op(ir)?).filter(|inner| inner.next(ir) == body.last_op(ir))?;
    let is_box = !inner.operands(ir).iter().any(|bound| bound.is_defined_within(ir, *op));
    if !is_box || !op.inits(ir).is_empty() || !inner.inits(ir).is_empty() {
        return None;
    }
    let added = parallel_bounds(ir, inner);
    let location = inner.location(ir);
    let counters: Vec<Value> = added[0].iter().map(|_| ir.add_argument(body, Type::INDEX, location)).collect();
    set_parallel_bounds(ir, op, &[0, 1, 2].map(|list| [&outer[list][..], &added[list]].concat()));
    replace_with_block(ir, *inner, inner.body(ir), &counters)
}

pub(in crate::scf) fn forall(builder: &mut Builder, op: Forall) -> Option<Changed> {
    let written = op.bounds(builder);
    let bounds = written.each_ref().map(|list| list.iter().map(|entry| entry.folded(builder)).collect());
    let counts = trip_counts(builder, &bounds);
    let body = op.body(builder);
    // A mapping ties each dimension to the hardware.
    let is_mapped = op.mapping(builder).is_some_and(|mapping| !mapping.is_empty());
    if counts.contains(&Some(0)) {
        return replace_with_inits(builder, *op);
    }
    if !is_mapped && counts.is_empty() {
        return inline_forall(builder, op);
    }
    let simpler = if is_mapped { bounds } else { drop_unit_dims(builder, body, &bounds, &counts) };
    if simpler == written {
        return drop_unneeded_outputs(builder, op);
    }
    let groups = ["dynamic_lower", "dynamic_upper", "dynamic_steps"].into_iter().zip(STATIC_BOUNDS);
    for ((group, name), (operands, entries)) in groups.zip(simpler.map(|list| Mixed::split(&list))) {
        let entries = builder.dense_array_attr(Type::I64, &entries);
        builder.set_operand_group(op, group, &operands);
        builder.set_attr(op, name, entries);
    }
    Some(Changed)
}

/// Replaces a loop that has no dimensions with its body, whose writes become plain insertions.
fn inline_forall(builder: &mut Builder, op: Forall) -> Option<Changed> {
    let end = op.in_parallel(builder);
    let body = op.body(builder);
    let inits = op.inits(builder).to_vec();
    let point = builder.point();
    let writes = end.body(builder).ops(builder).map(|write| ParallelInsertSlice::cast(builder, write));
    let writes: Vec<_> =
        writes.map(|write| write.map(|it| (it, it.dest(builder).position(builder)))).collect::<Option<_>>()?;
    builder.inline_block(body, point, &inits);
    let mut results = inits;
    for (write, position) in writes {
        let source = write.source(builder);
        let slice = Slice::of(builder, write);
        results[position] = InsertSlice::create(builder, source, results[position], &slice).results(builder)[0];
    }
    builder.erase(end);
    builder.replace(op, &results);
    Some(Changed)
}

/// Drops each shared tensor that is never written, or whose result is unused.
fn drop_unneeded_outputs(ir: &mut Ir, op: Forall) -> Option<Changed> {
    let rank = op.rank(ir);
    let end = op.in_parallel(ir);
    let writes_to = |ir: &Ir, shared: Value| {
        let writes = shared.uses(ir).filter(|it| it.user().parent(ir) == Some(*end) && it.position() == 1);
        writes.map(|operand| operand.user()).collect::<Vec<_>>()
    };
    if !end.body(ir).ops(ir).all(|write| write.is_registered(ir)) {
        return None;
    }
    let is_kept = some_dropped(op.inits(ir).len(), |position| {
        op.outputs(ir)[position].is_used(ir) && !writes_to(ir, op.shared_outputs(ir)[position]).is_empty()
    })?;
    for position in (0..is_kept.len()).filter(|&position| !is_kept[position]) {
        let init = op.inits(ir)[position];
        let shared = op.shared_outputs(ir)[position];
        writes_to(ir, shared).into_iter().for_each(|write| ir.erase(write));
        forward(ir, [(shared, init), (op.outputs(ir)[position], init)]);
    }
    let inits: Vec<Value> =
        op.inits(ir).iter().zip(&is_kept).filter_map(|(&init, kept)| kept.then_some(init)).collect();
    ir.set_operand_group(op, "inits", &inits);
    ir.retain_arguments(op.body(ir), |position| position < rank || is_kept[position - rank]);
    retain_results(ir, *op, |position| is_kept[position]);
    Some(Changed)
}
