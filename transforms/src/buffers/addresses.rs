//! Finds at run time which of some memrefs lie in one allocation, with code that grows only by their number.

use tessir_dialects::arith::{self, IntPredicate};
use tessir_dialects::{memref, scf};
use tessir_ir_core::{Builder, Extent, Type, Value};

use super::flag::{Flag, address_of, can_be_viewed};

/// Up to this many pairs are compared by ops of their own, and more by a loop.
const MAX_PAIRS: usize = 32;

/// For each memref of `asked`, whether one of `known`, or an earlier one of `asked`, lies in the same allocation and
/// has a flag that holds.
pub(crate) fn find_earlier(builder: &mut Builder, known: &[(Value, Flag)], asked: &[(Value, Flag)]) -> Vec<Flag> {
    let all = [known, asked].concat();
    let counting = all.iter().filter(|(_, counts)| *counts != Flag::FALSE).count();
    if counting * asked.len() > MAX_PAIRS {
        return search_table(builder, &all, known.len());
    }
    let mut earlier: Vec<_> = known.iter().copied().filter(|&(_, counts)| counts != Flag::FALSE).collect();
    let mut found = Vec::new();
    for &(memref, counts) in asked {
        found.push(earlier.iter().fold(Flag::FALSE, |is_found, &(other, other_counts)| {
            let is_match = Flag::same_allocation(builder, other, memref).and(builder, other_counts);
            is_found.or(builder, is_match)
        }));
        if counts != Flag::FALSE {
            earlier.push((memref, counts));
        }
    }
    found
}

/// The rows of the table, which has a column for each memref.
const ADDRESS: i64 = 0;
/// How many addresses from there on belong to the allocation: one, or one for each byte that a `memref.view` may show.
const LENGTH: i64 = 1;
/// Whether the flag of the memref holds.
const COUNTS: i64 = 2;
const ANSWER: i64 = 3;

fn search_table(builder: &mut Builder, all: &[(Value, Flag)], first_asked: usize) -> Vec<Flag> {
    let ty = builder.memref_type(&[Extent::new(ANSWER + 1), Extent::new(all.len() as i64)], Type::INDEX, None, None);
    let table = memref::Alloc::create(builder, ty, &[]).result(builder);
    let [zero, one] = [0, 1].map(|number| arith::index_constant(builder, number));
    let rows = [ADDRESS, LENGTH, COUNTS, ANSWER].map(|row| arith::index_constant(builder, row));
    let columns: Vec<_> = (0..=all.len()).map(|column| arith::index_constant(builder, column as i64)).collect();
    let load = |builder: &mut Builder, row: i64, column: Value| {
        memref::Load::build(builder, table, &[rows[row as usize], column]).result(builder)
    };
    let store = |builder: &mut Builder, value: Value, row: i64, column: Value| {
        memref::Store::build(builder, value, table, &[rows[row as usize], column]);
    };

    for (&(memref, counts), &column) in all.iter().zip(&columns) {
        let address = address_of(builder, memref);
        store(builder, address, ADDRESS, column);
        let mut length = one;
        if can_be_viewed(builder, memref.ty(builder)) {
            length = memref::dim(builder, memref, 0).max(builder, 1.into()).to_value(builder);
        }
        store(builder, length, LENGTH, column);
        let counts = match counts {
            Flag::TRUE => one,
            Flag::FALSE => zero,
            Flag::Computed(counts) => arith::Select::build(builder, counts, one, zero).result(builder),
        };
        store(builder, counts, COUNTS, column);
    }

    // Whether the address in the column `inner` lies within the memref of the column `outer`.
    let lies_within = |builder: &mut Builder, inner: Value, outer: Value| {
        let [address, start] = [inner, outer].map(|column| load(builder, ADDRESS, column));
        let distance = arith::SubI::build(builder, address, start).result(builder);
        let length = load(builder, LENGTH, outer);
        Flag::compare(builder, distance, IntPredicate::Ult, length)
    };
    scf::For::with_body(builder, [columns[first_asked], columns[all.len()], one], &[], |builder, column, _| {
        let search = scf::For::with_body(builder, [zero, column, one], &[zero], |builder, earlier, found| {
            let is_inner = lies_within(builder, column, earlier);
            let is_outer = lies_within(builder, earlier, column);
            let is_same = is_inner.or(builder, is_outer).to_value(builder);
            let counts = load(builder, COUNTS, earlier);
            let is_match = arith::Select::build(builder, is_same, counts, zero).result(builder);
            vec![arith::OrI::build(builder, found[0], is_match).result(builder)]
        });
        let found = search.outputs(builder)[0];
        store(builder, found, ANSWER, column);
        Vec::new()
    });
    let answer = |&column: &Value| {
        let found = load(builder, ANSWER, column);
        Flag::compare(builder, found, IntPredicate::Eq, one)
    };
    let answers = columns[first_asked..all.len()].iter().map(answer).collect();
    memref::Dealloc::build(builder, table);
    answers
}
