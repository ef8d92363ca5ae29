//! Turns affine loops and conditions into `scf` ops, which take over their blocks.

use tessir_dialects::affine::{self, LoopRange};
use tessir_dialects::arith::{self, AtomicRmwKind, IntPredicate};
use tessir_dialects::{scf, ub};
use tessir_ir_core::affine::Constraint;
use tessir_ir_core::{Block, Builder, InsertPoint, Ir, Op, OpState, Result, Type, Value};

use super::expand::Expander;

pub(super) fn lower_for(ex: &mut Expander<'_>, for_op: affine::For) -> Result<Op> {
    let [lower, upper, step] = lower_range(ex, &for_op.range(ex))?;
    let inits = for_op.inits(ex).to_vec();
    let types = ex.types_of(for_op.finals(ex));
    let lowered = *scf::For::build(ex, lower, upper, step, &inits, &types);
    move_yielding_blocks(ex, *for_op, lowered);
    Ok(lowered)
}

fn lower_range(ex: &mut Expander<'_>, range: &LoopRange) -> Result<[Value; 3]> {
    Ok([ex.greatest(&range.lower)?, ex.least(&range.upper)?, ex.constant(range.step)])
}

pub(super) fn lower_if(ex: &mut Expander<'_>, if_op: affine::If) -> Result<Op> {
    let values = ex.results(&if_op.exprs(ex))?;
    let zero = ex.constant(0);
    let constraints = if_op.condition(ex).constraints(ex).to_vec();
    let compare = |(constraint, value)| {
        let predicate = if let Constraint::Zero(_) = constraint { IntPredicate::Eq } else { IntPredicate::Sge };
        arith::CmpI::build(ex, value, zero, predicate).result(ex)
    };
    let tests: Vec<_> = constraints.into_iter().zip(values).map(compare).collect();
    let condition = tests[1..].iter().fold(tests[0], |all, &test| arith::AndI::build(ex, all, test).result(ex));
    let types = ex.types_of(if_op.outputs(ex));
    let lowered = *scf::If::build(ex, condition, &types);
    move_yielding_blocks(ex, *if_op, lowered);
    Ok(lowered)
}

/// Moves each block of `from` to the same region of `to`, and ends it in `scf.yield`.
fn move_yielding_blocks(ir: &mut Ir, from: Op, to: Op) {
    for position in 0..from.regions(ir).len() {
        if let Some(block) = from.regions(ir)[position].entry(ir) {
            replace_terminator(ir, block, |builder, yielded| _ = scf::Yield::build(builder, yielded));
            ir.move_block_to_end(block, to.regions(ir)[position]);
        }
    }
}

fn replace_terminator(ir: &mut Ir, block: Block, build: impl FnOnce(&mut Builder<'_>, &[Value])) {
    let old = affine::Yield::ending(ir, block);
    let yielded = old.values(ir).to_vec();
    build(&mut Builder::before(ir, old), &yielded);
    ir.erase(old);
}

pub(super) fn lower_parallel(ex: &mut Expander<'_>, parallel: affine::Parallel) -> Result<Op> {
    let body = parallel.body(ex);
    let kinds = parallel.reductions(ex);
    let mut ranges = parallel.ranges(ex).iter().map(|range| lower_range(ex, range)).collect::<Result<Vec<_>>>()?;
    // A box of no dimensions has one point, and `scf.parallel` needs a dimension.
    if ranges.is_empty() {
        ranges.push([0, 1, 1].map(|value| ex.constant(value)));
        let location = ex.location();
        ex.add_argument(body, Type::INDEX, location);
    }
    let [lower, upper, steps] = [0, 1, 2].map(|part| ranges.iter().map(|range| range[part]).collect::<Vec<_>>());
    let types = ex.types_of(parallel.reduced(ex));
    let inits: Option<Vec<_>> = kinds.iter().zip(&types).map(|(&kind, &ty)| initial_value(ex, kind, ty)).collect();
    let inits = inits.ok_or_else(|| parallel.error(ex, "cannot be lowered: 'arith' reduces only signless integers"))?;
    let lowered = *scf::Parallel::build(ex, &lower, &upper, &steps, &inits, &types);
    replace_terminator(ex, body, |builder, yielded| build_reduce(builder, &kinds, yielded));
    let region = lowered.regions(ex)[0];
    ex.move_block_to_end(body, region);
    Ok(lowered)
}

/// The identity of a reduction, if `arith` can compute it. No iteration reads the start of an `assign`.
fn initial_value(builder: &mut Builder<'_>, kind: AtomicRmwKind, ty: Type) -> Option<Value> {
    if ty == Type::INDEX || ty.is_signless_int(builder) || ty.is_float(builder) {
        let identity = kind.identity(builder, ty);
        return Some(arith::constant(builder, identity));
    }
    (kind == AtomicRmwKind::Assign).then(|| ub::Poison::build(builder, ty).result(builder))
}

fn build_reduce(builder: &mut Builder<'_>, kinds: &[AtomicRmwKind], yielded: &[Value]) {
    let mut state = OpState::new(scf::Reduce::DEF);
    for (kind, value) in kinds.iter().zip(yielded) {
        let region = builder.new_region();
        let ty = value.ty(builder);
        let location = builder.location();
        let block = builder.append_block(region, &[ty, ty], location);
        let accumulated = block.arguments(builder)[0];
        let next = block.arguments(builder)[1];
        let mut inside = builder.at(InsertPoint::End(block));
        let combined = kind.build(&mut inside, accumulated, next);
        scf::ReduceReturn::build(&mut inside, combined);
        state.add_region(region);
    }
    builder.create(state.add_operands(yielded));
}
