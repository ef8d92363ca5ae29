//! Lays constants out as the tiles that will read them need it.

use tessir_dialects::arith;
use tessir_dialects::linalg::Structured;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, InsertPoint, Ir, Op, Result, pass};

use super::nest::{Nest, Walk};
use super::plan::{Plan, Planner};
use super::{ACCUMULATORS, VECTOR_BITS};
use crate::linalg::constants::Transposer;
use crate::linalg::draft::{Draft, Indexed, indexed_operands};
use crate::linalg::tensor_ops;

pass! {
    /// Transposes constant tensors, such as convolution filters, so that register tiles can load vectors from them.
    pub struct LinalgPackConstants("linalg-pack-constants", Function) {
        /// As for `linalg-tile-registers`.
        vector_bits: u16 = VECTOR_BITS,
        /// As for `linalg-tile-registers`.
        accumulators: u8 = ACCUMULATORS,
    }
}

impl Pass for LinalgPackConstants {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let (mut planner, mut transposer) = (Planner::new(self.vector_bits, self.accumulators), Transposer::default());
        for op in tensor_ops(ir, root) {
            if let Ok(nest) = Nest::of(ir, op) {
                let plan = planner.plan(ir, &nest);
                log.count("packed-constants", pack(&mut Builder::before(ir, op), op, &nest, plan, &mut transposer));
            }
        }
        Ok(())
    }
}

/// Makes the dimension that the columns walk the last of each constant input. Returns how many have changed.
fn pack(builder: &mut Builder, op: Structured, nest: &Nest, plan: Plan, transposer: &mut Transposer) -> usize {
    let (mut operands, mut packed) = (indexed_operands(builder, op), 0);
    for ((value, map), input) in operands.iter_mut().zip(&nest.inputs) {
        let rank = map.results(builder).len();
        let Walk::Contiguous(walked) = input.walk(builder, plan.columns.counter) else { continue };
        let Some(constant) = value.constant(builder).filter(|_| plan.lanes > 1 && walked + 1 < rank) else { continue };
        let order: Vec<_> = (0..rank).filter(|&dim| dim != walked).chain([walked]).collect();
        if let Some(transposed) = transposer.transposed(builder, constant, order.clone()) {
            *map = builder.projection_map(rank, order).compose(builder, *map);
            *value = arith::constant(builder, transposed);
            packed += 1;
        }
    }
    if packed > 0 {
        replace_operands(builder, op, operands);
    }
    packed
}

/// Replaces `op` with a generic op that has the same body, on other operands.
fn replace_operands(builder: &mut Builder, op: Structured, mut operands: Vec<Indexed>) {
    let mut draft = Draft::with_inits(operands.split_off(op.inputs(builder).len()));
    let mut positions: Vec<_> = operands.into_iter().map(|input| draft.add_input(input)).collect();
    positions.extend((draft.input_count()..).take(op.inits(builder).len()));
    let generic = draft.build(builder, op);
    let (from, to) = (op.body(builder), generic.body(builder));
    let arguments: Vec<_> = positions.into_iter().map(|position| to.arguments(builder)[position]).collect();
    builder.inline_block(from, InsertPoint::End(to), &arguments);
    builder.replace_with_op(op, generic);
}
