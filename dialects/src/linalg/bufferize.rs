//! Structured ops on buffers, and the elementwise ops of other dialects that become such.

use tessir_ir_core::{Builder, Ir, Op, OpDef, OpState, Registry, Result, Trait, Use, Value};

use super::{IteratorType, Structured, Yield, generic};
use crate::interfaces::{Access, BufferFacts, BufferRewriter, Bufferizable, Filler, Reading, tied_init, tied_result};
use crate::memref;

pub(super) fn attach(registry: &mut Registry, structured: &'static OpDef) {
    registry.attach::<dyn Bufferizable>(structured, &StructuredModel);
}

struct StructuredModel;

/// Whether the op sets every element of `init`.
fn covers(ir: &Ir, op: Structured, init: Use) -> bool {
    let map = op.indexing_maps(ir)[init.position()];
    let always_runs = || op.loop_sizes(ir).iter().all(|size| size.fixed().is_some_and(|size| size > 0));
    map.is_permutation(ir) || (map.is_projected_permutation(ir) && always_runs())
}

impl Bufferizable for StructuredModel {
    fn access(&self, ir: &Ir, operand: Use, _: &dyn BufferFacts) -> Access {
        let Some(op) = Structured::cast(ir, operand.user()) else { return Access::read() };
        let reading = if op.reads(ir, operand.position()) { Reading::Always } else { Reading::Never };
        match tied_result(ir, operand) {
            Some(result) if reading == Reading::Never && !covers(ir, op, operand) => {
                Access::destination(result, Reading::ThroughAliases)
            }
            Some(result) => Access::destination(result, reading),
            None => Access::new(reading),
        }
    }

    fn is_elementwise(&self, ir: &Ir, read: Use, written: Use) -> bool {
        Structured::cast(ir, read.user()).is_some_and(|op| {
            let maps = op.indexing_maps(ir);
            maps[read.position()] == maps[written.position()] && maps[written.position()].is_permutation(ir)
        })
    }

    fn filler(&self, ir: &Ir, result: Value) -> Option<Filler> {
        let op = Structured::defining(ir, result)?;
        let yielded = op.yielded(ir)[result.position(ir)];
        let body = op.body(ir);
        let scalar = if yielded.block(ir) != Some(body) {
            yielded
        } else if yielded.defining_op(ir).is_none() {
            *op.inputs(ir).get(yielded.position(ir))?
        } else {
            return None;
        };
        let is_element = result.ty(ir).element(ir) == Some(scalar.ty(ir)) && scalar.ty(ir).bit_width(ir).is_some();
        (is_element && covers(ir, op, tied_init(ir, result)?)).then_some(Filler::Value(scalar))
    }

    fn rewrite(&self, ir: &mut Ir, op: Op, _: &mut dyn BufferRewriter) -> Result {
        if op.results(ir).is_empty() {
            return Ok(());
        }
        let Some(structured) = Structured::cast(ir, op) else { return Ok(()) };
        let operands = op.operands(ir).to_vec();
        let inits = structured.inits(ir).to_vec();
        op.require(
            ir,
            inits.len() == op.results(ir).len(),
            "cannot be bufferized with both tensors and memrefs as outputs",
        )?;
        structured.rebuild(&mut Builder::before(ir, op), &operands);
        ir.replace(op, &inits);
        Ok(())
    }
}

/// Makes each elementwise op of `dialect` bufferize to a `linalg.generic`.
pub(crate) fn attach_elementwise(registry: &mut Registry, dialect: &str) {
    let ops = registry.dialect(dialect).map(|dialect| dialect.ops().to_vec()).unwrap_or_default();
    for def in ops.into_iter().filter(|def| def.has(Trait::Elementwise)) {
        registry.attach::<dyn Bufferizable>(def, &ElementwiseModel);
    }
}

/// An op with [`Trait::Elementwise`] runs on each element, into new buffers.
pub(crate) struct ElementwiseModel;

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
pub(crate) fn pointwise(builder: &mut Builder, inputs: &[Value], outputs: &[Value]) -> Structured {
    let rank = outputs.first().and_then(|output| output.ty(builder).rank(builder)).unwrap_or(0);
    let map = |operand: &Value| builder.projection_map(rank, 0..operand.ty(builder).rank(builder).unwrap_or(0));
    let maps = inputs.iter().chain(outputs).map(map).collect();
    generic(builder, inputs, outputs, maps, vec![IteratorType::Parallel; rank])
}
