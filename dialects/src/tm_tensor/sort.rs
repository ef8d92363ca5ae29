//! Sorting and selection as loops over buffers.

use tessir_ir_core::{Builder, Ir, Op, Type, Use, Value};

use super::loops::{Line, call_body, compare};
use super::{Sort, TopK};
use crate::arith::{self, IntPredicate};
use crate::geometry::Mixed;
use crate::interfaces::{Decompose, Temporaries};
use crate::scf::for_each_point;
use crate::shaped::read_element;
use crate::{math, memref, scf};

pub(super) struct SortModel;

/// A bottom-up merge sort: each round copies a line aside, and merges its runs back in pairs.
impl Decompose for SortModel {
    fn takes_tensors(&self) -> bool {
        false
    }

    fn reads_init(&self, _: &Ir, _: Use) -> bool {
        true
    }

    fn decompose(&self, b: &mut Builder, op: Op, temporaries: &mut Temporaries) -> Vec<Value> {
        let dim = Sort::cast(b, op).expect("the model is attached to this op").dimension(b);
        let buffers = op.operands(b).to_vec();
        let length = memref::dim(b, buffers[0], dim as usize);
        let elements: Vec<_> = buffers.iter().map(|buffer| buffer.ty(b).element_or_self(b)).collect();
        let copies: Vec<_> = elements.into_iter().map(|element| temporaries(b, &[length], element)).collect();
        let rounds = doublings_to(b, length);
        let [zero, one] = [0, 1].map(|value| arith::index_constant(b, value));
        Line::for_each(b, buffers[0], dim, |b, line, length| {
            let merger = Merger { op, line, buffers: &buffers, copies: &copies };
            scf::For::with_body(b, [zero, rounds, one], &[one], |b, _, carried| {
                let run = carried[0];
                let pair = add(b, run, run);
                merger.copy_aside(b, length);
                scf::For::with_body(b, [zero, length, pair], &[], |b, start, _| {
                    let [middle, end] = [run, pair].map(|distance| {
                        let position = add(b, start, distance);
                        arith::MinSI::build(b, position, length).result(b)
                    });
                    merger.merge(b, [start, middle, end]);
                    Vec::new()
                });
                vec![pair]
            });
        });
        buffers
    }
}

/// How often 1 must be doubled to reach `length`.
fn doublings_to(b: &mut Builder, length: Mixed) -> Value {
    let length = length.to_value(b);
    let length = arith::IndexCast::build(b, length, Type::I64).result(b);
    let [one, bits] = [1, 64].map(|value| arith::int_constant(b, value, Type::I64));
    let positive = arith::MaxSI::build(b, length, one).result(b);
    let last = arith::SubI::build(b, positive, one).result(b);
    let unused_bits = math::CountLeadingZeros::build(b, last).result(b);
    let used_bits = arith::SubI::build(b, bits, unused_bits).result(b);
    arith::IndexCast::build(b, used_bits, Type::INDEX).result(b)
}

fn add(b: &mut Builder, lhs: Value, rhs: Value) -> Value {
    arith::AddI::build(b, lhs, rhs).result(b)
}

fn select(b: &mut Builder, condition: Value, then: Value, otherwise: Value) -> Value {
    arith::Select::build(b, condition, then, otherwise).result(b)
}

/// One line of each buffer that is sorted, and room for a copy of it.
struct Merger<'a> {
    op: Op,
    line: Line<'a>,
    buffers: &'a [Value],
    copies: &'a [Value],
}

impl Merger<'_> {
    fn copy_aside(&self, b: &mut Builder, length: Value) {
        for_each_point(b, &[length.into()], |b, position| {
            for (&buffer, &copy) in self.buffers.iter().zip(self.copies) {
                let element = self.line.load(b, buffer, position[0]);
                memref::Store::build(b, element, copy, position);
            }
        });
    }

    fn merge(&self, b: &mut Builder, [start, middle, end]: [Value; 3]) {
        let one = arith::index_constant(b, 1);
        scf::For::with_body(b, [start, end, one], &[start, middle], |b, position, heads| {
            let has_left = compare(b, heads[0], IntPredicate::Slt, middle);
            let has_right = compare(b, heads[1], IntPredicate::Slt, end);
            let has_both = arith::AndI::build(b, has_left, has_right).result(b);
            let ask = |b: &mut Builder| {
                let pairs = self.copies.iter().flat_map(|&copy| heads.iter().map(move |&head| (copy, head)));
                let elements: Vec<_> = pairs.map(|(copy, head)| read_element(b, copy, &[head])).collect();
                vec![call_body(b, self.op, &elements)]
            };
            let takes_left = scf::If::with_branches(b, has_both, &[Type::I1], ask, |_| vec![has_left]).results(b)[0];
            let taken = select(b, takes_left, heads[0], heads[1]);
            for (&buffer, &copy) in self.buffers.iter().zip(self.copies) {
                let element = read_element(b, copy, &[taken]);
                self.line.store(b, element, buffer, position);
            }
            let next = add(b, taken, one);
            vec![select(b, takes_left, next, heads[0]), select(b, takes_left, heads[1], next)]
        });
    }
}

pub(super) struct TopKModel;

/// An insertion sort: each value moves down the list of the best so far, and swaps with each entry that it beats.
impl Decompose for TopKModel {
    fn takes_tensors(&self) -> bool {
        false
    }

    fn reads_init(&self, _: &Ir, _: Use) -> bool {
        true
    }

    fn decompose(&self, b: &mut Builder, op: Op, _: &mut Temporaries) -> Vec<Value> {
        let top = TopK::cast(b, op).expect("the model is attached to this op");
        let inputs = top.inputs(b).to_vec();
        let best = top.outputs(b).to_vec();
        let dim = top.dimension(b);
        let index_type = best[1].ty(b).element_or_self(b);
        let kept = memref::dim(b, best[0], dim as usize);
        let slots = [0.into(), kept, 1.into()].map(|bound| bound.to_value(b));
        Line::for_each(b, inputs[0], dim, |b, line, length| {
            for_each_point(b, &[length.into()], |b, position| {
                let value = line.load(b, inputs[0], position[0]);
                let index = match inputs.get(1) {
                    Some(&indices) => line.load(b, indices, position[0]),
                    None => arith::IndexCast::build(b, position[0], index_type).result(b),
                };
                scf::For::with_body(b, slots, &[value, index], |b, slot, passing| {
                    let held = [0, 1].map(|part| line.load(b, best[part], slot));
                    let wins = call_body(b, op, &[passing[0], held[0]]);
                    let loses = call_body(b, op, &[held[0], passing[0]]);
                    let is_tie = compare(b, wins, IntPredicate::Eq, loses);
                    let is_earlier = compare(b, passing[1], IntPredicate::Slt, held[1]);
                    let wins_tie = arith::AndI::build(b, is_tie, is_earlier).result(b);
                    let swaps = [wins, arith::OrI::build(b, wins, wins_tie).result(b)];
                    let exchange = |part: usize| {
                        let stays = select(b, swaps[part], passing[part], held[part]);
                        line.store(b, stays, best[part], slot);
                        select(b, swaps[part], held[part], passing[part])
                    };
                    (0..2).map(exchange).collect()
                });
            });
        });
        best
    }
}
