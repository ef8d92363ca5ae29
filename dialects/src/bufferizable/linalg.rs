//! Structured ops on buffers.

use tessir_ir_core::{Builder, Ir, Op, Registry, Result, Use, Value};

use crate::interfaces::{Access, BufferFacts, BufferRewriter, Bufferizable, Filler, Reading, tied_init, tied_result};
use crate::linalg::{IterationSpace, Structured};

pub(super) fn attach(registry: &mut Registry) {
    for def in super::ops_of(registry, "linalg") {
        if registry.interface::<dyn IterationSpace>(def).is_some() {
            registry.attach::<dyn Bufferizable>(def, &StructuredModel);
        }
    }
}

struct StructuredModel;

/// Whether the op sets every element of `init`.
fn covers(ir: &Ir, op: Structured, init: Use) -> bool {
    let map = op.indexing_map(ir, init.position());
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
            let map = op.indexing_map(ir, written.position());
            op.indexing_map(ir, read.position()) == map && map.is_permutation(ir)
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
