//! Attention as two batch products around a softmax: the form that torch-mlir gives it where a model spells it out.

use tessir_ir_core::{Builder, Op, Type, Value};

use super::Attention;
use crate::geometry::Mixed;
use crate::interfaces::{Decompose, Temporaries};
use crate::linalg::{self, BatchMatmul, EmptyRows, compute, filled, multiply_add, softmax, updated};
use crate::shaped;
use crate::{arith, math};

pub(super) struct Model;

impl Decompose for Model {
    fn decompose(&self, b: &mut Builder, op: Op, temporaries: &mut Temporaries) -> Vec<Value> {
        let op = Attention::cast(b, op).expect("the model is attached to this op");
        let inputs = op.inputs(b).to_vec();
        let output = op.outputs(b)[0];
        let element = output.ty(b).element_or_self(b);

        let mut sizes = shaped::sizes(b, inputs[1]);
        let last = sizes.len() - 1;
        sizes.swap(last - 1, last);
        let depth = sizes[last - 1];
        let mut permutation: Vec<_> = (0..=last as i64).collect();
        permutation.swap(last - 1, last);
        let columns = temporaries(b, &sizes, element);
        let transpose = linalg::transpose(b, inputs[1], columns, &permutation);
        let columns = updated(b, transpose);

        sizes[last - 1] = shaped::sizes(b, inputs[0])[last - 1];
        let room = temporaries(b, &sizes, element);
        let products = product(b, inputs[0], columns, room);
        let scores = scores(b, op, products, depth, room);
        let weights = softmax(b, [scores, room], last, EmptyRows::Zero, temporaries);
        vec![product(b, weights, inputs[2], output)]
    }
}

/// `room`, set to the products of the matrices in the last two dimensions.
fn product(b: &mut Builder, lhs: Value, rhs: Value, room: Value) -> Value {
    let zero = b.float_attr(0.0, room.ty(b).element_or_self(b));
    let zeros = filled(b, zero, room);
    let batch = room.ty(b).rank(b).unwrap_or(2) - 2;
    if batch == 1 {
        let op = linalg::named_op(b, BatchMatmul::DEF, &[lhs, rhs], zeros);
        return updated(b, op);
    }
    let [m, n, k] = [batch, batch + 1, batch + 2];
    let [lhs_map, rhs_map, map] = [[m, k], [k, n], [m, n]].map(|it| b.projection_map(batch + 3, (0..batch).chain(it)));
    compute(b, &[(lhs, lhs_map), (rhs, rhs_map)], (zeros, map), multiply_add)
}

/// `room`, set to the scaled and masked `products` of vectors of length `depth`.
fn scores(b: &mut Builder, op: Attention, products: Value, depth: Mixed, room: Value) -> Value {
    let element = room.ty(b).element_or_self(b);
    let each = b.identity_map(room.ty(b).rank(b).unwrap_or(0));
    let mask = op.inputs(b).get(3).copied();
    let inputs: Vec<_> = [products].into_iter().chain(mask).map(|input| (input, each)).collect();
    let stated_scale = op.scale(b);
    let factor = match stated_scale {
        Some(scale) => arith::float_constant(b, scale, element),
        None => square_root(b, depth, element),
    };
    compute(b, &inputs, (room, each), |b, x| {
        let scaled = match stated_scale {
            Some(_) => arith::MulF::build(b, x[0], factor).result(b),
            None => arith::DivF::build(b, x[0], factor).result(b),
        };
        let bias = match mask {
            None => return scaled,
            Some(_) if x[1].ty(b) == element => x[1],
            Some(_) => {
                let [seen, hidden] = [0.0, f64::NEG_INFINITY].map(|bias| arith::float_constant(b, bias, element));
                arith::Select::build(b, x[1], seen, hidden).result(b)
            }
        };
        arith::AddF::build(b, scaled, bias).result(b)
    })
}

fn square_root(b: &mut Builder, size: Mixed, ty: Type) -> Value {
    let size = size.to_value(b);
    let integer = arith::IndexCast::build(b, size, Type::I64).result(b);
    let float = arith::SIToFP::build(b, integer, ty).result(b);
    math::Sqrt::build(b, float).result(b)
}
