//! The matrices of Winograd's convolution, and their products with a tile as scalar code.

use tessir_dialects::arith;
use tessir_ir_core::{Ir, OpDef, Type};

use crate::codegen::graph::{Access, Body, Node, NodeId};
use crate::codegen::widen::Operation;

/// The three matrices for tiles of one size.
pub(super) struct Transforms {
    /// Bᵀ.
    pub(super) input: &'static [&'static [f64]],
    /// G.
    pub(super) filter: &'static [&'static [f64]],
    /// Aᵀ.
    pub(super) output: &'static [&'static [f64]],
}

impl Transforms {
    /// The height and the width of a tile of outputs.
    pub(super) fn tile(&self) -> usize {
        self.output.len()
    }

    /// The number of elements in a transformed tile.
    pub(super) fn places(&self) -> usize {
        self.input.len().pow(2)
    }
}

/// For tiles of 2 x 2, from interpolation at 0, ±1 and infinity; and for tiles of 4 x 4, at ±2 too.
pub(super) const TRANSFORMS: [Transforms; 2] = [
    Transforms {
        input: &[&[1., 0., -1., 0.], &[0., 1., 1., 0.], &[0., -1., 1., 0.], &[0., 1., 0., -1.]],
        filter: &[&[1., 0., 0.], &[0.5, 0.5, 0.5], &[0.5, -0.5, 0.5], &[0., 0., 1.]],
        output: &[&[1., 1., 1., 0.], &[0., 1., -1., -1.]],
    },
    Transforms {
        input: &[
            &[4., 0., -5., 0., 1., 0.],
            &[0., -4., -4., 1., 1., 0.],
            &[0., 4., -4., -1., 1., 0.],
            &[0., -2., -1., 2., 1., 0.],
            &[0., 2., -1., -2., 1., 0.],
            &[0., 4., 0., -5., 0., 1.],
        ],
        filter: &[
            &[1. / 4., 0., 0.],
            &[-1. / 6., -1. / 6., -1. / 6.],
            &[-1. / 6., 1. / 6., -1. / 6.],
            &[1. / 24., 1. / 12., 1. / 6.],
            &[1. / 24., -1. / 12., 1. / 6.],
            &[0., 0., 1.],
        ],
        output: &[
            &[1., 1., 1., 1., 1., 0.],
            &[0., 1., -1., 2., -2., 0.],
            &[0., 1., 1., 4., 4., 0.],
            &[0., 1., -1., 8., -8., 1.],
        ],
    },
];

pub(super) fn float_op(def: &'static OpDef) -> Operation {
    Operation::new(def, Type::F32)
}

/// Adds T X Tᵀ to `body`, and returns each of its elements with its row and column.
///
/// T is `matrix`, and `element` gives the access for a row and a column of X.
pub(super) fn transform(
    ir: &Ir,
    body: &mut Body,
    matrix: &[&[f64]],
    element: impl Fn([usize; 2]) -> Access,
) -> Vec<([usize; 2], NodeId)> {
    let span = matrix[0].len();
    let mut rows = vec![Vec::new(); matrix.len()];
    for across in 0..span {
        let column: Vec<_> = (0..span).map(|down| body.add(Node::Load(element([down, across])))).collect();
        for (row, factors) in rows.iter_mut().zip(matrix) {
            row.push(combine(ir, body, factors, &column));
        }
    }
    let places = (0..matrix.len()).flat_map(|down| (0..matrix.len()).map(move |across| [down, across]));
    places.map(|[down, across]| ([down, across], combine(ir, body, matrix[across], &rows[down]))).collect()
}

/// The sum of `factors[i] * values[i]`. Some factor is 1, and its value starts the sum.
fn combine(ir: &Ir, body: &mut Body, factors: &[f64], values: &[NodeId]) -> NodeId {
    let first = factors.iter().position(|&factor| factor == 1.0).expect("each row of the transforms has a 1");
    let mut sum = values[first];
    for (position, (&factor, &value)) in factors.iter().zip(values).enumerate() {
        if position == first || factor == 0.0 {
            continue;
        }
        let term = if factor.abs() == 1.0 {
            value
        } else {
            let factor = body.add(Node::Constant(ir.float_attr(factor, Type::F32)));
            body.apply(float_op(arith::MulF::DEF), &[value, factor])
        };
        let def = if factor == -1.0 { arith::SubF::DEF } else { arith::AddF::DEF };
        sum = body.apply(float_op(def), &[sum, term]);
    }
    sum
}
