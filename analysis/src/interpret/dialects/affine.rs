//! The `affine` dialect.

use tessir_dialects::affine::*;
use tessir_ir_core::affine::{AffineExpr, Atom, BinaryOp, ExprKind};
use tessir_ir_core::{Context, Ir, Op};

use super::memref::STRIDED_TRANSFER;
use super::scalar::combiner;
use super::scf::{choosing, for_each_iteration};
use super::{Compiled, models, nothing, vector};
use crate::interpret::layout::Dims;
use crate::interpret::{Compiler, Datum, Machine, Outcome, Slot, Step};

models! {
    Apply => |c, op: Apply| applying(c, |ir| op.applied(ir)),
    LinearizeIndex => |c, op: LinearizeIndex| applying(c, |ir| op.applied(ir)),
    DelinearizeIndex => |c, op: DelinearizeIndex| applying(c, |ir| op.applied(ir)),
    Min => min,
    Max => max,
    For => for_loop,
    Parallel => parallel,
    If => conditional,
    Load | Store | VectorLoad | VectorStore => access,
    DmaStart => dma_start,
    DmaWait | Prefetch => nothing,
}

/// A compiled affine expression.
enum Formula {
    /// A constant, plus each operand times its coefficient.
    Linear(i64, Vec<(Slot, i64)>),
    General(AffineExpr),
}

/// A compiled affine map with its operands.
struct Formulas {
    results: Vec<Formula>,
    dims: Vec<Slot>,
    symbols: Vec<Slot>,
}

impl Formulas {
    fn new(c: &mut Compiler, applied: &AppliedMap) -> Self {
        let ir = c.ir();
        let (dims, symbols) = applied.dims_and_symbols(ir);
        let dims = c.slots(dims);
        let symbols = c.slots(symbols);
        let term = |&(atom, coefficient): &(Atom, i64)| match atom {
            Atom::Dim(position) => Some((dims[position], coefficient)),
            Atom::Symbol(position) => Some((symbols[position], coefficient)),
            _ => None,
        };
        let linear = |expr: AffineExpr| {
            // Simplifying a division assumes that nothing overflows, which a run must not.
            if has_division(ir, expr) {
                return None;
            }
            let form = expr.linear_form(ir)?;
            Some(Formula::Linear(form.constant(), form.terms().iter().map(term).collect::<Option<_>>()?))
        };
        let results = applied.results(ir).iter().map(|&expr| linear(expr).unwrap_or(Formula::General(expr))).collect();
        Self { results, dims, symbols }
    }

    #[inline]
    fn get(&self, m: &Machine) -> Outcome<Dims> {
        let mut values = Dims::new();
        for formula in &self.results {
            values.push(match formula {
                Formula::Linear(constant, terms) => {
                    terms.iter().try_fold(*constant, |sum, &(operand, coefficient)| {
                        m.index(operand).map(|operand| sum.wrapping_add(operand.wrapping_mul(coefficient)))
                    })?
                }
                Formula::General(expr) => expr
                    .evaluate(m.ir, &m.indices(&self.dims)?, &m.indices(&self.symbols)?)
                    .ok_or_else(|| m.fault("divides by a number that is not positive"))?,
            });
        }
        Ok(values)
    }

    fn least(&self, m: &Machine) -> Outcome<i64> {
        Ok(self.get(m)?.into_iter().fold(i64::MAX, i64::min))
    }

    fn greatest(&self, m: &Machine) -> Outcome<i64> {
        Ok(self.get(m)?.into_iter().fold(i64::MIN, i64::max))
    }
}

fn has_division(cx: &Context, expr: AffineExpr) -> bool {
    expr.fold(cx, |kind| match kind {
        ExprKind::Binary(op, lhs, rhs) => lhs || rhs || !matches!(op, BinaryOp::Add | BinaryOp::Mul),
        _ => false,
    })
}

/// An op whose results are those of a map.
fn applying<'ir>(c: &mut Compiler<'ir>, applied: impl FnOnce(&Ir) -> AppliedMap) -> Compiled<'ir> {
    let formulas = Formulas::new(c, &applied(c.ir()));
    let results = c.results();
    Ok(Step::new(move |m| {
        results.iter().zip(formulas.get(m)?).for_each(|(&result, value)| m.set(result, Datum::index(value)));
        Ok(())
    }))
}

fn min<'ir>(c: &mut Compiler<'ir>, op: Min) -> Compiled<'ir> {
    let formulas = Formulas::new(c, &op.applied(c.ir()));
    Ok(Step::computing(c.result(), move |m| formulas.least(m).map(Datum::index)))
}

