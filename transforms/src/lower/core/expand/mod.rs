//! Replaces the ops on numbers and on vectors of rank 1 that the core lacks with ops that it has.

mod arith;
mod control;
mod halves;
mod lanes;
mod math;

pub use control::SHOW_OPERANDS;
use tessir_ir_core::{Builder, Ir, Op, Result, Value};

use super::{Floats, bodies};

/// The values that replace the results of an op, or `None` if it stays.
type Expansion = Option<Vec<Value>>;

pub(super) fn expand_ops(ir: &mut Ir, module: Op, floats: Floats) -> Result {
    let blocks = bodies(ir, module).into_iter().flat_map(|body| body.blocks(ir));
    for block in blocks.collect::<Vec<_>>() {
        let mut next = block.first_op(ir);
        while let Some(op) = next {
            let previous = op.previous(ir);
            next = op.next(ir);
            if let Some(results) = expand(&mut Builder::before(ir, op), op, floats)? {
                ir.replace(op, &results);
                // The new ops may need expanding in turn.
                next = previous.map_or(block.first_op(ir), |previous| previous.next(ir));
            }
        }
    }
    Ok(())
}

fn expand(b: &mut Builder, op: Op, floats: Floats) -> Result<Expansion> {
    let expansion = match op.def(b).dialect() {
        "arith" => arith::expand(b, op)?,
        "index" => arith::expand_index_op(b, op),
        "math" => math::expand(b, op, floats),
        "vector" => return Ok(lanes::expand(b, op)),
        "cf" => return Ok(control::expand(b, op)),
        _ => return Ok(None),
    };
    if expansion.is_some() { Ok(expansion) } else { halves::expand(b, op, floats) }
}

fn one(value: Value) -> Expansion {
    Some(vec![value])
}
