//! Moves what does not change from one iteration to the next in front of the loop.

use tessir_analysis::storage::StorageMap;
use tessir_dialects::affine;
use tessir_dialects::interfaces::Loop;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{InsertPoint, Ir, Op, Result, Trait, Value, pass};

use super::footprint::{Footprint, WithStorage};

pass! {
    /// Hoists invariant ops that have no effect and cannot fail out of loops of any dialect.
    pub struct LoopInvariantCodeMotion("loop-invariant-code-motion", Function) {}
}

pass! {
    /// Hoists invariant ops out of affine loops: loads, stores and inner loops too, if the loop is sure to run.
    pub struct AffineLoopInvariantCodeMotion("affine-loop-invariant-code-motion", SurveyedFunction) {}
}

impl Pass for LoopInvariantCodeMotion {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let loops: Vec<_> =
            root.walk_post_order(ir).filter(|&op| op != root && op.interface::<dyn Loop>(ir).is_some()).collect();
        for loop_op in loops {
            hoist_from(ir, loop_op, log, |ir, op| op.is_speculatable(ir));
        }
        Ok(())
    }
}

impl Pass for AffineLoopInvariantCodeMotion {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        WithStorage::new(ir, root, hoist_from_affine_loops).run(ir, root, log)
    }

    fn survey(&self, ir: &Ir, module: Op) -> Option<Box<dyn Pass>> {
        Some(Box::new(WithStorage::new(ir, module, hoist_from_affine_loops)))
    }
}

fn hoist_from_affine_loops(ir: &mut Ir, root: Op, storage: &StorageMap, log: &mut Log) {
    let loops: Vec<_> = root.walk_post_order(ir).filter_map(|op| Some((op, always_runs(ir, op)?))).collect();
    for (loop_op, always_runs) in loops {
        let whole = always_runs.then(|| Footprint::of(ir, loop_op, storage));
        // An op that can fail moves only if the first iteration is sure to reach it.
        let barrier = whole
            .as_ref()
            .filter(|whole| whole.may_stop())
            .and_then(|_| loop_op.regions(ir)[0].ops(ir).find(|&op| Footprint::of(ir, op, storage).may_stop()));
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

/// Hoists, in order, the ops directly in `loop_op` that use nothing of the loop and that `may_move` accepts.
fn hoist_from(ir: &mut Ir, loop_op: Op, log: &mut Log, mut may_move: impl FnMut(&Ir, Op) -> bool) {
    let candidates: Vec<_> = loop_op.regions(ir).iter().flat_map(|region| region.ops(ir)).collect();
    for op in candidates {
        // What `op` can see of the loop is defined directly in the loop's blocks.
        let varies = |value: &Value| value.block(ir).and_then(|block| block.parent(ir)) == Some(loop_op);
        let is_invariant = !op.walk(ir).flat_map(|inner| inner.operands(ir)).any(varies);
        if is_invariant && !op.has(ir, Trait::Terminator) && may_move(ir, op) {
            ir.move_op(op, InsertPoint::Before(loop_op));
            log.count("hoisted-ops", 1);
        }
    }
}
