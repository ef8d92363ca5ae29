//! Peels off the iterations at the edges of a grid, so that the interior runs without tests.
//!
//! ```text
//! for i in 0..n:                               for i in 0..1: as it was
//!   x = if i >= 1 { u[i - 1] } else { 0 }  =>  for i in 1..n: x = u[i - 1]
//! ```

use tessir_analysis::schedule::{EdgeTest, End, LoopNest};
use tessir_dialects::affine::{self, For, LoopRange};
use tessir_ir_core::affine::Constraint;
use tessir_ir_core::{Builder, Ir};

use super::{Scheduler, profile};
use crate::loops::rewrite::strips::{extent, split_at};
use crate::loops::rewrite::{bounds, edit};

/// The most iterations that are peeled off one end.
const MAX_PEELED: u64 = 8;

/// Whether `for_loop` is as short as an edge that was peeled off, and so hardly matters for speed.
pub(super) fn is_edge(ir: &Ir, for_loop: For) -> bool {
    profile::trips(ir, for_loop) <= MAX_PEELED as f64
}

impl Scheduler<'_> {
    /// Peels `for_loop`, and then the loops within what remains of it. The edges keep their tests.
    pub(super) fn peel_edges(&mut self, ir: &mut Ir, for_loop: For) {
        if !for_loop.walk(ir).any(|op| affine::If::cast(ir, op).is_some()) || extent(ir, for_loop, 1).is_err() {
            return;
        }
        let tests = LoopNest::of(ir, self.storage, for_loop).edge_tests(ir);
        let count = |end| {
            let exceptions = tests.iter().filter(|test| test.end == end).map(|test| test.exceptions);
            exceptions.filter(|&exceptions| exceptions <= MAX_PEELED).max().unwrap_or(0) as i64
        };
        let [first, last] = [End::First, End::Last].map(count);
        let lower = bounds::plus(ir, &for_loop.lower(ir), first);
        let upper = bounds::plus(ir, &for_loop.upper(ir), -last);
        let mut interior = for_loop;
        if first > 0 {
            interior = split_at(ir, interior, &lower);
        }
        if last > 0 {
            split_at(ir, interior, &upper);
        }
        if first > 0 || last > 0 {
            interior.set_range(ir, &LoopRange::new(lower, upper, 1));
            self.passed(interior.location(ir), || {
                format!("peeled off the first {first} and the last {last} iterations")
            });
        }
        let mut settled = LoopNest::of(ir, self.storage, interior).edge_tests(ir);
        settled.retain(|test| test.exceptions == 0);
        settled.chunk_by(|a, b| a.conditional == b.conditional).for_each(|tests| settle(ir, tests));
        edit::outermost_loops(ir, *interior).into_iter().for_each(|inner| self.peel_edges(ir, inner));
    }
}

/// Gives some constraints of one `affine.if` their values, and replaces it with a branch if that decides it.
fn settle(ir: &mut Ir, tests: &[EdgeTest]) {
    let conditional = tests[0].conditional;
    if conditional.is_erased(ir) {
        return;
    }
    let set = conditional.condition(ir);
    let mut constraints = set.constraints(ir).to_vec();
    for test in tests {
        constraints[test.position] = Constraint::Zero(ir.constant_expr((!test.holds).into()));
    }
    let inputs = conditional.inputs(ir).to_vec();
    conditional.set_condition(ir, ir.integer_set(set.dim_count(ir), set.symbol_count(ir), constraints), &inputs);
    while !conditional.is_erased(ir) && conditional.canonicalize(&mut Builder::before(ir, conditional)).is_some() {}
}
