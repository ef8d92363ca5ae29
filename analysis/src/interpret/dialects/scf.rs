//! The `scf` dialect. The iterations of a parallel loop run in lexicographic order.

use hashbrown::HashMap;
use tessir_dialects::arith::IntPredicate;
use tessir_dialects::scf::*;
use tessir_ir_core::{Op, Value};

use super::shaped::Numbers;
use super::{Compiled, models, yielding};
use crate::interpret::layout::{Dims, for_each_point};
use crate::interpret::{Compiler, Datum, Machine, Outcome, Step};

models! {
    For => for_loop,
    While => while_loop,
    If => conditional,
    IndexSwitch => index_switch,
    ExecuteRegion | InParallel => execute_region,
    Parallel => parallel,
    Forall => forall,
    Condition | Reduce | ReduceReturn => yielding,
}

const BAD_STEP: &str = "has a step that is not positive";

fn for_loop<'ir>(c: &mut Compiler<'ir>, op: For) -> Compiled<'ir> {
    let ir = c.ir();
    let [lower, upper, step] = [op.lower(ir), op.upper(ir), op.step(ir)].map(|bound| c.slot(bound));
    let inits = c.slots(op.inits(ir));
    let results = c.results();
    let body = c.region(op.regions(ir)[0]);
    let is_below = if op.is_unsigned(ir) { IntPredicate::Ult } else { IntPredicate::Slt };
    Ok(Step::new(move |m| {
        let mut counter = m.int(lower)?.clone();
        let upper = m.int(upper)?.clone();
        let step = m.int(step)?.clone();
        let mut values = Vec::new();
        m.take_all(&inits, &mut values);
        let mut runs = is_below.holds(&counter, &upper);
        if runs && (step.is_zero() || (is_below == IntPredicate::Slt && step.is_negative())) {
            return Err(m.fault(BAD_STEP));
        }
        while runs {
            // The distance to the bound fits the type as an unsigned number, even where the next counter does not.
            runs = IntPredicate::Ult.holds(&step, &(&upper - &counter));
            values.insert(0, counter.clone().into());
            body.run(m, &mut values)?;
            counter = &counter + &step;
        }
        m.set_all(&results, &mut values);
        Ok(())
    }))
}

fn while_loop<'ir>(c: &mut Compiler<'ir>, op: Op) -> Compiled<'ir> {
    let inits = c.operands();
    let results = c.results();
    let regions = c.regions(op);
    Ok(Step::new(move |m| {
        let mut values = Vec::new();
        m.take_all(&inits, &mut values);
        loop {
            regions[0].run(m, &mut values)?;
            if m.as_int(&values.remove(0))?.is_zero() {
                m.set_all(&results, &mut values);
                return Ok(());
            }
            regions[1].run(m, &mut values)?;
        }
    }))
}

/// An op that runs the region at the position that `choose` gives, and whose results are what that yields.
pub(super) fn choosing<'ir>(
    c: &mut Compiler<'ir>,
    op: Op,
    choose: impl Fn(&Machine) -> Outcome<usize> + 'ir,
) -> Compiled<'ir> {
    let regions = c.regions(op);
    let results = c.results();
    Ok(Step::new(move |m| regions[choose(m)?].run_into(m, &results)))
}

fn conditional<'ir>(c: &mut Compiler<'ir>, op: Op) -> Compiled<'ir> {
    let condition = c.operands()[0];
    choosing(c, op, move |m| Ok(usize::from(!m.is_true(condition)?)))
}

fn index_switch<'ir>(c: &mut Compiler<'ir>, op: IndexSwitch) -> Compiled<'ir> {
    let selector = c.operands()[0];
    let cases: HashMap<_, _> = op.cases(c.ir()).iter().copied().zip(1..).collect();
    choosing(c, *op, move |m| Ok(cases.get(&m.index(selector)?).copied().unwrap_or(0)))
}

fn execute_region<'ir>(c: &mut Compiler<'ir>, op: Op) -> Compiled<'ir> {
    choosing(c, op, |_| Ok(0))
}

