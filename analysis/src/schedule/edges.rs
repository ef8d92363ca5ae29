//! The conditions that peeling removes: those that differ only in the first or last iterations of a loop.
//!
//! In a loop of `%i` from 0, the constraint `i - 1 >= 0` fails in the first iteration and holds in all others.

use tessir_dialects::affine;
use tessir_ir_core::Ir;

use super::LoopNest;
use crate::access::{Condition, Index};

/// One end of a loop's range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// The first iterations.
    First,
    /// The last iterations.
    Last,
}

/// A constraint of an `affine.if` that has one value in all iterations but some at one end.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct EdgeTest {
    /// The op.
    pub conditional: affine::If,
    /// The position of the constraint in its set.
    pub position: usize,
    /// Where the exceptions are.
    pub end: End,
    /// The number of iterations at that end in which it may have another value.
    pub exceptions: u64,
    /// Its value in the other iterations.
    pub holds: bool,
}

impl LoopNest {
    /// The tests within the root that peeling would settle.
    pub fn edge_tests(&self, ir: &Ir) -> Vec<EdgeTest> {
        let Some(distances) = self.distances_to_ends() else { return Vec::new() };
        let mut tests = Vec::new();
        for conditional in self.root.walk(ir).filter_map(|op| affine::If::cast(ir, op)) {
            for (position, condition) in self.accesses.conditions_of(*conditional).iter().enumerate() {
                let found = distances.iter().filter_map(|(end, distance)| {
                    let (exceptions, holds) = settled_from(condition, distance)?;
                    Some(EdgeTest { conditional, position, end: *end, exceptions: exceptions.max(0) as u64, holds })
                });
                tests.extend(found.min_by_key(|test| test.exceptions));
            }
        }
        tests
    }

    /// The number of iterations before the current one, and after it.
    fn distances_to_ends(&self) -> Option<[(End, Index); 2]> {
        let range = self.range_of(self.root).ok()?;
        let ([lower], [upper], 1) = (range.lower(), range.upper(), range.step()) else { return None };
        let variable = Index::of_loop(0);
        let after = upper.clone().minus(&variable)?.plus(-1)?;
        Some([(End::First, variable.minus(lower)?), (End::Last, after)])
    }
}

/// The least `distance` from which on `condition` has one value, and that value.
fn settled_from(condition: &Condition, distance: &Index) -> Option<(i64, bool)> {
    let index = condition.index();
    if let Some(zero_at) = distance.offset_from(index) {
        // The index grows with the distance.
        return match condition {
            Condition::NonNegative(_) => Some((zero_at, true)),
            Condition::Zero(_) => Some((zero_at.checked_add(1)?, false)),
        };
    }
    // It falls, so beyond its zero it is negative.
    let negated = index.scaled(-1)?;
    let zero_at = distance.offset_from(&negated)?;
    Some((zero_at.checked_add(1)?, false))
}
