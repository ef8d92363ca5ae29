//! Splits a strip of iterations with triangular inner loops into what all iterations share, and the edges.
//!
//! ```text
//! for i in I..I+4:                for i in I..I+4:  for k in 0..I: S(i, k)     shared
//!   for k in 0..i: S(i, k)   =>   for i in I..I+4:  for k in I..i: S(i, k)     an edge
//!   T(i)                                            T(i)
//! ```

use tessir_analysis::schedule::Refusal;
use tessir_analysis::storage::StorageMap;
use tessir_dialects::affine::{self, AppliedMap, For, LoopRange};
use tessir_dialects::memref;
use tessir_ir_core::{Builder, Extent, InsertPoint, Ir, Mapping, Op, Trait, Type, Value};

use super::bounds::{self, Extreme};
use super::permute::tighten;
use super::{distribute, edit};

/// The loops over one strip that [`separate`] leaves.
#[derive(Default)]
pub(crate) struct Parts {
    /// Each holds one loop, whose bounds are the same for the whole strip.
    pub shared: Vec<For>,
    pub edges: Vec<For>,
}

/// Distributes `strip`, which has one lower bound and at most `width` iterations, around the shared part of each
/// inner loop. After a refusal it is half done, so this is for an [attempt](edit::attempt).
pub(crate) fn separate(ir: &mut Ir, storage: &mut StorageMap, strip: For, width: u32) -> Result<Parts, Refusal> {
    let mut shared = Vec::new();
    for inner in edit::children(ir, strip) {
        shared.push(split_edges(ir, storage, strip, width, inner)?);
    }
    let mut parts = Parts::default();
    let mut rest = strip;
    for inner in shared {
        let before = cut(ir, storage, rest, width, *inner)?;
        parts.edges.extend(before.first);
        let holder = before.second.expect("the second half holds the inner loop");
        let after = cut(ir, storage, holder, width, inner.next(ir).expect("a terminator follows a loop"))?;
        parts.shared.extend(after.first);
        let Some(second) = after.second else { return Ok(parts) };
        rest = second;
    }
    parts.edges.push(rest);
    Ok(parts)
}

/// Splits off the first and last iterations of `inner` that not all of `strip` has, and gives the loop between them.
fn split_edges(ir: &mut Ir, storage: &StorageMap, strip: For, width: u32, inner: For) -> Result<For, Refusal> {
    let variable = strip.induction_variable(ir);
    let reach = strip.step(ir) * (i64::from(width) - 1);
    let common = |limits: &AppliedMap, wanted| {
        if !bounds::depends_on(ir, limits, variable) {
            return Ok(None);
        }
        match bounds::extreme(ir, limits, wanted, variable, &strip.lower(ir), reach) {
            Some(extreme) if extreme.results(ir).len() == 1 && inner.step(ir) == 1 => Ok(Some(extreme)),
            _ => Err(Refusal::Bounds),
        }
    };
    let LoopRange { mut lower, upper, .. } = inner.range(ir);
    let start = common(&lower, Extreme::Greatest)?;
    let end = common(&upper, Extreme::Least)?;

    let mut middle = inner;
    if let Some(start) = start {
        middle = edit::continue_in_copy(ir, inner);
        inner.set_range(ir, &LoopRange::new(lower, bounds::joined(ir, [&upper, &start]), 1));
        tighten(ir, storage, inner);
        lower = start;
        middle.set_range(ir, &LoopRange::new(lower.clone(), upper.clone(), 1));
    }
    if let Some(end) = end {
        let tail = edit::continue_in_copy(ir, middle);
        tail.set_range(ir, &LoopRange::new(bounds::joined(ir, [&lower, &end]), upper, 1));
        tighten(ir, storage, tail);
        middle.set_range(ir, &LoopRange::new(lower, end, 1));
    }
    Ok(middle)
}

/// Distributes `strip` at `cut`, after handing the values that would cross through memory.
fn cut(ir: &mut Ir, storage: &mut StorageMap, strip: For, width: u32, cut: Op) -> Result<distribute::Halves, Refusal> {
    let body = strip.body(ir);
    let is_beyond = |ir: &Ir, user: Op| user.ancestor_in(ir, body).is_some_and(|user| !user.is_before(ir, cut));
    let earlier: Vec<Op> = body.ops(ir).take_while(|&op| op != cut).collect();
    let results = earlier.iter().flat_map(|op| op.results(ir)).copied();
    let crossing: Vec<Value> = results.filter(|value| value.users(ir).any(|user| is_beyond(ir, user))).collect();
    let mut first = cut;
    for value in crossing {
        let reloaded = reload(ir, storage, strip, width, value, first)?;
        ir.replace_uses_where(value, reloaded.results(ir)[0], |ir, operand| is_beyond(ir, operand.user()));
        first = reloaded;
    }
    distribute::distribute(ir, storage, strip, first)
}

/// Makes an op before `anchor` that gives `value` again: a copy of its definition, or else a load from a buffer with
/// an element for each iteration (scalar expansion).
fn reload(
    ir: &mut Ir,
    storage: &mut StorageMap,
    strip: For,
    width: u32,
    value: Value,
    anchor: Op,
) -> Result<Op, Refusal> {
    let definer = value.defining_op(ir).expect("the value is a result");
    let variable = strip.induction_variable(ir);
    let is_at_hand = |&operand: &Value| operand == variable || !operand.is_defined_within(ir, *strip);
    let is_simple = definer.regions(ir).is_empty() && definer.results(ir) == [value];
    if is_simple && definer.has(ir, Trait::Pure) && definer.operands(ir).iter().all(is_at_hand) {
        return Ok(Builder::before(ir, anchor).insert_clone(definer, &mut Mapping::default()));
    }
    // A loaded index is no valid operand of an affine op.
    let ty = value.ty(ir);
    if ty == Type::INDEX || !(ty.is_float(ir) || ty.is_signless_int(ir)) {
        return Err(Refusal::Value(definer));
    }
    let buffer = stack_buffer(ir, strip, ir.memref_type(&[Extent::new(width.into())], ty, None, None))?;
    storage.add_allocation(buffer);
    let lane = bounds::combined(ir, &bounds::at(ir, variable, 0), &strip.lower(ir), |variable, first| {
        variable.sub(ir, first).floor_div(ir, strip.step(ir))
    });
    affine::Store::create(&mut Builder::after(ir, definer), value, buffer, &lane);
    Ok(*affine::Load::create(&mut Builder::before(ir, anchor), buffer, &lane))
}

/// A buffer that is allocated once for each call, or for each iteration of the parallel loop around `strip`.
fn stack_buffer(ir: &mut Ir, strip: For, ty: Type) -> Result<Value, Refusal> {
    let is_sequential = |op: &Op| For::cast(ir, *op).is_some() || affine::If::cast(ir, *op).is_some();
    let outermost = strip.ancestors(ir).take_while(is_sequential).last().unwrap_or(*strip);
    let is_scope = |scope: Op| scope.has(ir, Trait::AffineScope) || affine::Parallel::cast(ir, scope).is_some();
    let block = outermost.block(ir).filter(|block| block.is_entry(ir) && block.parent(ir).is_some_and(is_scope));
    let point = InsertPoint::start_of(ir, block.ok_or(Refusal::CarriedValue)?);
    let location = strip.location(ir);
    Ok(memref::Alloca::create(&mut Builder::new(ir, point, location), ty, &[]).results(ir)[0])
}
