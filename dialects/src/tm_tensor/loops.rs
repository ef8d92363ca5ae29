//! Scans and scatters as loops over buffers.

use tessir_ir_core::{Builder, Ir, Op, Use, Value};

use super::{Scan, Scatter};
use crate::arith::{self, IntPredicate};
use crate::blocks::clone_body;
use crate::geometry::Mixed;
use crate::interfaces::{Decompose, Temporaries};
use crate::scf::for_each_point;
use crate::shaped::read_element;
use crate::{cf, memref, scf};

/// One line of a buffer along a dimension, by its indices in the other dimensions.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    others: &'a [Value],
    dim: usize,
}

impl Line<'_> {
    /// Calls `body` within loops over the lines of `buffer`, with the line and its length.
    pub(super) fn for_each(b: &mut Builder, buffer: Value, dim: i64, body: impl FnOnce(&mut Builder, Line, Value)) {
        let dim = dim as usize;
        let mut sizes = memref::sizes(b, buffer);
        let length = sizes.remove(dim).to_value(b);
        for_each_point(b, &sizes, |b, others| body(b, Line { others, dim }, length));
    }

    fn indices(self, position: Value) -> Vec<Value> {
        [&self.others[..self.dim], &[position], &self.others[self.dim..]].concat()
    }

    pub(super) fn load(self, b: &mut Builder, buffer: Value, position: Value) -> Value {
        read_element(b, buffer, &self.indices(position))
    }

    pub(super) fn store(self, b: &mut Builder, value: Value, buffer: Value, position: Value) {
        memref::Store::build(b, value, buffer, &self.indices(position));
    }
}

/// Copies the body of `op`, and gives what it yields for these arguments.
pub(super) fn call_body(b: &mut Builder, op: Op, arguments: &[Value]) -> Value {
    let body = op.regions(b)[0].entry(b).expect("the op has its body");
    clone_body(b, body, arguments)
}

pub(super) fn compare(b: &mut Builder, lhs: Value, predicate: IntPredicate, rhs: Value) -> Value {
    arith::CmpI::build(b, lhs, rhs, predicate).result(b)
}

pub(super) struct ScanModel;

impl Decompose for ScanModel {
    fn takes_tensors(&self) -> bool {
        false
    }

    /// Even an inclusive scan keeps its accumulator, if the lines are empty.
    fn reads_init(&self, _: &Ir, init: Use) -> bool {
        init.position() == 2
    }

    fn decompose(&self, b: &mut Builder, op: Op, _: &mut Temporaries) -> Vec<Value> {
        let scan = Scan::cast(b, op).expect("the model is attached to this op");
        let &[input, totals, last] = op.operands(b) else { unreachable!("the verifier counts them") };
        let is_inclusive = scan.is_inclusive(b);
        let dim = scan.dimension(b);
        let [zero, one] = [0, 1].map(|value| arith::index_constant(b, value));
        Line::for_each(b, input, dim, |b, line, length| {
            let has_elements = compare(b, length, IntPredicate::Sgt, zero);
            scf::If::with_then(b, has_elements, |b| {
                let first = if is_inclusive { line.load(b, input, zero) } else { read_element(b, last, line.others) };
                line.store(b, first, totals, zero);
                let rest = scf::For::with_body(b, [one, length, one], &[first], |b, position, carried| {
                    let taken = if is_inclusive { position } else { arith::SubI::build(b, position, one).result(b) };
                    let element = line.load(b, input, taken);
                    let total = call_body(b, op, &[carried[0], element]);
                    line.store(b, total, totals, position);
                    vec![total]
                });
                let total = rest.results(b)[0];
                memref::Store::build(b, total, last, line.others);
            });
        });
        vec![totals, last]
    }
}

pub(super) struct ScatterModel;

impl Decompose for ScatterModel {
    fn takes_tensors(&self) -> bool {
        false
    }

    fn reads_init(&self, _: &Ir, _: Use) -> bool {
        true
    }

    fn decompose(&self, b: &mut Builder, op: Op, _: &mut Temporaries) -> Vec<Value> {
        let map = Scatter::cast(b, op).expect("the model is attached to this op").dimension_map(b).to_vec();
        let &[updates, indices, output] = op.operands(b) else { unreachable!("the verifier counts them") };
        let bounds = memref::sizes(b, output);
        let sizes = memref::sizes(b, updates);
        let leading = bounds.len() + 1 - sizes.len();
        let extents = [&vec![1.into(); leading], &sizes[1..]].concat();
        for_each_point(b, &sizes[..1], |b, row| {
            let mut origin = vec![Mixed::Static(0); bounds.len()];
            for (dim, column) in map.into_iter().map(|dim| dim as usize).zip(0..) {
                let column = arith::index_constant(b, column);
                let index = read_element(b, indices, &[row[0], column]);
                origin[dim] = checked_index(b, index, extents[dim], bounds[dim]).into();
            }
            for_each_point(b, &sizes[1..], |b, within| {
                for (index, &step) in origin[leading..].iter_mut().zip(within) {
                    *index = index.add(b, step.into());
                }
                let place: Vec<_> = origin.iter().map(|index| index.to_value(b)).collect();
                let update = read_element(b, updates, &[row, within].concat());
                let old = read_element(b, output, &place);
                let new = call_body(b, op, &[update, old]);
                memref::Store::build(b, new, output, &place);
            });
        });
        vec![output]
    }
}

/// The integer `start` as an index, after a check that `extent` elements from there on lie below `bound`.
///
/// torch-mlir passes on the negative indices of `index_put`, which count from the end.
fn checked_index(b: &mut Builder, start: Value, extent: Mixed, bound: Mixed) -> Value {
    let start = arith::to_index(b, start);
    let [zero, extent, bound] = [0.into(), extent, bound].map(|size| size.to_value(b));
    let is_negative = compare(b, start, IntPredicate::Slt, zero);
    let from_end = arith::AddI::build(b, start, bound).result(b);
    let start = arith::Select::build(b, is_negative, from_end, start).result(b);
    let last_start = arith::SubI::build(b, bound, extent).result(b);
    let starts_inside = compare(b, start, IntPredicate::Sge, zero);
    let ends_inside = compare(b, start, IntPredicate::Sle, last_start);
    let is_inside = arith::AndI::build(b, starts_inside, ends_inside).result(b);
    cf::Assert::build(b, is_inside, b"an index of a scatter is out of bounds");
    start
}
