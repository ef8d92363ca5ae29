//! Double buffering: the iterations of a loop take turns with two buffers, in place of a new one or a copy in each.
//!
//! ```mlir
//! scf.for %i = %c0 to %n step %c1 iter_args(%old = %first) -> memref<8xf32> {
//!   %new = memref.alloc() : memref<8xf32>
//!   // Compute %new from %old.
//!   scf.yield %new : memref<8xf32>
//! }
//! ```
//!
//! Each `%new` is dead after the next iteration, so the loop can carry two buffers and swap them.

mod copied;
mod fresh;

use hashbrown::HashSet;
use tessir_analysis::escape::{Escapes, Summaries};
use tessir_dialects::interfaces::append_results;
use tessir_dialects::{affine, memref, scf};
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Block, Ir, Op, Result, Value, pass};

use self::copied::CopyBack;
use self::fresh::Fresh;
use super::{EscapePass, escape_pass};

pass! {
    /// Gives a loop two buffers that change places, where each iteration would allocate its result for the next, or
    /// copy it over its input.
    ///
    /// It leaves alone a buffer that is freed, so run it before deallocation.
    pub struct AlternateLoopBuffers("alternate-loop-buffers", SurveyedFunction);
}

escape_pass!(AlternateLoopBuffers);

impl EscapePass for AlternateLoopBuffers {
    fn transform(&self, ir: &mut Ir, root: Op, summaries: &Summaries, log: &mut Log) -> Result {
        let loops: Vec<_> = root.walk(ir).filter_map(|op| TimeLoop::new(ir, op)).collect();
        if loops.is_empty() {
            return Ok(());
        }
        let escapes = Escapes::new(ir, root, summaries);
        // The analysis does not follow the rewrites, so each buffer takes part in one.
        let mut taken = HashSet::new();
        let find = |time_loop: TimeLoop| {
            let copies = CopyBack::find(ir, time_loop, &escapes, &mut taken);
            (time_loop, copies, Fresh::find(ir, time_loop, &escapes, &mut taken))
        };
        for (time_loop, copies, fresh) in loops.into_iter().map(find).collect::<Vec<_>>() {
            log.count("removed-copies", copies.len());
            log.count("alternated-allocations", fresh.len());
            let mut swaps: Vec<_> = copies.iter().map(|copy| copy.rewrite(ir, time_loop)).collect();
            swaps.extend(fresh.iter().map(|fresh| fresh.rewrite(ir, time_loop)));
            let (op, results) = time_loop.carry(ir, &swaps);
            for ((copy, swap), pair) in copies.iter().zip(&swaps).zip(results.chunks(2)) {
                copy.finish(ir, op, swap, pair[0]);
            }
        }
        Ok(())
    }
}

/// A sequential loop that allocates.
#[derive(Clone, Copy)]
struct TimeLoop {
    op: Op,
    /// The block whose terminator starts the next iteration.
    body: Block,
}

/// Two buffers that change places after each iteration.
struct Swap {
    initial: [Value; 2],
    /// The arguments of the body.
    current: [Value; 2],
}

impl TimeLoop {
    fn new(ir: &Ir, op: Op) -> Option<Self> {
        if ![scf::For::DEF, scf::While::DEF, affine::For::DEF].contains(&op.def(ir)) {
            return None;
        }
        let body = op.regions(ir).last()?.entry(ir)?;
        body.ops(ir).any(|inner| memref::Alloc::cast(ir, inner).is_some()).then_some(Self { op, body })
    }

    fn terminator(self, ir: &Ir) -> Op {
        self.body.last_op(ir).expect("a loop's body has a terminator")
    }

    /// Adds the arguments for two buffers to the body. [`TimeLoop::carry`] must follow.
    fn add_swap(self, ir: &mut Ir, initial: [Value; 2]) -> Swap {
        let current = initial.map(|buffer| ir.add_argument(self.body, buffer.ty(ir), buffer.location(ir)));
        Swap { initial, current }
    }

    /// Makes the loop carry the buffers of `swaps`. Returns the new loop, and its results for them.
    fn carry(self, ir: &mut Ir, swaps: &[Swap]) -> (Op, Vec<Value>) {
        if swaps.is_empty() {
            return (self.op, Vec::new());
        }
        let initial: Vec<_> = swaps.iter().flat_map(|swap| swap.initial).collect();
        let next: Vec<_> = swaps.iter().flat_map(|swap| [swap.current[1], swap.current[0]]).collect();
        let types = ir.types_of(&initial);
        ir.append_operands(self.op, &initial);
        ir.append_operands(self.terminator(ir), &next);
        if let Some(conditional) = scf::While::cast(ir, self.op) {
            let before = conditional.before(ir);
            let location = self.op.location(ir);
            let passed: Vec<_> = types.iter().map(|&ty| ir.add_argument(before, ty, location)).collect();
            ir.append_operands(conditional.condition(ir), &passed);
        }
        let first = self.op.results(ir).len();
        let op = append_results(ir, self.op, &types);
        (op, op.results(ir)[first..].to_vec())
    }
}
