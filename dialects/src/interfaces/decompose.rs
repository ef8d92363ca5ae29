//! Aggregate ops: those that stand for several plainer ones.

use tessir_ir_core::{Builder, Ir, Op, OpDef, Registry, Result, Type, Use, Value};

use super::{Access, BufferFacts, BufferRewriter, Bufferizable, DestinationStyle, InitGroup, Reading, tied_result};
use crate::geometry::Mixed;

/// Makes an uninitialized tensor or buffer, as the op's operands are, of these sizes and this element type. Call it
/// with the builder outside any new region.
pub type Temporaries<'a> = dyn FnMut(&mut Builder, &[Mixed], Type) -> Value + 'a;

/// A [`DestinationStyle`] op that can be spelled out in structured ops and loops.
pub trait Decompose: Sync {
    /// Whether it can be spelled out on tensors too, and not only on buffers.
    fn takes_tensors(&self) -> bool {
        true
    }

    /// Whether the old contents of an init matter.
    fn reads_init(&self, _ir: &Ir, _init: Use) -> bool {
        false
    }

    /// Makes the ops that do what `op` does, and gives each init as it is afterwards. The op itself stays.
    fn decompose(&self, builder: &mut Builder, op: Op, temporaries: &mut Temporaries) -> Vec<Value>;
}

/// Makes `def` an aggregate op, whose second operand group must hold its inits.
///
/// Besides `model`, this attaches [`DestinationStyle`], and a [`Bufferizable`] that decomposes the op on its buffers.
pub fn attach_decomposition(registry: &mut Registry, def: &'static OpDef, model: &'static dyn Decompose) {
    registry.attach::<dyn Decompose>(def, model);
    registry.attach::<dyn DestinationStyle>(def, &InitGroup(1));
    registry.attach::<dyn Bufferizable>(def, &Decomposing);
}

/// Bufferizes an op by spelling it out on its buffers.
struct Decomposing;

fn model_of(ir: &Ir, op: Op) -> &'static dyn Decompose {
    op.interface::<dyn Decompose>(ir).expect("the two models are attached together")
}

impl Bufferizable for Decomposing {
    /// The ops in a region are copied, and nothing would bufferize the copies.
    fn can_rewrite(&self, ir: &Ir, op: Op) -> bool {
        let mut values = op.walk(ir).skip(1).flat_map(|inner| inner.operands(ir).iter().chain(inner.results(ir)));
        !values.any(|value| value.ty(ir).is_tensor(ir))
    }

    fn access(&self, ir: &Ir, operand: Use, _: &dyn BufferFacts) -> Access {
        let Some(result) = tied_result(ir, operand) else { return Access::read() };
        let is_read = model_of(ir, operand.user()).reads_init(ir, operand);
        Access::destination(result, if is_read { Reading::Always } else { Reading::Never })
    }

    fn rewrite(&self, ir: &mut Ir, op: Op, rewriter: &mut dyn BufferRewriter) -> Result {
        let inits = model_of(ir, op).decompose(&mut Builder::before(ir, op), op, &mut |b, sizes, element| {
            let ty = b.memref_type(&Mixed::shape(sizes), element, None, None);
            rewriter.allocate(b, ty, &Mixed::operands(sizes))
        });
        ir.replace(op, &inits);
        Ok(())
    }
}
