//! Marks a loop whose iterations are independent as parallel.
//!
//! A carried value `%next = arith.addi %sum, %x` becomes a reduction of the `affine.parallel`: each iteration yields
//! `%x`, and the initial value is added to the result.

use tessir_analysis::schedule::{LoopNest, Refusal, reduction_kind};
use tessir_analysis::storage::StorageMap;
use tessir_dialects::affine::{self, For};
use tessir_dialects::arith::{AtomicRmwKind, FastMath};
use tessir_ir_core::define::Property;
use tessir_ir_core::{Builder, InsertPoint, Ir, Op, Type, Value};

/// Whether a transformation takes loops that reduce into carried values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reductions {
    /// It takes no loop that carries values.
    Refused,
    /// It takes them where that changes no bit.
    Allowed,
}

/// Replaces `for_loop` with an `affine.parallel`. A floating-point reduction must allow reassociation.
pub fn parallelize(
    ir: &mut Ir,
    storage: &StorageMap,
    for_loop: For,
    reductions: Reductions,
) -> Result<affine::Parallel, Refusal> {
    if reductions == Reductions::Refused && !for_loop.results(ir).is_empty() {
        return Err(Refusal::CarriedValue);
    }
    let reduction = |position| reduction_kind(ir, for_loop, position).filter(|&(op, _)| is_associative(ir, op));
    let combiners: Option<Vec<(Op, AtomicRmwKind)>> = (0..for_loop.results(ir).len()).map(reduction).collect();
    let combiners = combiners.ok_or(Refusal::CarriedValue)?;
    LoopNest::of(ir, storage, for_loop).can_parallelize()?;

    let range = for_loop.range(ir);
    let inits = for_loop.inits(ir).to_vec();
    let types = ir.types_of(&inits);
    let kinds = combiners.iter().map(|&(_, kind)| kind).collect();
    // The op is built with a placeholder for its range.
    let zero = ir.constant_map(0);
    let builder = &mut Builder::before(ir, for_loop);
    let parallel = affine::Parallel::build(builder, &[], kinds, zero, vec![1], zero, vec![1], vec![1], &types);
    parallel.set_ranges(ir, &[range]);
    ir.copy_discardable_attrs(for_loop, parallel);

    // Each iteration yields what it would have combined with the carried value.
    for (position, &(combiner, _)) in combiners.iter().enumerate() {
        let contribution = contribution(ir, combiner, for_loop.iter_args(ir)[position]);
        ir.replace(combiner, &[contribution]);
    }
    let body = ir.append_block(parallel.regions(ir)[0], &[Type::INDEX], for_loop.location(ir));
    let arguments = [body.arguments(ir), &inits].concat();
    ir.inline_block(for_loop.body(ir), InsertPoint::before_terminator(ir, body), &arguments);

    let builder = &mut Builder::before(ir, for_loop);
    let reduced = parallel.results(builder).to_vec();
    let parts = combiners.iter().zip(inits).zip(reduced);
    let results: Vec<Value> = parts.map(|((&(_, kind), init), reduced)| kind.build(builder, init, reduced)).collect();
    ir.replace(for_loop, &results);
    Ok(parallel)
}

/// The operand of `combiner` that is not `carried`.
pub(super) fn contribution(ir: &Ir, combiner: Op, carried: Value) -> Value {
    let operands = combiner.operands(ir);
    operands[usize::from(operands[0] == carried)]
}

fn is_associative(ir: &Ir, combiner: Op) -> bool {
    let flags = combiner.attr(ir, "fastmath").and_then(|flags| FastMath::decode(ir, flags));
    !combiner.results(ir)[0].ty(ir).is_float(ir) || flags.is_some_and(|flags| flags.contains(FastMath::REASSOCIATE))
}
