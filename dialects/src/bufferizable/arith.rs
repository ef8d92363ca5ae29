//! Constants, selections and elementwise arithmetic on tensors.

use tessir_ir_core::{Builder, Ir, Op, Registry, Result, Use, Value};

use super::elementwise::{ElementwiseModel, attach_elementwise};
use crate::arith::{Constant, Select};
use crate::interfaces::{Access, BufferFacts, BufferRewriter, Bufferizable, Filler, Storage};

pub(super) fn attach(registry: &mut Registry) {
    attach_elementwise(registry, "arith");
    registry.attach::<dyn Bufferizable>(Constant::DEF, &ConstantModel);
    registry.attach::<dyn Bufferizable>(Select::DEF, &SelectModel);
}

struct ConstantModel;

impl Bufferizable for ConstantModel {
    fn storage(&self, _: &Ir, _: Value, _: &dyn BufferFacts) -> Storage {
        Storage::ReadOnly
    }

    fn filler(&self, ir: &Ir, result: Value) -> Option<Filler> {
        let element = result.ty(ir).element(ir).filter(|it| it.is_float(ir) || it.is_signless_int(ir))?;
        Some(Filler::Constant(ir.scalar_attr(result.constant(ir)?.as_uniform(ir)?, element)))
    }

    fn rewrite(&self, ir: &mut Ir, op: Op, rewriter: &mut dyn BufferRewriter) -> Result {
        let Some(constant) = Constant::cast(ir, op) else { return Ok(()) };
        let elements = constant.value(ir);
        let ty = rewriter.buffer_type(ir, constant.result(ir))?;
        let buffer = rewriter.constant(&mut Builder::before(ir, op), elements, ty)?;
        ir.replace(op, &[buffer]);
        Ok(())
    }
}

/// One condition picks a buffer; a tensor of conditions picks elements.
struct SelectModel;

fn picks_whole(ir: &Ir, op: Op) -> bool {
    Select::cast(ir, op).is_some_and(|select| select.picks_whole(ir))
}

impl Bufferizable for SelectModel {
    fn access(&self, ir: &Ir, operand: Use, _: &dyn BufferFacts) -> Access {
        let op = operand.user();
        if picks_whole(ir, op) { Access::forward([op.results(ir)[0]]) } else { Access::read() }
    }

    fn rewrite(&self, ir: &mut Ir, op: Op, rewriter: &mut dyn BufferRewriter) -> Result {
        if picks_whole(ir, op) { rewriter.retype(ir, op) } else { ElementwiseModel.rewrite(ir, op, rewriter) }
    }
}
