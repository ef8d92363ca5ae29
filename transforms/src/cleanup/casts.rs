//! Removes the casts that conversions leave between each other.

use tessir_ir_core::builtin::UnrealizedConversionCast;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Ir, Op, Result, pass};

pass! {
    /// Removes each chain of `builtin.unrealized_conversion_cast` that leads back to the types that it starts from.
    pub struct ReconcileUnrealizedCasts("reconcile-unrealized-casts", Function);
}

/// How many different types a chain is followed through.
const MAX_CHAIN: usize = 64;

impl Pass for ReconcileUnrealizedCasts {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let casts: Vec<Op> = root.walk(ir).filter(|&op| is_cast(ir, op)).collect();
        for &cast in &casts {
            let types = ir.types_of(cast.results(ir));
            let mut chain = std::iter::successors(Some(cast), |&cast| feeding(ir, cast)).take(MAX_CHAIN);
            let Some(start) = chain.find(|start| ir.types_of(start.operands(ir)) == types) else { continue };
            for (result, input) in cast.results(ir).to_vec().into_iter().zip(start.operands(ir).to_vec()) {
                ir.replace_uses(result, input);
            }
        }
        let mut pending = casts;
        while let Some(cast) = pending.pop() {
            if !cast.is_erased(ir) && !cast.is_used(ir) {
                let producers = cast.operands(ir).iter().filter_map(|operand| operand.defining_op(ir));
                pending.extend(producers.filter(|&op| is_cast(ir, op)));
                ir.erase(cast);
                log.count("erased-casts", 1);
            }
        }
        Ok(())
    }
}

fn is_cast(ir: &Ir, op: Op) -> bool {
    UnrealizedConversionCast::cast(ir, op).is_some()
}

/// The cast whose results are just the operands of `cast`.
fn feeding(ir: &Ir, cast: Op) -> Option<Op> {
    let earlier = cast.operands(ir).first()?.defining_op(ir)?;
    (is_cast(ir, earlier) && earlier.results(ir) == cast.operands(ir)).then_some(earlier)
}