/// Calls `visit` with the counters of each iteration of a nest that has these lower bounds, upper bounds and steps.
pub(super) fn for_each_iteration<'ir>(
    m: &mut Machine<'ir>,
    [lower, upper, steps]: [&[i64]; 3],
    mut visit: impl FnMut(&mut Machine<'ir>, &mut Vec<Datum>) -> Outcome,
) -> Outcome {
    if steps.iter().any(|&step| step <= 0) {
        return Err(m.fault(BAD_STEP));
    }
    let trips = |dim: usize| upper[dim].max(lower[dim]).abs_diff(lower[dim]).div_ceil(steps[dim] as u64);
    let counts: Dims = (0..steps.len()).map(|dim| trips(dim).try_into().unwrap_or(i64::MAX)).collect();
    let mut values = Vec::new();
    for_each_point(&counts, |point| {
        values.clear();
        let counter = |dim: usize| lower[dim].wrapping_add(point[dim].wrapping_mul(steps[dim]));
        values.extend((0..point.len()).map(counter).map(Datum::index));
        visit(m, &mut values)
    })
}

fn parallel<'ir>(c: &mut Compiler<'ir>, op: Parallel) -> Compiled<'ir> {
    let ir = c.ir();
    let [lower, upper, steps, inits] = [op.lower(ir), op.upper(ir), op.steps(ir), op.inits(ir)].map(|it| c.slots(it));
    let results = c.results();
    let body = c.region(op.regions(ir)[0]);
    let reductions = c.regions(*op.reduce(ir));
    Ok(Step::new(move |m| {
        let mut totals = Vec::new();
        m.take_all(&inits, &mut totals);
        for_each_iteration(m, [&m.indices(&lower)?, &m.indices(&upper)?, &m.indices(&steps)?], |m, values| {
            body.run(m, values)?;
            for ((total, value), reduction) in totals.iter_mut().zip(values.drain(..)).zip(&reductions) {
                *total = reduction.evaluate(m, [total.clone(), value])?;
            }
            Ok(())
        })?;
        m.set_all(&results, &mut totals);
        Ok(())
    }))
}

fn forall<'ir>(c: &mut Compiler<'ir>, op: Forall) -> Compiled<'ir> {
    let ir = c.ir();
    let lower = Numbers::new(c, op.static_lower(ir), op.dynamic_lower(ir));
    let upper = Numbers::new(c, op.static_upper(ir), op.dynamic_upper(ir));
    let steps = Numbers::new(c, op.static_steps(ir), op.dynamic_steps(ir));
    let inits = c.slots(op.inits(ir));
    let results = c.results();
    let body = c.region(op.regions(ir)[0]);
    // An iteration changes a shared tensor in its slot, if the terminator names it.
    let terminator = *op.in_parallel(ir);
    let is_updated = |shared: &Value| shared.users(ir).any(|user| user.parent(ir) == Some(terminator));
    let updated: Vec<_> =
        op.shared_outputs(ir).iter().map(|shared| is_updated(shared).then(|| c.slot(*shared).consumed())).collect();
    Ok(Step::new(move |m| {
        let mut tensors = Vec::new();
        m.take_all(&inits, &mut tensors);
        for_each_iteration(m, [&lower.get(m)?, &upper.get(m)?, &steps.get(m)?], |m, values| {
            let lend = |(tensor, slot): (&mut Datum, &Option<_>)| match slot {
                Some(_) => std::mem::replace(tensor, Datum::Undefined(*op)),
                None => tensor.clone(),
            };
            values.extend(tensors.iter_mut().zip(&updated).map(lend));
            body.run(m, values)?;
            let lent = tensors.iter_mut().zip(&updated).filter_map(|(tensor, slot)| Some((tensor, (*slot)?)));
            lent.for_each(|(tensor, slot)| *tensor = m.take(slot));
            Ok(())
        })?;
        m.set_all(&results, &mut tensors);
        Ok(())
    }))
}
