//! Chooses the transformations of each loop nest for a target.
//!
//! A nest goes through these steps, each of which only calls [`rewrite`](super::rewrite) and so keeps every bit:
//!
//! 1. `scalars`: variables that live in memory become carried values, and no longer tie the outer iterations together.
//! 2. `peel`: the iterations at the edges are split off if the others then need no tests.
//! 3. `order`: a nest is distributed and permuted where its innermost loop cannot stream through memory.
//! 4. `threads` shares the outermost parallel loop, and `time` lets several time steps pass over a grid together.
//! 5. `registers`: outer loops are vectorised or jammed around the sums and recurrences within them.
//! 6. `innermost`: the other innermost loops are vectorised, and `stencils` lets their loads share elements.

mod innermost;
mod order;
mod pack;
mod peel;
mod profile;
mod registers;
mod scalars;
mod stencils;
mod threads;
mod time;

use tessir_analysis::storage::{Callers, StorageMap};
use tessir_dialects::affine::For;
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Block, Diagnostic, Ir, Location, Op, Result, pass};

use super::rewrite::{Refusal, edit, refused};
use super::storage_pass;
use crate::boundary::is_fallback;
use crate::target::{Target, TargetName};
pub(super) use profile::{accesses, height, iterations};
pub(super) use scalars::promote_variables;

pass! {
    /// Reorders, tiles, jams and vectorises affine loop nests for a target. Each element goes through its operations in
    /// their order.
    pub struct AffineLoopSchedule("affine-loop-schedule", SurveyedFunction) {
        /// The processor to tune for, as in `tensor-to-cfg-pipeline`.
        target: TargetName = TargetName::default(),
        /// The number of threads that share the outermost parallel loop of a large nest.
        threads: u16 = 1,
        /// Leaves the nests whose innermost loops run fewer iterations in all.
        min_iterations: u64 = 1024,
        /// Takes the memref arguments to overlap nothing, without a test at the entry.
        assume_distinct_arguments: bool = false,
    }
}

storage_pass!(AffineLoopSchedule);

/// A nest of more ops, or of more loops within each other, is scheduled only in its parts. So the work on one nest is
/// bounded, and that on a function is linear in its size.
const MAX_OPS: usize = 512;
const MAX_HEIGHT: usize = 8;

impl AffineLoopSchedule {
    fn apply(&self, ir: &mut Ir, root: Op, callers: &Callers, log: &mut Log) -> Result {
        if is_fallback(ir, root) || edit::outermost_loops(ir, root).is_empty() {
            return Ok(());
        }
        let mut storage = StorageMap::new(ir, root, callers);
        promote_variables(ir, &storage, root);
        let target = Target::new(self.target);
        let mut scheduler = Scheduler { storage: &mut storage, target, threads: self.threads, log };
        let mut pending = edit::outermost_loops(ir, root);
        pending.reverse();
        while let Some(nest) = pending.pop() {
            if let Err(refusal) = check_budget(ir, nest) {
                scheduler.missed(ir, nest.location(ir), "scheduled as a whole", refusal);
                pending.extend(edit::outermost_loops(ir, *nest).into_iter().rev());
            } else if iterations(ir, nest) >= self.min_iterations as f64 {
                scheduler.schedule(ir, nest);
            }
        }
        Ok(())
    }
}

fn check_budget(ir: &Ir, nest: For) -> Result<(), Refusal> {
    if nest.walk(ir).nth(MAX_OPS).is_some() || profile::height(ir, nest) > MAX_HEIGHT {
        return Err(Refusal::TooLarge);
    }
    edit::definer_of_memref(ir, nest).map_or(Ok(()), |op| Err(Refusal::Memref(op)))
}

struct Scheduler<'a> {
    storage: &'a mut StorageMap,
    target: Target,
    threads: u16,
    log: &'a mut Log,
}

impl Scheduler<'_> {
    fn schedule(&mut self, ir: &mut Ir, nest: For) {
        let place = Place::of(ir, nest);
        stencils::bypass_subviews(ir, nest);
        self.peel_edges(ir, nest);
        let parts = place.loops(ir);
        for innermost in parts.iter().flat_map(|part| edit::innermost_loops(ir, **part)).collect::<Vec<_>>() {
            self.choose_order(ir, innermost);
        }
        for part in place.loops(ir) {
            if self.threads > 1 { self.share(ir, part) } else { self.tile_time(ir, part) }
        }
        for part in place.loops(ir) {
            self.tile_registers(ir, part, registers::Effort::Wide);
        }
    }

    fn passed(&mut self, location: Location, what: impl FnOnce() -> String) {
        self.log.count("transformed-loops", 1);
        self.log.passed(|| Diagnostic::remark(location, what()));
    }

    fn missed(&mut self, ir: &Ir, location: Location, what: &str, refusal: Refusal) {
        self.log.missed(|| refused(ir, location, what, refusal));
    }
}

/// The stretch of a block that holds a nest, and then whatever becomes of it.
struct Place {
    before: Option<Op>,
    after: Option<Op>,
    block: Block,
}

impl Place {
    fn of(ir: &Ir, nest: For) -> Self {
        Self { before: nest.previous(ir), after: nest.next(ir), block: nest.block(ir).expect("a nest is in a block") }
    }

    fn loops(&self, ir: &Ir) -> Vec<For> {
        let first = self.before.map_or(self.block.first_op(ir), |before| before.next(ir));
        let ops = std::iter::successors(first, |op| op.next(ir)).take_while(|&op| Some(op) != self.after);
        ops.flat_map(|op| For::cast(ir, op).map_or_else(|| edit::outermost_loops(ir, op), |own| vec![own])).collect()
    }
}
