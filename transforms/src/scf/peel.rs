//! Gives the first or the last iteration of a loop a loop of its own.
//!
//! ```text
//! for %i = 0 to %n step 4            for %i = 0 to %n - %n % 4 step 4     use(4)
//!   use(min(4, %n - %i))       =>    for %i = %n - %n % 4 to %n step 4    use(%n - %i)
//! ```

use tessir_dialects::arith;
use tessir_dialects::scf::For;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Diagnostic, Ir, Mapping, Op, OpDef, Result, Type, Use, Value, pass};

use super::counter::{Bound, Counter};
use crate::lower::arithmetic::Arithmetic;

pass! {
    /// Splits each `scf.for` into its whole steps and a last, partial one, and decides the `affine.min`s in both.
    pub struct ScfForLoopPeeling("scf-for-loop-peeling", Function) {
        /// Splits off the first iteration instead.
        peel_front: bool = false,
        /// Leaves the loops within an iteration that has been split off.
        skip_partial: bool = true,
    }
}

/// Peeling every loop of a nest doubles it at each level, so a function grows by at most this factor...
const MAX_GROWTH: usize = 16;
/// ...and by this many ops more.
const FREE_OPS: usize = 65_536;

/// The positions of the bounds among the operands of an `scf.for`.
const LOWER: usize = 0;
const UPPER: usize = 1;

impl Pass for ScfForLoopPeeling {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let mut budget = root.walk(ir).count() * MAX_GROWTH + FREE_OPS;
        let mut pending = loops_within(ir, root);
        while let Some(main) = pending.pop() {
            if !self.is_worth_peeling(ir, main) {
                continue;
            }
            let Some(rest) = budget.checked_sub(main.walk(ir).take(budget + 1).count()) else {
                let complaint = "not peeled, and no later loop is: the function has grown too much";
                log.missed(|| Diagnostic::remark(main.location(ir), complaint));
                break;
            };
            budget = rest;
            let b = &mut Builder::before(ir, main);
            let peeled = if self.peel_front { peel_first(b, main) } else { peel_partial(b, main) };
            if !self.skip_partial {
                pending.extend(loops_within(ir, *peeled));
            }
            log.count("peeled-loops", 1);
        }
        Ok(())
    }
}

impl ScfForLoopPeeling {
    fn is_worth_peeling(&self, ir: &Ir, op: For) -> bool {
        if op.trip_count(ir).is_some_and(|trips| trips < 2) {
            return false;
        }
        let lower = op.lower(ir).constant_int(ir);
        let upper = op.upper(ir).constant_int(ir);
        let step = op.step(ir).constant_int(ir);
        let remainder = || upper?.checked_sub(lower?)?.checked_rem(step?);
        self.peel_front || step != Some(1) && remainder() != Some(0)
    }
}

/// The loops within `root`, so that each is popped before those that it holds.
fn loops_within(ir: &Ir, root: Op) -> Vec<For> {
    let mut loops: Vec<_> = root.walk(ir).skip(1).filter_map(|op| For::cast(ir, op)).collect();
    loops.reverse();
    loops
}

/// Leaves `main` all iterations but the first, and returns the loop of that one.
fn peel_first(b: &mut Builder, main: For) -> For {
    let (_, span) = end_and_span(b, main);
    let advance = folded(b, arith::MinUI::DEF, main.step(b), span);
    let split = folded(b, arith::AddI::DEF, main.lower(b), advance);
    let first = copy(b, main);
    b.set_operand(Use::new(*first, UPPER), split);
    follow(b, first, main, split);
    first
}

/// Leaves `main` its whole steps, and returns the loop of the partial one.
fn peel_partial(b: &mut Builder, main: For) -> For {
    let upper = main.upper(b);
    let step = main.step(b);
    let (end, span) = end_and_span(b, main);
    // A loop that does not run may have any step.
    let one = b.constant_like(1, step);
    let divisor = folded(b, arith::MaxUI::DEF, step, one);
    let remainder = folded(b, arith::RemUI::DEF, span, divisor);
    let split = folded(b, arith::SubI::DEF, end, remainder);

    let partial = copy(&mut Builder::after(b, main), main);
    for (old, new) in main.results(b).to_vec().into_iter().zip(partial.results(b).to_vec()) {
        b.replace_uses(old, new);
    }
    b.set_operand(Use::new(*main, UPPER), split);
    follow(b, main, partial, split);

    if step.ty(b) == Type::INDEX && !main.is_unsigned(b) {
        let a_step_below = |constant| Bound { terms: vec![(upper, 1), (step, -1)], constant };
        let least = Bound::near(main.lower(b), 0);
        Counter { variable: main.induction_variable(b), least, greatest: a_step_below(0) }.decide_extrema(b);
        let greatest = Bound::near(upper, -1);
        Counter { variable: partial.induction_variable(b), least: a_step_below(1), greatest }.decide_extrema(b);
    }
    partial
}

/// The greater of the two bounds, and its unsigned distance from the lower one.
fn end_and_span(b: &mut Builder, op: For) -> (Value, Value) {
    let greater = if op.is_unsigned(b) { arith::MaxUI::DEF } else { arith::MaxSI::DEF };
    let end = folded(b, greater, op.upper(b), op.lower(b));
    (end, folded(b, arith::SubI::DEF, end, op.lower(b)))
}

fn folded(b: &mut Builder, def: &'static OpDef, lhs: Value, rhs: Value) -> Value {
    let result = b.binary(def, lhs, rhs);
    result.defining_op(b).map_or(result, |op| b.fold(op))
}

fn copy(b: &mut Builder, original: For) -> For {
    let copy = b.insert_clone(original, &mut Mapping::default());
    For::cast(b, copy).expect("a copy is of its original's kind")
}

/// Makes `later` start at `split`, with the values that `earlier` ends with.
fn follow(ir: &mut Ir, earlier: For, later: For, split: Value) {
    ir.set_operand(Use::new(*later, LOWER), split);
    let carried = earlier.results(ir).to_vec();
    ir.set_operand_group(later, "inits", &carried);
}
