//! Turns one kind of loop into another.

use tessir_dialects::arith::{self, IntPredicate};
use tessir_dialects::scf::{Condition, For, Forall, Parallel, While, Yield};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, InsertPoint, Ir, Op, Result, Value, pass};

use crate::lower::arithmetic::Arithmetic;
use crate::lower::replace_parallel_loop;

pass! {
    /// Replaces each `scf.forall` on buffers with a nest of `scf.for`.
    pub struct ScfForallToFor("scf-forall-to-for", Function);
}

pass! {
    /// Replaces each `scf.forall` on buffers with an `scf.parallel`.
    pub struct ScfForallToParallel("scf-forall-to-parallel", Function);
}

pass! {
    /// Replaces each `scf.parallel` with a nest of `scf.for`, which carries its reductions.
    pub struct ScfParallelForToNestedFors("scf-parallel-for-to-nested-fors", Function);
}

pass! {
    /// Replaces each `scf.for` with an `scf.while` that carries the counter.
    pub struct ScfForToWhile("scf-for-to-while", Function);
}

impl Pass for ScfForallToFor {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        for forall in foralls_on_buffers(ir, root)? {
            replace_parallel_loop(ir, *forall);
            log.count("replaced-loops", 1);
        }
        Ok(())
    }
}

impl Pass for ScfForallToParallel {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        for forall in foralls_on_buffers(ir, root)? {
            replace_with_parallel(&mut Builder::before(ir, forall), forall);
            log.count("replaced-loops", 1);
        }
        Ok(())
    }
}

impl Pass for ScfParallelForToNestedFors {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        for parallel in root.walk(ir).filter_map(|op| Parallel::cast(ir, op)).collect::<Vec<_>>() {
            replace_parallel_loop(ir, *parallel);
            log.count("replaced-loops", 1);
        }
        Ok(())
    }
}

impl Pass for ScfForToWhile {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        for counted in root.walk(ir).filter_map(|op| For::cast(ir, op)).collect::<Vec<_>>() {
            replace_with_while(&mut Builder::before(ir, counted), counted);
            log.count("replaced-loops", 1);
        }
        Ok(())
    }
}

fn foralls_on_buffers(ir: &Ir, root: Op) -> Result<Vec<Forall>> {
    let foralls: Vec<_> = root.walk(ir).filter_map(|op| Forall::cast(ir, op)).collect();
    for forall in &foralls {
        let complaint = "cannot be replaced while it shares tensors; run --one-shot-bufferize first";
        forall.require(ir, forall.inits(ir).is_empty(), complaint)?;
    }
    Ok(foralls)
}

fn replace_with_parallel(b: &mut Builder, forall: Forall) {
    if forall.rank(b) == 0 {
        // An `scf.parallel` needs a dimension.
        return replace_parallel_loop(b, *forall);
    }
    let [lower, upper, steps] =
        forall.bounds(b).map(|list| list.into_iter().map(|bound| bound.to_value(b)).collect::<Vec<_>>());
    let parallel = Parallel::empty(b, [&lower, &upper, &steps], &[]);
    let mapping = forall.attr(b, "mapping");
    b.copy_discardable_attrs(forall, parallel);
    b.set_attr(parallel, "mapping", mapping);
    let inside = InsertPoint::Before(*parallel.reduce(b));
    let counters = parallel.induction_variables(b).to_vec();
    let body = forall.body(b);
    b.inline_body(body, inside, &counters);
    b.erase(forall);
}

fn replace_with_while(b: &mut Builder, counted: For) {
    let upper = counted.upper(b);
    let step = counted.step(b);
    let is_below = if counted.is_unsigned(b) { IntPredicate::Ult } else { IntPredicate::Slt };
    let inits = [&[counted.lower(b)], counted.inits(b)].concat();
    let types = b.types_of(&inits);
    let location = b.location();
    let conditional = While::build(b, &inits, &types);
    let [before, after] = [0, 1].map(|position| {
        let region = conditional.regions(b)[position];
        b.append_block(region, &types, location)
    });

    let test = &mut b.at(InsertPoint::End(before));
    let carried = before.arguments(test).to_vec();
    let continues = test.compare(is_below, carried[0], upper);
    Condition::build(test, continues, &carried);

    let iteration = &mut b.at(InsertPoint::End(after));
    let carried = after.arguments(iteration).to_vec();
    let body = counted.body(iteration);
    let mut next = iteration.inline_body(body, InsertPoint::End(after), &carried);
    next.insert(0, next_counter(iteration, carried[0], step, upper));
    Yield::build(iteration, &next);

    let results = conditional.results(b)[1..].to_vec();
    b.replace(counted, &results);
}

/// The last step ends at `upper`, so that the counter cannot wrap around.
fn next_counter(b: &mut Builder, counter: Value, step: Value, upper: Value) -> Value {
    if step.constant_int(b) == Some(1) {
        return b.binary(arith::AddI::DEF, counter, step);
    }
    let rest = b.binary(arith::SubI::DEF, upper, counter);
    let advance = b.binary(arith::MinUI::DEF, step, rest);
    b.binary(arith::AddI::DEF, counter, advance)
}
