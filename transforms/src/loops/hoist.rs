//! Loop-invariant code motion.
//!
//! ```mlir
//! scf.for %i = %c0 to %n step %c1 {
//!   %sum = arith.addi %a, %b : i32
//!   %quotient = arith.divsi %a, %b : i32
//! }
//! ```
//!
//! `%sum` moves before the loop. `%quotient` stays: the loop may never run, and `%b` may then be 0. The invariant is
//! that an op which can fail runs only where the original program would have run it.

use hashbrown::HashSet;
use tessir_analysis::storage::{Callers, StorageMap};
use tessir_dialects::affine;
use tessir_dialects::interfaces::{Loop, Recurrence, recurrence_of};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{InsertPoint, Ir, Op, Result, Trait, Value, pass};

use super::footprint::Footprint;
use super::storage_pass;

pass! {
    /// Hoists invariant ops that have no effect out of loops of any dialect: those that cannot fail, also from under a
    /// condition, and those that the loop is sure to reach.
    pub struct LoopInvariantCodeMotion("loop-invariant-code-motion", Function) {}
}

pass! {
    /// Hoists invariant ops out of affine loops: loads, stores and inner loops too, if the loop is sure to run.
    pub struct AffineLoopInvariantCodeMotion("affine-loop-invariant-code-motion", SurveyedFunction) {
        /// Takes the memref arguments to overlap nothing, without a test at the entry.
        assume_distinct_arguments: bool = false,
    }
}

impl Pass for LoopInvariantCodeMotion {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let loops: Vec<_> =
            root.walk_post_order(ir).filter(|&op| op != root && op.interface::<dyn Loop>(ir).is_some()).collect();
        for loop_op in loops {
            let reached = surely_reached(ir, loop_op);
            hoist_from(ir, loop_op, log, |ir, op| op.is_speculatable(ir) || reached.contains(&op));
        }
        Ok(())
    }
}

/// The ops without effects that the first iteration is sure to run, before anything prints or may stop the program.
fn surely_reached(ir: &Ir, loop_op: Op) -> HashSet<Op> {
    let trips = loop_op.interface::<dyn Loop>(ir).and_then(|model| model.trip_count(ir, loop_op));
    let Some(1..) = trips else { return HashSet::new() };
    let &[body] = loop_op.regions(ir) else { return HashSet::new() };
    let is_silent = |op: Op| op.effects(ir).is_some() && !op.has(ir, Trait::Observable);
    let first_ops = body.entry(ir).into_iter().flat_map(|entry| entry.ops(ir));
    first_ops.take_while(|op| op.walk(ir).all(is_silent)).filter(|op| op.is_effect_free(ir)).collect()
}

storage_pass!(AffineLoopInvariantCodeMotion);

impl AffineLoopInvariantCodeMotion {
    fn apply(&self, ir: &mut Ir, root: Op, callers: &Callers, log: &mut Log) -> Result {
        let storage = StorageMap::new(ir, root, callers);
        hoist_from_affine_loops(ir, root, &storage, log);
        Ok(())
    }
}

fn hoist_from_affine_loops(ir: &mut Ir, root: Op, storage: &StorageMap, log: &mut Log) {
    let loops: Vec<_> = root.walk_post_order(ir).filter_map(|op| Some((op, always_runs(ir, op)?))).collect();
    for (loop_op, always_runs) in loops {
        let whole = always_runs.then(|| Footprint::of(ir, loop_op, storage));
        // An op that can fail moves only if the first iteration is sure to reach it.
        let barrier = if whole.as_ref().is_some_and(Footprint::may_stop) {
            loop_op.regions(ir)[0].ops(ir).find(|&op| Footprint::of(ir, op, storage).may_stop())
        } else {
            None
        };
        hoist_from(ir, loop_op, log, |ir, op| {
            let is_reached = barrier.is_none_or(|barrier| op.is_before(ir, barrier));
            let is_invariant = |whole| is_reached && Footprint::of(ir, op, storage).is_invariant_in(whole, storage);
            op.is_speculatable(ir) || whole.as_ref().is_some_and(is_invariant)
        });
    }
}

/// Whether the body runs at least once, if `op` is an affine loop.
fn always_runs(ir: &Ir, op: Op) -> Option<bool> {
    let ranges = match affine::For::cast(ir, op) {
        Some(for_op) => vec![for_op.range(ir)],
        None => affine::Parallel::cast(ir, op)?.ranges(ir),
    };
    Some(ranges.iter().all(|range| range.trip_count_bounds(ir).0 > 0))
}

/// Hoists, in order, the ops that use nothing of `loop_op`: those directly in it that `may_move` accepts, and the
/// cheap and harmless ones under its conditions.
fn hoist_from(ir: &mut Ir, loop_op: Op, log: &mut Log, mut may_move: impl FnMut(&Ir, Op) -> bool) {
    // The loop, and the conditionals in it that the walk has entered.
    let mut scopes: HashSet<Op> = HashSet::from([loop_op]);
    let mut pending = children_last_first(ir, loop_op);
    while let Some(op) = pending.pop() {
        let mut is_safe = || {
            let is_conditional = op.parent(ir) != Some(loop_op);
            if is_conditional { is_cheap(ir, op) && op.is_speculatable(ir) } else { may_move(ir, op) }
        };
        if is_independent_of(ir, op, &scopes) && is_safe() {
            ir.move_op(op, InsertPoint::Before(loop_op));
            log.count("hoisted-ops", 1);
        } else if recurrence_of(ir, op) == Some(Recurrence::AtMostOne) {
            scopes.insert(op);
            pending.extend(children_last_first(ir, op));
        }
    }
}

/// Whether `op` could stand outside `scopes`: it uses no value that is defined directly in their blocks.
fn is_independent_of(ir: &Ir, op: Op, scopes: &HashSet<Op>) -> bool {
    let owner = |value: &Value| value.block(ir)?.parent(ir);
    let mut owners = op.walk(ir).flat_map(|inner| inner.operands(ir)).filter_map(owner);
    !op.has(ir, Trait::Terminator) && !op.depends_on_parent(ir) && !owners.any(|owner| scopes.contains(&owner))
}

fn children_last_first(ir: &Ir, op: Op) -> Vec<Op> {
    let mut children: Vec<_> = op.regions(ir).iter().flat_map(|region| region.ops(ir)).collect();
    children.reverse();
    children
}

/// Whether running `op` once, where a condition may have kept it from running at all, costs next to nothing.
fn is_cheap(ir: &Ir, op: Op) -> bool {
    op.regions(ir).is_empty() && !op.results(ir).iter().any(|result| result.ty(ir).is_tensor(ir))
}
