//! Drops the results that nobody uses and the inputs that the body does not need.

use hashbrown::HashSet;
use tessir_dialects::linalg::Structured;
use tessir_ir_core::{Builder, InsertPoint, Ir, Op, Value};

use super::draft::{Draft, indexed_operands};

/// The values of the body on which a used result or an effect depends.
fn needed_values(ir: &Ir, op: Structured) -> HashSet<Value> {
    let body = op.body(ir);
    let yielded = op.yielded(ir);
    let operands_within = |op: Op| op.walk(ir).flat_map(|inner| inner.operands(ir)).copied();
    let effects = body.ops_before_terminator(ir).filter(|op| !op.is_effect_free(ir));
    let mut pending: Vec<_> = effects.flat_map(operands_within).collect();
    let used = op.results(ir).iter().zip(yielded).filter(|(result, _)| result.is_used(ir));
    pending.extend(used.map(|(_, &value)| value));
    let mut needed = HashSet::new();
    while let Some(value) = pending.pop() {
        if value.block(ir) != Some(body) || !needed.insert(value) {
            continue;
        }
        match value.defining_op(ir) {
            Some(definer) => pending.extend(operands_within(definer)),
            // An init's element is what an earlier iteration has yielded.
            None => pending.extend(value.position(ir).checked_sub(op.inputs(ir).len()).map(|init| yielded[init])),
        }
    }
    needed
}

/// Replaces `op`, which is on tensors, with one that has only the needed operands, if those still give its loop sizes.
pub(super) fn prune(ir: &mut Ir, op: Structured) {
    let needed = needed_values(ir, op);
    let operands = indexed_operands(ir, op);
    let body = op.body(ir);
    let arguments = body.arguments(ir).to_vec();
    let results = op.results(ir).to_vec();
    let first_init = op.inputs(ir).len();
    let is_kept = |init: &usize| results[*init].is_used(ir) || needed.contains(&arguments[first_init + init]);
    let kept: Vec<_> = (0..results.len()).filter(is_kept).collect();
    let mut draft = Draft::with_inits(kept.iter().map(|init| operands[first_init + init]).collect());
    let inputs = (0..first_init).filter(|&input| needed.contains(&arguments[input]));
    // For each argument of the body that stays, its old and its new position.
    let mut moves: Vec<_> = inputs.map(|input| (input, draft.add_input(operands[input]))).collect();
    if kept.is_empty() || draft.input_count() + kept.len() == operands.len() || !draft.gives_loop_sizes(ir, op) {
        return;
    }
    moves.extend(kept.iter().map(|init| first_init + init).zip(draft.input_count()..));

    let yielded: Vec<_> = kept.iter().map(|&init| op.yielded(ir)[init]).collect();
    ir.set_operands(body.last_op(ir).expect("a body ends in its yield"), &yielded);
    for inner in body.ops_reversed(ir).collect::<Vec<_>>() {
        if inner.is_dead(ir) {
            ir.erase(inner);
        }
    }
    let pruned = draft.build(&mut Builder::before(ir, op), op);
    let mut replacements = arguments;
    moves.into_iter().for_each(|(old, new)| replacements[old] = pruned.body(ir).arguments(ir)[new]);
    ir.inline_block(body, InsertPoint::End(pruned.body(ir)), &replacements);
    for (position, init) in kept.into_iter().enumerate() {
        ir.replace_uses(results[init], pruned.results(ir)[position]);
    }
    ir.erase(op);
}
