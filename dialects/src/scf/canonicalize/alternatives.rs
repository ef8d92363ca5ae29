//! What holds for any op that runs one of its regions, and the patterns of `index_switch` and `execute_region`.

use hashbrown::HashMap;
use tessir_ir_core::{Builder, Changed, Ir, Op, Value};

use super::{forward, replace_with_block, retain_operands, some_dropped};
use crate::cf::replace_with_region;
use crate::interfaces::{is_function, retain_results, returns};
use crate::scf::{ExecuteRegion, IndexSwitch};

pub(in crate::scf) fn index_switch(builder: &mut Builder, op: IndexSwitch) -> Option<Changed> {
    let known = op.selector(builder).constant_int(builder);
    if known.is_none() && !op.cases(builder).is_empty() {
        return simplify_results(builder, *op);
    }
    let case = op.case_blocks(builder).find(|&(value, _)| Some(value) == known);
    let taken = case.map_or(op.default_block(builder), |(_, block)| block);
    replace_with_block(builder, *op, taken, &[])
}

pub(in crate::scf) fn execute_region(builder: &mut Builder, op: ExecuteRegion) -> Option<Changed> {
    if op.no_inline(builder) {
        return simplify_results(builder, *op);
    }
    let body = op.body(builder);
    if let Some(block) = body.single_block(builder)
        && returns(builder, body).next().is_some()
    {
        return replace_with_block(builder, *op, block, &[]);
    }
    let parent = op.parent(builder)?;
    if !is_function(builder, parent) && ExecuteRegion::cast(builder, parent).is_none() {
        return simplify_results(builder, *op);
    }
    // Splitting a block costs the ops after the split, so all such ops of the block go now, last to first.
    let later = std::iter::successors(Some(*op), |op| op.next(builder));
    let later = later.filter_map(|op| ExecuteRegion::cast(builder, op)).filter(|op| !op.no_inline(builder));
    for op in later.collect::<Vec<_>>().into_iter().rev() {
        let body = op.body(builder);
        replace_with_region(builder, *op, body, &[]);
    }
    Some(Changed)
}

/// Bypasses each result that is one outer value or repeats another, and drops those that are unused.
pub(super) fn simplify_results(ir: &mut Ir, op: Op) -> Option<Changed> {
    if op.results(ir).is_empty() {
        return None;
    }
    let yields: Vec<Op> = op.regions(ir).iter().flat_map(|&region| returns(ir, region)).collect();
    let mut first_with = HashMap::new();
    let mut equals = Vec::new();
    for (position, &result) in op.results(ir).iter().enumerate() {
        let sources: Vec<Value> = yields.iter().map(|end| end.operands(ir)[position]).collect();
        let Some(&first) = sources.first() else { break };
        let is_outer = sources.iter().all(|&source| source == first) && !first.is_defined_within(ir, op);
        equals.push((result, if is_outer { first } else { *first_with.entry(sources).or_insert(result) }));
    }
    let forwarded = forward(ir, equals);
    let Some(is_kept) = some_dropped(op.results(ir).len(), |position| op.results(ir)[position].is_used(ir)) else {
        return forwarded;
    };
    yields.into_iter().for_each(|end| retain_operands(ir, end, 0, &is_kept));
    retain_results(ir, op, |position| is_kept[position]);
    Some(Changed)
}
