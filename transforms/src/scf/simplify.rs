//! Simplifies what depends on the bounds of loops and on the sizes that they carry.

use tessir_dialects::affine;
use tessir_dialects::scf::{For, Forall, Parallel};
use tessir_dialects::shaped::{Mixed, resolve_sizes};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Ir, Op, Result, Type, Value, pass};

use super::counter::{Bound, Counter};
use crate::loops::ResolveCarriedSizes;

pass! {
    /// Takes the sizes of carried tensors from before their loops, and decides `affine.min` and `affine.max` by the
    /// bounds of loops.
    pub struct ScfForLoopCanonicalization("scf-for-loop-canonicalization", Function);
}

pass! {
    /// Drops the results of `affine.min` and `affine.max` that cannot win, by the bounds of affine and `scf` loops.
    pub struct AffineSimplifyMinMax("affine-simplify-min-max", Function);
}

impl Pass for ScfForLoopCanonicalization {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        resolve_sizes(ir, root);
        ResolveCarriedSizes::default().run(ir, root, log)?;
        decide_extrema(ir, root, log);
        Ok(())
    }
}

impl Pass for AffineSimplifyMinMax {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let is_extremum = |ir: &Ir, op: Op| [affine::Min::DEF, affine::Max::DEF].contains(&op.def(ir));
        let changes = ir.rewrite_greedily(root, |b, op| if is_extremum(b, op) { op.canonicalize(b) } else { None });
        log.count("rewrites", changes);
        decide_extrema(ir, root, log);
        Ok(())
    }
}

fn decide_extrema(ir: &mut Ir, root: Op, log: &mut Log) {
    for op in root.walk(ir).filter(|op| !op.regions(ir).is_empty()).collect::<Vec<_>>() {
        for counter in counters(ir, op) {
            log.count("decided-extrema", counter.decide_extrema(ir));
        }
    }
}

fn counters(ir: &Ir, op: Op) -> Vec<Counter> {
    let dynamic = |values: &[Value]| values.iter().copied().map(Mixed::Dynamic).collect::<Vec<_>>();
    let (variables, [lower, upper, steps]) = if let Some(counted) = For::cast(ir, op) {
        if counted.is_unsigned(ir) || counted.step(ir).ty(ir) != Type::INDEX {
            return Vec::new();
        }
        let bounds = [counted.lower(ir), counted.upper(ir), counted.step(ir)];
        (&counted.body(ir).arguments(ir)[..1], bounds.map(|bound| dynamic(&[bound])))
    } else if let Some(parallel) = Parallel::cast(ir, op) {
        (parallel.induction_variables(ir), [parallel.lower(ir), parallel.upper(ir), parallel.steps(ir)].map(dynamic))
    } else if let Some(forall) = Forall::cast(ir, op) {
        (forall.induction_variables(ir), forall.bounds(ir))
    } else {
        return Vec::new();
    };
    let counter = |(dim, &variable): (usize, &Value)| Counter {
        variable,
        least: bound(lower[dim], 0),
        greatest: bound(upper[dim], -last_gap(ir, [lower[dim], upper[dim], steps[dim]]).unwrap_or(1)),
    };
    variables.iter().enumerate().map(counter).collect()
}

fn bound(base: Mixed, shift: i64) -> Bound {
    match base {
        Mixed::Static(number) => Bound { terms: Vec::new(), constant: number.saturating_add(shift) },
        Mixed::Dynamic(value) => Bound::near(value, shift),
    }
}

/// How far below the upper bound the last iteration is, if the range is constant.
fn last_gap(ir: &Ir, range: [Mixed; 3]) -> Option<i64> {
    let [lower, upper, step] = range.map(|bound| bound.constant(ir));
    let span = upper?.checked_sub(lower?).filter(|&span| span > 0)?;
    Some((span - 1) % step.filter(|&step| step > 0)? + 1)
}
