//! Elementwise ops on tensors become a `linalg.generic` on buffers.

use tessir_ir_core::{Builder, Ir, Op, OpState, Registry, Result, Trait, Value};

use crate::interfaces::{BufferRewriter, Bufferizable};
use crate::linalg::{IteratorType, Structured, Yield, generic};
use crate::memref;

/// Makes each elementwise op of `dialect` bufferize to a `linalg.generic`. Call it once `registry` has the dialect.
pub fn attach_elementwise(registry: &mut Registry, dialect: &str) {
    for def in super::ops_of(registry, dialect).into_iter().filter(|def| def.has(Trait::Elementwise)) {
        registry.attach::<dyn Bufferizable>(def, &ElementwiseModel);
    }
}

/// An op with [`Trait::Elementwise`] runs on each element, into new buffers.
pub(super) struct ElementwiseModel;

impl Bufferizable for ElementwiseModel {
    fn can_rewrite(&self, ir: &Ir, op: Op) -> bool {
        op.results(ir).iter().all(|result| !result.ty(ir).is_tensor(ir) || result.ty(ir).rank(ir).is_some())
    }

    fn rewrite(&self, ir: &mut Ir, op: Op, rewriter: &mut dyn BufferRewriter) -> Result {
        let inputs = op.operands(ir).to_vec();
        let ranked = inputs.iter().copied().find(|input| input.ty(ir).is_memref(ir) && input.ty(ir).rank(ir).is_some());
        let like = ranked.ok_or_else(|| op.error(ir, "cannot be bufferized with unranked operands"))?;
        let builder = &mut Builder::before(ir, op);
        let mut outputs = Vec::new();
        for result in op.results(builder).to_vec() {
            let ty = rewriter.buffer_type(builder, result)?;
            outputs.push(rewriter.allocate_with(builder, ty, &mut |builder, dim| memref::dim(builder, like, dim)));
        }
        let body = pointwise(builder, &inputs, &outputs).body(builder);
        let mut state = OpState::of(builder, op);
        state.operands_mut().copy_from_slice(&body.arguments(builder)[..inputs.len()]);
        state.clear_results().add_results(&builder.types_of(&body.arguments(builder)[inputs.len()..]));
        let inside = &mut builder.inside(body);
        let elements = inside.create(&state).results(inside).to_vec();
        Yield::build(inside, &elements);
        ir.replace(op, &outputs);
        Ok(())
    }
}

/// Makes a `linalg.generic`, with an empty body, over the elements of buffers of one shape. Inputs may be scalars.
pub(super) fn pointwise(builder: &mut Builder, inputs: &[Value], outputs: &[Value]) -> Structured {
    let rank = outputs.first().and_then(|output| output.ty(builder).rank(builder)).unwrap_or(0);
    let map = |operand: &Value| builder.projection_map(rank, 0..operand.ty(builder).rank(builder).unwrap_or(0));
    let maps = inputs.iter().chain(outputs).map(map).collect();
    generic(builder, inputs, outputs, maps, vec![IteratorType::Parallel; rank])
}
