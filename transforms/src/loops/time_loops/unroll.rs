//! Unrolls a time loop until its buffers are back in their places, so that its steps can be tiled in time.
//!
//! A step that ends by copying its result over its input could swap the two buffers instead. But the analyses cannot
//! tell swapped buffers apart. After the *period* of the swaps each buffer has its first role again, so a loop that
//! runs one period in each iteration needs neither copies nor swaps:
//!
//! ```text
//! scf.for t in 0..n:              new = alloc
//!   new = alloc                   affine.for T in 0..n/2:
//!   new[..] = f(u)         =>       new[..] = f(u)
//!   copy new to u                   u[..] = f(new)
//!                                 if n is odd: one step as it was
//! ```

use hashbrown::HashMap;
use tessir_dialects::affine::{self, AppliedMap, LoopRange};
use tessir_dialects::arith::{self, IntPredicate};
use tessir_dialects::memref::{self, Alloc, SubView};
use tessir_dialects::scf;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Diagnostic, InsertPoint, Ir, Mapping, Op, Result, Use, Value, pass};

use super::steps::{Interior, TimeSteps};
use crate::loops::scheduler::iterations;
use crate::lower::arithmetic::Arithmetic;

pass! {
    /// Makes an `affine.for` over fixed buffers of a counted loop that sweeps over grids and then copies one over
    /// another. `affine-loop-schedule` can tile that in time.
    pub struct UnrollTimeLoops("unroll-time-loops", Function) {
        /// Leaves the loops whose largest sweep has fewer iterations. Their grids stay in the cache anyway.
        min_iterations: u64 = 65_536,
    }
}

impl Pass for UnrollTimeLoops {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let is_large = |&sweep: &affine::For| iterations(ir, sweep) >= self.min_iterations as f64;
        let pays = |steps: &TimeSteps| steps.may_repeat_period() && steps.sweeps.iter().any(is_large);
        let time_loops: Vec<_> = root.walk(ir).filter_map(|op| TimeSteps::of(ir, op)).filter(pays).collect();
        for steps in time_loops {
            // It may have been a sweep of a loop around it.
            if steps.op.is_erased(ir) {
                continue;
            }
            let location = steps.op.location(ir);
            let period = steps.period;
            unroll(ir, &steps);
            log.count("unrolled-loops", 1);
            log.passed(|| Diagnostic::remark(location, format!("unrolled to a period of {period}, on fixed buffers")));
        }
        Ok(())
    }
}

fn unroll(ir: &mut Ir, steps: &TimeSteps) {
    let builder = &mut Builder::before(ir, steps.op);
    let count = steps.count(builder);
    let period = steps.period as i64;
    // What moves out of the loop may be undefined if that never runs.
    let has_period = builder.compare(IntPredicate::Sge, count, period);
    scf::If::with_then(builder, has_period, |builder| run_periods(builder, steps, count));

    let rest = builder.binary(arith::RemSI::DEF, count, period);
    for done in 0..period - 1 {
        let is_left = builder.compare(IntPredicate::Sgt, rest, done);
        scf::If::with_then(builder, is_left, |builder| {
            let mut mapping = Mapping::default();
            for op in steps.body.ops_before_terminator(builder).collect::<Vec<_>>() {
                builder.insert_clone(op, &mut mapping);
            }
        });
    }
    ir.erase(steps.op);
}

/// Builds the loop that runs all whole periods within `count` steps.
fn run_periods(builder: &mut Builder, steps: &TimeSteps, count: Value) {
    let mut mapping = Mapping::default();
    let mut hoisted: Vec<Op> = steps.invariants.iter().map(|&op| builder.insert_clone(op, &mut mapping)).collect();
    for interior in &steps.interiors {
        hoisted.push(allocate_twin(builder, interior, &mut mapping));
    }
    let all_steps = AppliedMap::symbol(builder, count);
    let periods =
        all_steps.with_results(builder, [all_steps.results(builder)[0].floor_div(builder, steps.period as i64)]);
    let range = LoopRange::up_to(builder, periods.composed(builder));
    let time = affine::For::create(builder, &range, &[]);

    // The buffer that each allocation of the program stands for in the current step.
    let mut buffers: HashMap<Value, Value> = steps.successors.keys().map(|&name| (name, mapping.apply(name))).collect();
    for _ in 0..steps.period {
        buffers.iter().for_each(|(&name, &buffer)| mapping.insert(name, buffer));
        hoisted.extend(take_views(&mut Builder::before(builder, time), steps, &mut mapping));
        let end = InsertPoint::before_terminator(builder, time.body(builder));
        for &sweep in &steps.sweeps {
            builder.at(end).insert_clone(sweep, &mut mapping);
        }
        buffers = steps.successors.iter().map(|(&name, successor)| (name, buffers[successor])).collect();
    }

    for op in hoisted.into_iter().rev() {
        if !op.is_used(builder) {
            builder.erase(op);
        } else if let Some(allocation) = Alloc::cast(builder, op) {
            let buffer = allocation.result(builder);
            memref::Dealloc::build(builder, buffer);
        }
    }
}

/// Makes the temporary of `interior` stand for a second grid. No step writes the boundary, so that is copied once.
fn allocate_twin(builder: &mut Builder, interior: &Interior, mapping: &mut Mapping) -> Op {
    let twin = builder.insert_clone(interior.grid, &mut Mapping::default());
    let source = interior.grid.result(builder);
    let target = twin.results(builder)[0];
    memref::Copy::build(builder, source, target);
    mapping.insert(interior.temporary.result(builder), target);
    twin
}

/// Takes the views of one step from the buffers that `mapping` names, and gives the new ops.
fn take_views(builder: &mut Builder, steps: &TimeSteps, mapping: &mut Mapping) -> Vec<Op> {
    let mut views = Vec::new();
    for interior in &steps.interiors {
        let temporary = interior.temporary.result(builder);
        let view = builder.insert_clone(interior.view, mapping);
        builder.set_operand(Use::new(view, 0), mapping.apply(temporary));
        mapping.insert(temporary, view.results(builder)[0]);
        views.push(view);
    }
    for &op in &steps.invariants {
        if SubView::cast(builder, op).is_some() {
            views.push(builder.insert_clone(op, mapping));
        }
    }
    views
}
