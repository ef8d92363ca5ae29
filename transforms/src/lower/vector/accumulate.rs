//! Contractions and reductions become elementwise ops on flat vectors.
//!
//! Each iteration of the reduced loops is a *round*, which updates all totals at once. Each total takes its terms in the
//! order of the loops, so floats round as in the op itself. A `vector.multi_reduction <add>` over the rows of a
//! `vector<2x3xf32>` has two rounds:
//!
//! ```mlir
//! %row0 = vector.shuffle %flat, %flat [0, 1, 2] : vector<6xf32>, vector<6xf32>
//! %sum0 = arith.addf %accumulator, %row0 : vector<3xf32>
//! %row1 = vector.shuffle %flat, %flat [3, 4, 5] : vector<6xf32>, vector<6xf32>
//! %sum1 = arith.addf %sum0, %row1 : vector<3xf32>
//! ```

use std::convert::Infallible;

use tessir_dialects::arith::{self, AtomicRmwKind};
use tessir_dialects::vector::{
    self, Accumulation, CombiningKind, Fma, FromElements, Scan, ScanOrder, Start, ToElements, enclosing_mask,
};
use tessir_ir_core::{Builder, Op, Result, Type, Value};

use super::lanes::{flatten, pick, reshape};
use super::require_few_lanes;

pub(super) fn accumulation(b: &mut Builder, op: Op) -> Result<Vec<Value>> {
    let plan = Accumulation::of(b, op).expect("only such ops come here");
    require_few_lanes(b, op, &plan.loop_sizes())?;
    let ty = op.results(b)[0].ty(b);
    let element = ty.element_or_self(b);
    let multiply = CombiningKind::Mul.combiner(b, element);
    let factors: Vec<_> = plan.factors.iter().map(|&factor| flat_factor(b, factor, element)).collect();
    let mask = enclosing_mask(b, op).map(|mask| flatten(b, mask));
    let start = match plan.start {
        Start::Accumulator(value) => Some(value),
        Start::Identity => {
            let identity = plan.combiner.identity(b, element);
            Some(arith::constant(b, identity))
        }
        Start::Products => None,
    };
    let mut totals = start.map(|start| flatten(b, start));
    for round in plan.rounds() {
        let picked: Vec<_> = factors.iter().zip(&round.factor_lanes).map(|(&it, lanes)| pick(b, it, lanes)).collect();
        let product = |b: &mut Builder| picked[1..].iter().fold(picked[0], |lhs, &rhs| multiply.build(b, lhs, rhs));
        let Some(old) = totals else {
            totals = Some(product(b));
            continue;
        };
        let mut new = if plan.is_fused {
            Fma::build(b, picked[0], picked[1], old).result(b)
        } else {
            let product = product(b);
            plan.combiner.build(b, old, product)
        };
        if let Some(mask) = mask {
            let takes_part = pick(b, mask, &round.mask_lanes);
            new = arith::Select::build(b, takes_part, new, old).result(b);
        }
        totals = Some(new);
    }
    Ok(totals.into_iter().map(|totals| reshape(b, totals, ty)).collect())
}

/// `factor` as a flat vector of `element`s.
fn flat_factor(b: &mut Builder, factor: Value, element: Type) -> Value {
    let flat = flatten(b, factor);
    let ty = flat.ty(b).with_element(b, element);
    if flat.ty(b) == ty {
        flat
    } else if element.is_float(b) {
        arith::ExtF::build(b, flat, ty).result(b)
    } else {
        arith::ExtSI::build(b, flat, ty).result(b)
    }
}

pub(super) fn scan(b: &mut Builder, op: Op) -> Result<Vec<Value>> {
    let op = Scan::cast(b, op).expect("only such ops come here");
    let operands = [op.source(b), op.initial_value(b)];
    let order = op.order(b);
    let combiner = op.combiner(b);
    Ok(scan_lanes(b, order, combiner, operands).to_vec())
}

/// Each total needs the one before it, so the lanes are combined one by one.
pub(super) fn scan_lanes(
    b: &mut Builder,
    order: ScanOrder,
    combiner: AtomicRmwKind,
    operands: [Value; 2],
) -> [Value; 2] {
    let [source, initial] = operands.map(|vector| {
        let ty = vector.ty(b);
        let types = vec![ty.element_or_self(b); vector::sizes(b, ty).iter().product::<i64>() as usize];
        ToElements::build(b, vector, &types).elements(b).to_vec()
    });
    let Ok(results) = order.run(&source, &initial, |&total, &lane| Ok::<_, Infallible>(combiner.build(b, total, lane)));
    std::array::from_fn(|position| {
        let ty = operands[position].ty(b);
        FromElements::build(b, &results[position], ty).result(b)
    })
}
