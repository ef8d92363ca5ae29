//! `vector.extract` and `vector.insert` on a vector that has become rows.
//!
//! The rows are separate values, so a position that is known only at run time becomes a select for each row.

use tessir_dialects::arith::IntPredicate;
use tessir_dialects::shaped::Mixed;
use tessir_dialects::ub;
use tessir_dialects::vector::{self, sizes};
use tessir_ir_core::{Builder, Op, Result, Type, Value};

use super::rows::outer_sizes;
use super::{Converter, Parts};
use crate::lower::arithmetic::Arithmetic;
use crate::lower::core::layout::row_type;

/// The part of a vector that a position names: consecutive rows, or one lane of one row.
struct Position {
    /// The rows of the vector form runs of `rows` rows each. This is the number of the run.
    run: Mixed,
    rows: usize,
    lane: Option<Mixed>,
}

impl Position {
    /// `None` for the position that gives poison.
    fn new(b: &mut Builder, vector: Value, position: &[Mixed], part: Type) -> Option<Self> {
        let all = sizes(b, vector.ty(b));
        let is_valid = |(index, size): (&Mixed, &i64)| index.as_static().is_none_or(|it| (0..*size).contains(&it));
        if !position.iter().zip(&all).all(is_valid) {
            return None;
        }
        let outer = outer_sizes(b, vector);
        let mut run = Mixed::Static(0);
        for (&index, &size) in position.iter().zip(&outer) {
            run = run.mul(b, Mixed::Static(size)).add(b, index);
        }
        let rows = outer.iter().skip(position.len()).product::<i64>() as usize;
        let is_one_lane = position.len() == all.len() || !part.is_vector(b);
        let lane = position.get(outer.len()).copied().unwrap_or(Mixed::Static(0));
        Some(Self { run, rows, lane: is_one_lane.then_some(lane) })
    }

    fn take(&self, b: &mut Builder, rows: &[Value]) -> Parts {
        let run = match self.run {
            Mixed::Static(run) => return rows[run as usize * self.rows..][..self.rows].into(),
            Mixed::Dynamic(run) => run,
        };
        let mut picked = Parts::from(&rows[..self.rows]);
        for (number, candidates) in (0_i64..).zip(rows.chunks(self.rows)).skip(1) {
            let is_meant = b.compare(IntPredicate::Eq, run, number);
            for (row, &candidate) in picked.iter_mut().zip(candidates) {
                *row = b.select(is_meant, candidate, *row);
            }
        }
        picked
    }

    fn put(&self, b: &mut Builder, rows: &mut [Value], new: &[Value]) {
        let run = match self.run {
            Mixed::Static(run) => return rows[run as usize * self.rows..][..self.rows].copy_from_slice(new),
            Mixed::Dynamic(run) => run,
        };
        for (number, candidates) in (0_i64..).zip(rows.chunks_mut(self.rows)) {
            let is_meant = b.compare(IntPredicate::Eq, run, number);
            for (row, &new) in candidates.iter_mut().zip(new) {
                *row = b.select(is_meant, new, *row);
            }
        }
    }
}

fn poison(c: &mut Converter, op: Op) -> Result {
    let ty = op.results(c)[0].ty(c);
    let parts: Parts = c.part_types(ty).into_iter().map(|part| ub::Poison::build(c, part).result(c)).collect();
    c.define_result(op, &parts);
    Ok(())
}

pub(super) fn extract(c: &mut Converter, op: vector::Extract) -> Result {
    let position = Mixed::join(op.static_position(c), op.dynamic_position(c));
    let source = op.source(c);
    let ty = op.result(c).ty(c);
    let Some(place) = Position::new(c, source, &position, ty) else { return poison(c, *op) };
    let all = c.parts(source);
    let mut parts = place.take(c, &all);
    if let Some(lane) = place.lane {
        let (dynamic, fixed) = Mixed::split(&[lane]);
        let element = parts[0].ty(c).element_or_self(c);
        parts[0] = vector::Extract::build(c, parts[0], &dynamic, &fixed, element).result(c);
        if ty.is_vector(c) {
            let row = row_type(c, 1, element);
            parts[0] = vector::Broadcast::build(c, parts[0], row).result(c);
        }
    }
    c.define_result(op, &parts);
    Ok(())
}

pub(super) fn insert(c: &mut Converter, op: vector::Insert) -> Result {
    let position = Mixed::join(op.static_position(c), op.dynamic_position(c));
    let value = op.value(c);
    let dest = op.dest(c);
    let ty = value.ty(c);
    let Some(place) = Position::new(c, dest, &position, ty) else { return poison(c, *op) };
    let mut rows = c.parts(dest);
    let mut new = c.parts(value);
    if let Some(lane) = place.lane {
        let (dynamic, fixed) = Mixed::split(&[lane]);
        let number = if ty.is_vector(c) { c.extract_lane(new[0], 0) } else { new[0] };
        let row = place.take(c, &rows)[0];
        new[0] = vector::Insert::build(c, number, row, &dynamic, &fixed).result(c);
    }
    place.put(c, &mut rows, &new);
    c.define_result(op, &rows);
    Ok(())
}
