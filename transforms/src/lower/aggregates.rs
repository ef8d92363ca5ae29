//! Spells out the ops that stand for several plainer ones.

use tessir_dialects::interfaces::Decompose;
use tessir_dialects::shaped::Mixed;
use tessir_dialects::{memref, tensor};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Ir, Op, Result, pass};

pass! {
    /// Spells out softmax, attention, packing and Winograd transforms, and any op of tm_tensor on buffers.
    pub struct DecomposeAggregateOps("decompose-aggregate-ops", Function);
}

impl Pass for DecomposeAggregateOps {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let ops = aggregates(ir, root, |op, model| model.takes_tensors() && !op.results(ir).is_empty());
        log.count("decomposed-ops", ops.len());
        for (op, model) in ops {
            let results = model.decompose(&mut Builder::before(ir, op), op, &mut |b, sizes, element| {
                tensor::Empty::create(b, sizes, element).result(b)
            });
            ir.replace(op, &results);
        }
        log.count("decomposed-ops", decompose_on_buffers(ir, root));
        Ok(())
    }
}

/// Inner ops come first, as a decomposition copies its op's regions.
fn aggregates(ir: &Ir, root: Op, accepts: impl Fn(Op, &dyn Decompose) -> bool) -> Vec<(Op, &'static dyn Decompose)> {
    let ops = root.walk_post_order(ir).filter_map(|op| Some((op, op.interface::<dyn Decompose>(ir)?)));
    ops.filter(|&(op, model)| accepts(op, model)).collect()
}

/// Decomposes the aggregate ops on buffers, and gives their number. Their temporaries are freed right after them.
pub(crate) fn decompose_on_buffers(ir: &mut Ir, root: Op) -> usize {
    let ops = aggregates(ir, root, |op, _| op.results(ir).is_empty());
    for &(op, model) in &ops {
        let b = &mut Builder::before(ir, op);
        let mut buffers = Vec::new();
        model.decompose(b, op, &mut |b, sizes, element| {
            let ty = b.memref_type(&Mixed::shape(sizes), element, None, None);
            let buffer = memref::Alloc::create(b, ty, &Mixed::operands(sizes)).results(b)[0];
            buffers.push(buffer);
            buffer
        });
        for buffer in buffers {
            memref::Dealloc::build(b, buffer);
        }
        b.erase(op);
    }
    ops.len()
}
