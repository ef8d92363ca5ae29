//! The ops on numbers and vectors that touch no memory. A vector is handled row by row, and one of rank 0 is a row of
//! one lane. A signed or an unsigned integer becomes a signless one.

use tessir_dialects::arith::{self, IntPredicate};
use tessir_dialects::vector::{self, POISON_LANE, flat_position, points, sizes};
use tessir_dialects::{cf, index};
use tessir_ir_core::{ApInt, Builder, Op, OpState, Result, Scalar, Trait, Type, Value};

use super::{Converter, Outcome, Parts, positions, rules};
use crate::lower::arithmetic::Arithmetic;
use crate::lower::core::expand::has_expansion;
use crate::lower::core::layout::row_length;
use crate::lower::core::ops::is_core_op;
use crate::lower::core::refusal;

pub(super) fn convert(c: &mut Converter, op: Op) -> Result<Outcome> {
    rules! {
        c, op;
        arith::Constant => constant,
        cf::Switch => switch,
        vector::Broadcast => broadcast,
        vector::Extract => positions::extract,
        vector::Insert => positions::insert,
        vector::ShapeCast => shape_cast,
        vector::Step | index::CastS | index::CastU => retype,
        vector::FromElements => from_elements,
        vector::ToElements => to_elements,
        vector::CreateMask | vector::ConstantMask => mask,
        vector::Fma | vector::BitCast | vector::Reduction | vector::Shuffle => row_by_row,
    }
    // An op of an outside dialect keeps its types, and a select may have a scalar condition.
    let is_lowered = is_core_op(op.def(c)) || has_expansion(op.def(c));
    if !is_lowered || !op.has(c, Trait::Elementwise) || arith::Select::cast(c, op).is_some() {
        return Ok(Outcome::Unknown);
    }
    row_by_row(c, op)?;
    Ok(Outcome::Replaced)
}

fn row_by_row(c: &mut Converter, op: Op) -> Result {
    if op.operands(c).iter().any(|operand| operand.ty(c).is_memref(c)) {
        return Err(refusal(c, op, "it is not supported on memrefs"));
    }
    let operands: Vec<Parts> = op.operands(c).iter().map(|&operand| c.parts(operand)).collect();
    let results = op.results(c).to_vec();
    let types: Vec<Type> = c.types_of(&results).into_iter().map(|ty| c.part_types(ty)[0]).collect();
    let mut state = OpState::of(c, op);
    state.clear_results().add_results(&types);
    let copy_for = |row: usize| {
        for (operand, rows) in state.operands_mut().iter_mut().zip(&operands) {
            *operand = rows[row];
        }
        c.create(&state)
    };
    let copies: Vec<Op> = (0..operands[0].len()).map(copy_for).collect();
    for (position, result) in results.into_iter().enumerate() {
        let rows: Parts = copies.iter().map(|copy| copy.results(c)[position]).collect();
        c.define(result, &rows);
    }
    Ok(())
}

fn constant(c: &mut Converter, op: arith::Constant) -> Result {
    let ty = op.result(c).ty(c);
    let row = c.part_types(ty)[0];
    let rows = retyped_constant(c, op, row)?;
    c.define_result(op, &rows);
    Ok(())
}

/// The bits of `constant`, in as many constants of type `part` as they fill.
pub(in crate::lower::core) fn retyped_constant(
    b: &mut Builder,
    constant: arith::Constant,
    part: Type,
) -> Result<Parts> {
    let value = constant.value(b);
    let count = |ty: Type| ty.element_count(b).unwrap_or(1) as usize;
    let lanes = count(part);
    let total = count(constant.result(b).ty(b));
    let retyped = |number: Scalar| number.bitcast(b, part.element_or_self(b));
    if let Some(number) = value.as_uniform(b).and_then(retyped) {
        return Ok(Parts::from_elem(b.constant(number, part), total / lanes));
    }
    let numbers: Option<Vec<_>> = value.as_elements(b).and_then(|elements| elements.iter().map(retyped).collect());
    let row_attr = |row: &[Scalar]| b.dense_attr(part, row.iter().cloned());
    let rows: Option<Vec<_>> = numbers.and_then(|numbers| numbers.chunks(lanes).map(row_attr).collect());
    let rows = rows.ok_or_else(|| refusal(b, constant, "its elements are sparse, or are missing from the file"))?;
    Ok(rows.into_iter().map(|row| arith::constant(b, row)).collect())
}

/// The type of the cases changes with that of the flag.
fn switch(c: &mut Converter, op: cf::Switch) -> Result {
    let flag = c.value(op.flag(c));
    let default = (op.default(c), c.all_parts(op.default_arguments(c)));
    let cases: Vec<(ApInt, _)> =
        op.cases(c).map(|(value, block, passed)| (value, (block, c.all_parts(passed)))).collect();
    cf::Switch::with_cases(c, flag, default, cases);
    Ok(())
}

/// The sizes of a vector but for the last; none for a number.
pub(super) fn outer_sizes(b: &Builder, value: Value) -> Vec<i64> {
    let mut outer = sizes(b, value.ty(b));
    outer.pop();
    outer
}

