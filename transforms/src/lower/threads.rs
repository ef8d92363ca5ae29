//! Makes the bodies of the loops that run on several threads functions of their own.
//!
//! ```mlir
//! scf.parallel (%i) = (%lower) to (%upper) step (%step) { ... } {tessir.threads = 4}
//! // becomes
//! scf.parallel (%k) = (%c0) to (%trips) step (%c1) { func.call @f.task(%k, %lower, %step, ...) } {tessir.threads = 4}
//! ```

use tessir_dialects::arith::{AddI, DivUI, IntPredicate, MulI, SubI, index_constant};
use tessir_dialects::func::Call;
use tessir_dialects::scf::Parallel;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Attr, Builder, InsertPoint, Ir, Op, Result, Value, pass};

use super::arithmetic::Arithmetic;
use super::outline::Outliner;

/// The attribute of an `scf.parallel` that says how many threads share its iterations.
pub const THREADS: &str = "tessir.threads";

pass! {
    /// Makes each `scf.parallel` that has `tessir.threads` count from 0 by 1, around one call of a new function.
    ///
    /// Machine code hands such a loop to the parallel-for hook.
    pub struct OutlineParallelLoops("outline-parallel-loops", Module);
}

impl Pass for OutlineParallelLoops {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let is_pending = |op: &Op| threads_of(ir, *op).is_some() && TaskLoop::cast(ir, *op).is_none();
        let loops: Vec<_> =
            root.walk_post_order(ir).filter(is_pending).filter_map(|op| Parallel::cast(ir, op)).collect();
        log.count("outlined-loops", loops.len());
        let mut outliner = Outliner::new(ir, root);
        for parallel in loops {
            let is_simple = parallel.steps(ir).len() == 1 && parallel.results(ir).is_empty();
            parallel.require(
                ir,
                is_simple,
                format_args!("has {THREADS}, so it needs one dimension and no reduction"),
            )?;
            count_from_zero(&mut Builder::before(ir, parallel), parallel);
            if let Some(call) = outliner.outline(ir, parallel.body(ir), "task") {
                ir.set_attr(call, "no_inline", Attr::UNIT);
            }
        }
        Ok(())
    }
}

fn threads_of(ir: &Ir, op: Op) -> Option<i64> {
    Parallel::cast(ir, op)?.attr(ir, THREADS)?.as_int(ir).filter(|&threads| threads > 1)
}

fn counts_from_zero(ir: &Ir, parallel: Parallel) -> bool {
    matches!((parallel.lower(ir), parallel.steps(ir)), ([lower], [step])
        if lower.constant_int(ir) == Some(0) && step.constant_int(ir) == Some(1))
}

fn count_from_zero(b: &mut Builder, parallel: Parallel) {
    if counts_from_zero(b, parallel) {
        return;
    }
    let [lower, upper, step] = [parallel.lower(b)[0], parallel.upper(b)[0], parallel.steps(b)[0]];
    // The distance fits when it is read as unsigned, however far apart the bounds are.
    let distance = b.binary(SubI::DEF, upper, lower);
    let last = b.binary(SubI::DEF, distance, 1);
    let steps = b.binary(DivUI::DEF, last, step);
    let trips = b.binary(AddI::DEF, steps, 1);
    let starts = b.compare(IntPredicate::Slt, lower, upper);
    let count = b.select(starts, trips, 0);
    let bounds = [index_constant(b, 0), count, index_constant(b, 1)];
    b.set_operands(parallel, &bounds);

    let counter = parallel.induction_variables(b)[0];
    let uses: Vec<_> = counter.uses(b).collect();
    let start = InsertPoint::start_of(b, parallel.body(b));
    let inside = &mut b.at(start);
    let advance = inside.binary(MulI::DEF, counter, step);
    let original = inside.binary(AddI::DEF, lower, advance);
    for operand in uses {
        inside.set_operand(operand, original);
    }
}

/// A loop as [`OutlineParallelLoops`] leaves it: only the first operand of its call differs between iterations.
#[derive(Clone, Copy)]
pub(super) struct TaskLoop {
    pub(super) parallel: Parallel,
    pub(super) call: Call,
    pub(super) count: Value,
    pub(super) threads: i64,
}

impl TaskLoop {
    pub(super) fn cast(ir: &Ir, op: Op) -> Option<Self> {
        let threads = threads_of(ir, op)?;
        let parallel = Parallel::cast(ir, op)?;
        let call = Call::cast(ir, parallel.body(ir).first_op(ir)?)?;
        let counter = parallel.induction_variables(ir)[0];
        let is_alone = call.next(ir) == parallel.body(ir).terminator(ir) && call.results(ir).is_empty();
        let takes_counter = counter.single_use(ir).is_some() && call.arguments(ir).first() == Some(&counter);
        let is_task = is_alone && takes_counter && parallel.results(ir).is_empty() && counts_from_zero(ir, parallel);
        is_task.then(|| Self { parallel, call, count: parallel.upper(ir)[0], threads })
    }
}
