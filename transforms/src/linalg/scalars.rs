//! Takes the inputs that are the same in every iteration out of structured ops.

use tessir_dialects::arith::index_constant;
use tessir_dialects::linalg::{Generic, Structured};
use tessir_dialects::tensor;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, InsertPoint, Ir, Op, Result, pass};

use super::draft::{Draft, Indexed, indexed_operands};
use super::tensor_ops;

pass! {
    /// Makes the body of a `linalg.generic` on tensors use an input directly if all iterations read one element of it.
    pub struct LinalgInlineScalarOperands("linalg-inline-scalar-operands", Function);
}

impl Pass for LinalgInlineScalarOperands {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        for op in tensor_ops(ir, root) {
            let inputs = &indexed_operands(ir, op)[..op.inputs(ir).len()];
            if Generic::cast(ir, *op).is_some() && inputs.iter().any(|&input| only_element(ir, input).is_some()) {
                inline_scalars(&mut Builder::before(ir, op), op);
                log.count("simplified-ops", 1);
            }
        }
        Ok(())
    }
}

/// The indices at which every iteration reads the input, if they are in bounds even where there is no iteration.
fn only_element(ir: &Ir, (input, map): Indexed) -> Option<Vec<i64>> {
    let ty = input.ty(ir);
    if ty.is_memref(ir) {
        return None;
    }
    let sizes = if ty.is_tensor(ir) { ty.shape(ir)? } else { &[] };
    let mut indices = Vec::new();
    for (subscript, size) in map.results(ir).iter().zip(sizes) {
        let index = subscript.as_constant(ir)?;
        if !(0..size.fixed()?).contains(&index) {
            return None;
        }
        indices.push(index);
    }
    Some(indices)
}

fn inline_scalars(b: &mut Builder, op: Structured) {
    let mut inputs = indexed_operands(b, op);
    let inits = inputs.split_off(op.inputs(b).len());
    let mut draft = Draft::with_inits(inits);
    let mut elements = op.operands(b).to_vec();
    // For each argument of the body that stays, its old and its new position.
    let mut moves = Vec::new();
    for (position, (input, map)) in inputs.iter().copied().enumerate() {
        match only_element(b, (input, map)) {
            None => moves.push((position, draft.add_input((input, map)))),
            Some(indices) if input.ty(b).is_tensor(b) => {
                let indices: Vec<_> = indices.into_iter().map(|index| index_constant(b, index)).collect();
                let extract = tensor::Extract::build(b, input, &indices);
                elements[position] = b.fold(extract);
            }
            Some(_) => {}
        }
    }
    moves.extend((inputs.len()..elements.len()).zip(draft.input_count()..));
    let simpler = draft.build(b, op);
    let old_body = op.body(b);
    let new_body = simpler.body(b);
    moves.into_iter().for_each(|(old, new)| elements[old] = new_body.arguments(b)[new]);
    b.inline_block(old_body, InsertPoint::End(new_body), &elements);
    b.replace_with_op(op, *simpler);
}
