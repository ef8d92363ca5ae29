//! Finds at run time which of some memrefs lie in one allocation, with code that grows only by their number.

use tessir_dialects::arith::{self, IntPredicate};
use tessir_dialects::{memref, scf};
use tessir_ir_core::{Builder, Extent, Type, Value};

use super::flag::{Flag, address_of};

/// Up to this many pairs are compared by ops of their own, and more by a loop.
const MAX_PAIRS: usize = 32;

/// What stands in a table for a memref that does not count. No buffer starts there.
const NO_ADDRESS: i64 = -1;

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

/// Row 0 of the table has the addresses that count. Row 1 has those that are asked for, and then the answers.
fn search_table(builder: &mut Builder, all: &[(Value, Flag)], first_asked: usize) -> Vec<Flag> {
    let ty = builder.memref_type(&[Extent::new(2), Extent::new(all.len() as i64)], Type::INDEX, None, None);
    let table = memref::Alloc::create(builder, ty, &[]).result(builder);
    let [zero, one, nowhere] = [0, 1, NO_ADDRESS].map(|number| arith::index_constant(builder, number));
    let columns: Vec<_> = (0..=all.len()).map(|column| arith::index_constant(builder, column as i64)).collect();
    for (&(memref, counts), &column) in all.iter().zip(&columns) {
        let address = address_of(builder, memref);
        let counted = match counts {
            Flag::TRUE => address,
            Flag::FALSE => nowhere,
            Flag::Computed(counts) => arith::Select::build(builder, counts, address, nowhere).result(builder),
        };
        memref::Store::build(builder, counted, table, &[zero, column]);
        memref::Store::build(builder, address, table, &[one, column]);
    }
    scf::For::with_body(builder, [columns[first_asked], columns[all.len()], one], &[], |builder, column, _| {
        let address = memref::Load::build(builder, table, &[one, column]).result(builder);
        let search = scf::For::with_body(builder, [zero, column, one], &[zero], |builder, earlier, found| {
            let other = memref::Load::build(builder, table, &[zero, earlier]).result(builder);
            let is_same = Flag::compare(builder, address, IntPredicate::Eq, other).to_value(builder);
            vec![arith::Select::build(builder, is_same, one, found[0]).result(builder)]
        });
        let found = search.outputs(builder)[0];
        memref::Store::build(builder, found, table, &[one, column]);
        Vec::new()
    });
    let answer = |&column: &Value| {
        let found = memref::Load::build(builder, table, &[one, column]).result(builder);
        Flag::compare(builder, found, IntPredicate::Eq, one)
    };
    let answers = columns[first_asked..all.len()].iter().map(answer).collect();
    memref::Dealloc::build(builder, table);
    answers
}