fn broadcast(c: &mut Converter, op: vector::Broadcast) -> Result {
    let source = op.source(c);
    let result = op.result(c);
    let ty = result.ty(c);
    let row = c.part_types(ty)[0];
    let parts = c.parts(source);
    let stretch = |part: Value| match part.ty(c) {
        ty if ty == row => part,
        ty if ty.is_vector(c) => {
            let lane = c.extract_lane(part, 0);
            vector::Broadcast::build(c, lane, row).result(c)
        }
        _ => vector::Broadcast::build(c, part, row).result(c),
    };
    let stretched: Vec<Value> = parts.into_iter().map(stretch).collect();
    let from = outer_sizes(c, source);
    let row_at = |point: Vec<i64>| {
        let point: Vec<i64> = point[point.len() - from.len()..].iter().zip(&from).map(|(it, size)| it % size).collect();
        stretched[flat_position(&point, &from) as usize]
    };
    let rows: Parts = points(&outer_sizes(c, result)).map(row_at).collect();
    c.define(result, &rows);
    Ok(())
}

fn shape_cast(c: &mut Converter, op: vector::ShapeCast) -> Result {
    let ty = op.result(c).ty(c);
    let row = c.part_types(ty)[0];
    let source = c.parts(op.source(c));
    let rows = regroup(c, &source, row);
    c.define_result(op, &rows);
    Ok(())
}

/// The lanes of `rows`, in rows of type `ty`.
pub(super) fn regroup(b: &mut Builder, rows: &[Value], ty: Type) -> Parts {
    let old = row_length(b, rows[0].ty(b));
    let new = row_length(b, ty);
    if old == new {
        return rows.into();
    }
    let row_from = |first: i64| {
        let holders = &rows[(first / old) as usize..=((first + new - 1) / old) as usize];
        let joined = concatenate(b, holders);
        slice(b, joined, first % old, new)
    };
    (0..old * rows.len() as i64).step_by(new as usize).map(row_from).collect()
}

/// One row with the lanes of all of `rows`.
pub(super) fn concatenate(b: &mut Builder, rows: &[Value]) -> Value {
    if let [only] = *rows {
        return only;
    }
    let (front, back) = rows.split_at(rows.len().div_ceil(2));
    let [front, back] = [front, back].map(|half| concatenate(b, half));
    let [front_lanes, back_lanes] = [front, back].map(|half| row_length(b, half.ty(b)));
    let back = slice(b, back, 0, front_lanes);
    vector::Shuffle::of(b, front, back, &Vec::from_iter(0..front_lanes + back_lanes)).result(b)
}

/// `count` lanes of `row` from `first` on. Those past its end are poison.
fn slice(b: &mut Builder, row: Value, first: i64, count: i64) -> Value {
    let lanes = row_length(b, row.ty(b));
    if first == 0 && count == lanes {
        return row;
    }
    let mask: Vec<i64> = (first..first + count).map(|lane| if lane < lanes { lane } else { POISON_LANE }).collect();
    vector::Shuffle::of(b, row, row, &mask).result(b)
}

/// Makes the op again with types of the core, where each of its values has one part.
fn retype(c: &mut Converter, op: Op) -> Result {
    let part = c.rebuild_with_parts(op).results(c)[0];
    c.define_result(op, &[part]);
    Ok(())
}

fn from_elements(c: &mut Converter, op: vector::FromElements) -> Result {
    let ty = op.result(c).ty(c);
    let row = c.part_types(ty)[0];
    let numbers = c.all_parts(op.elements(c));
    let lanes = row_length(c, row) as usize;
    let rows: Parts = numbers.chunks(lanes).map(|numbers| c.vector_of(row, |_, lane| numbers[lane as usize])).collect();
    c.define_result(op, &rows);
    Ok(())
}

fn to_elements(c: &mut Converter, op: vector::ToElements) -> Result {
    let lanes = row_length(c, op.source(c).ty(c));
    let mut numbers = Vec::new();
    for row in c.parts(op.source(c)) {
        numbers.extend((0..lanes).map(|lane| c.extract_lane(row, lane)));
    }
    let results = op.elements(c).to_vec();
    c.define_all(&results, &numbers);
    Ok(())
}

/// A row is the mask of the last dimension if it lies within the other bounds, and else clear.
fn mask(c: &mut Converter, op: Op) -> Result {
    let result = op.results(c)[0];
    let ty = result.ty(c);
    let row = c.part_types(ty)[0];
    let bounds: Vec<Value> = match vector::ConstantMask::cast(c, op) {
        Some(fixed) => fixed.bounds(c).to_vec().into_iter().map(|bound| arith::index_constant(c, bound)).collect(),
        None => op.operands(c).to_vec(),
    };
    let within = vector::CreateMask::build(c, &bounds[bounds.len() - 1..], row).result(c);
    let outer = outer_sizes(c, result);
    let row_at = |point: Vec<i64>| {
        point.into_iter().zip(&bounds).fold(within, |row, (index, &bound)| {
            let is_within = c.compare(IntPredicate::Sgt, bound, index);
            c.select(is_within, row, 0)
        })
    };
    let rows: Parts = points(&outer).map(row_at).collect();
    c.define(result, &rows);
    Ok(())
}
