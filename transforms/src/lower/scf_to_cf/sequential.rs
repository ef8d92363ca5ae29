//! Replaces parallel loops with nests of `scf.for`.

use tessir_dialects::scf::{For, Forall, Parallel, Yield};
use tessir_dialects::shaped::Mixed;
use tessir_ir_core::{Builder, InsertPoint, Ir, Op, Value};

/// Does nothing unless `op` is an `scf.parallel` or an `scf.forall`.
pub(crate) fn replace_parallel_loop(ir: &mut Ir, op: Op) {
    if let Some(parallel) = Parallel::cast(ir, op) {
        replace_parallel(&mut Builder::before(ir, op), parallel);
    } else if let Some(forall) = Forall::cast(ir, op) {
        replace_forall(&mut Builder::before(ir, op), forall);
    }
}

fn replace_parallel(builder: &mut Builder, op: Parallel) {
    let bounds = [op.lower(builder), op.upper(builder), op.steps(builder)].map(<[_]>::to_vec);
    let inits = op.inits(builder).to_vec();
    let reduce = op.reduce(builder);
    let body = op.body(builder);
    let nest = Nest::build(builder, *op, &bounds, inits);
    builder.inline_block(body, nest.inside, &nest.counters);
    let combined = reduce.inline(builder, nest.inside, &nest.carried);
    if let InsertPoint::Before(innermost_yield) = nest.inside {
        builder.set_operands(innermost_yield, &combined);
    }
    builder.replace(op, &nest.results);
}

fn replace_forall(builder: &mut Builder, op: Forall) {
    let bounds = op.bounds(builder).map(|list| list.into_iter().map(|it| Mixed::to_value(it, builder)).collect());
    let nest = Nest::build(builder, *op, &bounds, Vec::new());
    let body = op.body(builder);
    builder.inline_body(body, nest.inside, &nest.counters);
    builder.erase(op);
}

/// Loops within each other, of which each hands its carried values to the next.
struct Nest {
    counters: Vec<Value>,
    /// The innermost loop's carried values.
    carried: Vec<Value>,
    /// Before the innermost loop's yield.
    inside: InsertPoint,
    results: Vec<Value>,
}

impl Nest {
    /// The innermost loop gets the attributes of `original`, as they speak of its body.
    fn build(builder: &mut Builder, original: Op, [lower, upper, steps]: &[Vec<Value>; 3], inits: Vec<Value>) -> Self {
        let mut nest = Self { counters: Vec::new(), carried: inits, inside: builder.point(), results: Vec::new() };
        for dim in 0..steps.len() {
            let op = For::empty(&mut builder.at(nest.inside), [lower[dim], upper[dim], steps[dim]], &nest.carried);
            let results = op.outputs(builder).to_vec();
            match nest.inside {
                InsertPoint::Before(outer_yield) if dim > 0 => builder.set_operands(outer_yield, &results),
                _ => nest.results = results,
            }
            if dim + 1 == steps.len() {
                builder.copy_discardable_attrs(original, op);
            }
            nest.counters.push(op.induction_variable(builder));
            nest.carried = op.iter_args(builder).to_vec();
            nest.inside = InsertPoint::Before(*Yield::of(builder, op.body(builder)));
        }
        nest
    }
}
