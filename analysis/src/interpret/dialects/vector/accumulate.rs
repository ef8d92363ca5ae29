//! Reductions, contractions and scans.

use tessir_dialects::vector::{self, Accumulation, CombiningKind, Scan, Start, enclosing_mask};
use tessir_ir_core::{Context, Op, Rounding, Scalar, Type};

use super::Compiled;
use super::lanes::vector_of;
use super::masked::is_set;
use crate::interpret::dialects::scalar::combiner;
use crate::interpret::layout::element_count;
use crate::interpret::{Compiler, Datum, Step, Tensor};

/// The lanes of a vector, or a number as one lane.
fn lanes_of(value: &Datum) -> &[Datum] {
    value.as_tensor().map_or(std::slice::from_ref(value), Tensor::elements)
}

fn widened(cx: &Context, lane: &Datum, ty: Type) -> Datum {
    match (lane.as_scalar(), ty.float_format(cx), ty.bit_width(cx)) {
        (Some(Scalar::Float(it)), Some(format), _) if it.format() != format => {
            it.convert(format, Rounding::NearestEven).into()
        }
        (Some(Scalar::Int(it)), _, Some(width)) => it.resize_signed(width).into(),
        _ => lane.clone(),
    }
}

fn fused_multiply_add(operands: [&Datum; 3]) -> Datum {
    match operands.map(|operand| operand.as_scalar().and_then(Scalar::as_float).ok_or(operand)) {
        [Ok(lhs), Ok(rhs), Ok(addend)] => lhs.mul_add(rhs, addend).into(),
        [Err(undefined), ..] | [_, Err(undefined), _] | [.., Err(undefined)] => undefined.clone(),
    }
}

pub(super) fn accumulate<'ir>(c: &mut Compiler<'ir>, op: Op) -> Compiled<'ir> {
    let ir = c.ir();
    let plan = Accumulation::of(ir, op).expect("the model is attached to such ops");
    let ty = op.results(ir)[0].ty(ir);
    let element = ty.element_or_self(ir);
    let sizes = vector::sizes(ir, ty);
    let factors = c.slots(&plan.factors);
    let accumulator = if let Start::Accumulator(value) = plan.start { Some(c.slot(value)) } else { None };
    let mask = enclosing_mask(ir, op).map(|mask| c.slot(mask));
    let identity = plan.combiner.identity(ir, element);
    let multiply = combiner(CombiningKind::Mul.combiner(ir, element));
    let combine = combiner(plan.combiner);
    Ok(Step::computing(c.result(), move |m| {
        let count = m.reserve(&sizes)?;
        m.spend(element_count(&plan.loop_sizes()) as u64)?;
        let mut totals = match accumulator {
            Some(accumulator) => lanes_of(m.get(accumulator)).to_vec(),
            None => vec![m.constant(identity)?; count],
        };
        for round in plan.rounds() {
            for (lane, total) in totals.iter_mut().enumerate() {
                let factor = |at: usize| {
                    widened(ir, &lanes_of(m.get(factors[at]))[round.factor_lanes[at][lane] as usize], element)
                };
                let product = || if factors.len() == 1 { Ok(factor(0)) } else { multiply(m, &factor(0), &factor(1)) };
                *total = match plan.start {
                    Start::Products => product()?,
                    _ if !is_set(m, mask, round.mask_lanes[lane] as usize)? => continue,
                    _ if plan.is_fused => fused_multiply_add([&factor(0), &factor(1), total]),
                    _ => combine(m, total, &product()?)?,
                };
            }
        }
        Ok(if ty.is_vector(ir) { vector_of(&sizes, totals) } else { totals.swap_remove(0) })
    }))
}

pub(super) fn scan<'ir>(c: &mut Compiler<'ir>, op: Scan) -> Compiled<'ir> {
    let order = op.order(c.ir());
    let combine = combiner(op.combiner(c.ir()));
    let operands = c.operands();
    let results = c.results();
    Ok(Step::new(move |m| {
        let source = m.tensor(operands[0])?;
        let initial = m.tensor(operands[1])?;
        let [totals, last] = order.run(source.elements(), initial.elements(), |total, lane| combine(m, total, lane))?;
        let mut values = vec![vector_of(source.sizes(), totals), vector_of(initial.sizes(), last)];
        m.set_all(&results, &mut values);
        Ok(())
    }))
}
