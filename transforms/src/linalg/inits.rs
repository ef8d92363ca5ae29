//! Gives each op an init of its own.
//!
//! Front ends and CSE share one `tensor.empty`, or one fill of it, among all ops of a shape. Its buffer would then
//! live from the first of them to the last, and a filled one would be copied for each.

use tessir_dialects::interfaces::tied_result;
use tessir_dialects::{linalg, tensor};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Ir, Mapping, Op, Result, Use, pass};

pass! {
    /// Repeats a `tensor.empty`, or a fill of one, right before each op that takes it as its init.
    pub struct LinalgSeparateInits("linalg-separate-inits", Function);
}

impl Pass for LinalgSeparateInits {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let operands = root.walk(ir).flat_map(|op| op.operand_uses(ir));
        let inits: Vec<_> = operands.filter(|&operand| tied_result(ir, operand).is_some()).collect();
        for init in inits {
            if !init.user().is_erased(ir) && separate(ir, init).is_some() {
                log.count("separated-inits", 1);
            }
        }
        Ok(())
    }
}

fn separate(ir: &mut Ir, init: Use) -> Option<()> {
    let shared = init.value(ir);
    let fill = linalg::Fill::defining(ir, shared);
    let empty = tensor::Empty::defining(ir, fill.map_or(shared, |fill| fill.outputs(ir)[0]))?;
    let makers: Vec<Op> = [Some(*empty), fill.map(Op::from)].into_iter().flatten().collect();
    let mut builder = Builder::before(ir, init.user());
    let mut mapping = Mapping::default();
    for &maker in &makers {
        builder.insert_clone(maker, &mut mapping);
    }
    ir.set_operand(init, mapping.apply(shared));
    for maker in makers.into_iter().rev() {
        if !maker.is_used(ir) {
            ir.erase(maker);
        }
    }
    Some(())
}
