//! `linalg.softmax`.

use tessir_ir_core::define::*;
use tessir_ir_core::{ApFloat, Attr, Builder, Context, Ir, Op, Result, Type, Value};

use super::structured::result_types;
use super::{compute, filled};
use crate::interfaces::{Decompose, Temporaries};
use crate::typing::TensorOrMemRef;
use crate::{arith, math, shaped};

op! {
    /// `exp(x - max) / sum` for each element, where the maximum and the sum of the numerators run along a dimension.
    Softmax = "linalg.softmax" {
        operands { input: TensorOrMemRef, output: TensorOrMemRef }
        results { result: Variadic<RankedTensor> }
        attributes { dimension: I64Attr }
        effects [Reads(input), Writes(output)]
        syntax "attr-dict `dimension` `(` $dimension `)` `ins` `(` $input `:` type($input) `)` \
                `outs` `(` $output `:` type($output) `)` (`->` type($result)^)?";
        verify verify;
    }
}

fn verify(ir: &Ir, op: Softmax) -> Result {
    let input = op.input(ir).ty(ir);
    let output = op.output(ir).ty(ir);
    op.require(ir, input.is_tensor(ir) == output.is_tensor(ir), "expected to have pure tensor or buffer semantics")?;
    let has_floats = input.element(ir) == output.element(ir) && input.element_or_self(ir).is_float(ir);
    op.require(ir, has_floats, "expected an input and an output of one floating-point type")?;
    op.require(ir, input.has_compatible_shape(ir, output), "incompatible output shape")?;
    op.require(
        ir,
        (0..input.rank(ir).unwrap_or(0) as i64).contains(&op.dimension(ir)),
        "incorrect dimension specified",
    )?;
    let has_result = ir.types_of(op.result(ir)) == result_types(ir, &[op.output(ir)]);
    op.require(ir, has_result, "expected one result of the same type for a tensor output")
}

/// What a softmax gives for a row of nothing but minus infinity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EmptyRows {
    /// What the formula gives.
    NaN,
    /// Zeros, as attention needs for a query that sees no key. The maximum starts at the lowest finite number, which
    /// makes each numerator 0. The sum is raised to at least 1, which changes no other row: its maximum gives it a 1.
    Zero,
}

impl EmptyRows {
    /// What the maximum of a row of floats of type `ty` starts as.
    pub fn lowest(self, cx: &Context, ty: Type) -> Attr {
        let infinity = cx.float_attr(f64::NEG_INFINITY, ty);
        match (self, infinity.as_float(cx)) {
            (Self::Zero, Some(it)) => cx.scalar_attr(ApFloat::from_bits(it.format(), it.to_bits() - 1), ty),
            _ => infinity,
        }
    }
}

/// `output`, set to the softmax of `input` along dimension `dim`. The two may be one buffer.
pub(crate) fn softmax(
    b: &mut Builder,
    [input, output]: [Value; 2],
    dim: usize,
    empty_rows: EmptyRows,
    temporaries: &mut Temporaries,
) -> Value {
    let element = input.ty(b).element_or_self(b);
    let mut row_sizes = shaped::sizes(b, input);
    let rank = row_sizes.len();
    row_sizes.remove(dim);
    let each = b.identity_map(rank);
    let row = b.projection_map(rank, (0..rank).filter(|&other| other != dim));
    let mut per_row = |b: &mut Builder, start: Attr| {
        let empty = temporaries(b, &row_sizes, element);
        filled(b, start, empty)
    };

    let lowest = empty_rows.lowest(b, element);
    let maxima = per_row(b, lowest);
    let maxima = compute(b, &[(input, each)], (maxima, row), |b, x| arith::MaximumF::build(b, x[0], x[1]).result(b));
    let numerators = compute(b, &[(input, each), (maxima, row)], (output, each), |b, x| {
        let shifted = arith::SubF::build(b, x[0], x[1]).result(b);
        math::Exp::build(b, shifted).result(b)
    });
    let zero = b.float_attr(0.0, element);
    let sums = per_row(b, zero);
    let sums = compute(b, &[(numerators, each)], (sums, row), |b, x| arith::AddF::build(b, x[0], x[1]).result(b));
    let least_sum = (empty_rows == EmptyRows::Zero).then(|| arith::float_constant(b, 1.0, element));
    compute(b, &[(numerators, each), (sums, row)], (output, each), |b, x| {
        let sum = least_sum.map_or(x[1], |least| arith::MaximumF::build(b, x[1], least).result(b));
        arith::DivF::build(b, x[0], sum).result(b)
    })
}

pub(super) struct Model;

impl Decompose for Model {
    fn decompose(&self, b: &mut Builder, op: Op, temporaries: &mut Temporaries) -> Vec<Value> {
        let op = Softmax(op);
        let operands = [op.input(b), op.output(b)];
        let dim = op.dimension(b) as usize;
        vec![softmax(b, operands, dim, EmptyRows::NaN, temporaries)]
    }
}