fn max<'ir>(c: &mut Compiler<'ir>, op: Max) -> Compiled<'ir> {
    let formulas = Formulas::new(c, &op.applied(c.ir()));
    Ok(Step::computing(c.result(), move |m| formulas.greatest(m).map(Datum::index)))
}

fn for_loop<'ir>(c: &mut Compiler<'ir>, op: For) -> Compiled<'ir> {
    let ir = c.ir();
    let lower = Formulas::new(c, &op.lower(ir));
    let upper = Formulas::new(c, &op.upper(ir));
    let step = op.step(ir);
    let inits = c.slots(op.inits(ir));
    let results = c.results();
    let body = c.region(op.regions(ir)[0]);
    Ok(Step::new(move |m| {
        let mut values = Vec::new();
        m.take_all(&inits, &mut values);
        for counter in (lower.greatest(m)?..upper.least(m)?).step_by(step.max(1) as usize) {
            values.insert(0, Datum::index(counter));
            body.run(m, &mut values)?;
        }
        m.set_all(&results, &mut values);
        Ok(())
    }))
}

fn parallel<'ir>(c: &mut Compiler<'ir>, op: Parallel) -> Compiled<'ir> {
    let ir = c.ir();
    let ranges = op.ranges(ir);
    let steps = op.steps(ir);
    let results = c.results();
    let body = c.region(op.regions(ir)[0]);
    let bounds: Vec<_> =
        ranges.iter().map(|range| (Formulas::new(c, &range.lower), Formulas::new(c, &range.upper))).collect();
    let reductions = op.reductions(ir).into_iter().zip(op.reduced(ir));
    let (identities, combiners): (Vec<_>, Vec<_>) =
        reductions.map(|(kind, it)| (kind.identity(ir, it.ty(ir)), combiner(kind))).unzip();
    Ok(Step::new(move |m| {
        let mut totals: Vec<_> = identities.iter().map(|&identity| m.constant(identity)).collect::<Outcome<_>>()?;
        let ends = bounds.iter().map(|(lower, upper)| Ok((lower.greatest(m)?, upper.least(m)?)));
        let (lower, upper): (Dims, Dims) = ends.collect::<Outcome<_>>()?;
        for_each_iteration(m, [&lower, &upper, &steps], |m, values| {
            body.run(m, values)?;
            for ((total, value), combine) in totals.iter_mut().zip(values).zip(&combiners) {
                *total = combine(m, total, value)?;
            }
            Ok(())
        })?;
        m.set_all(&results, &mut totals);
        Ok(())
    }))
}

fn conditional<'ir>(c: &mut Compiler<'ir>, op: If) -> Compiled<'ir> {
    let ir = c.ir();
    let formulas = Formulas::new(c, &op.exprs(ir));
    let constraints = op.condition(ir).constraints(ir);
    choosing(c, *op, move |m| {
        let holds = constraints.iter().zip(formulas.get(m)?).all(|(constraint, value)| constraint.holds_for(value));
        Ok(if holds { 0 } else { 1 })
    })
}

fn access<'ir>(c: &mut Compiler<'ir>, op: Op) -> Compiled<'ir> {
    let ir = c.ir();
    let access = AccessOp::cast(ir, op).ok_or_else(|| c.unsupported("it is no affine access"))?;
    let memref = c.slot(access.memref(ir));
    let value = c.slot(access.value(ir));
    let subscripts = Formulas::new(c, &access.subscripts(ir));
    let vector = access.vector_type(ir).map(|ty| vector::Access::plain(c, access.memref(ir), ty));
    Ok(match (vector, op.results(ir).is_empty()) {
        (None, false) => Step::computing(value, move |m| m.element(m.get(memref), &subscripts.get(m)?)),
        (None, true) => Step::new(move |m| m.store(memref, &subscripts.get(m)?, m.get(value).clone())),
        (Some(vector), false) => Step::computing(value, move |m| vector.read(m, &subscripts.get(m)?, None)),
        (Some(vector), true) => Step::new(move |m| vector.write(m, &subscripts.get(m)?, value).map(drop)),
    })
}

fn dma_start<'ir>(c: &mut Compiler<'ir>, op: DmaStart) -> Compiled<'ir> {
    let (elements, &[count]) = op.elements_and_counts(c.ir()) else { return Err(c.unsupported(STRIDED_TRANSFER)) };
    let [(source, from), (target, to)] =
        [0, 1].map(|side| (c.slot(elements[side].0), Formulas::new(c, &elements[side].1)));
    let count = c.slot(count);
    Ok(Step::new(move |m| m.transfer((source, &from.get(m)?), (target, &to.get(m)?), m.index(count)?)))
}
