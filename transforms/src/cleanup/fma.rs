//! Fuses the products and sums whose own flags allow it.

use tessir_dialects::arith::{AddF, FastMath, MulF};
use tessir_dialects::math;
use tessir_ir_core::define::Property;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Ir, Op, Result, pass};

pass! {
    /// Makes a `math.fma`, which rounds once, of each `arith.addf` of an `arith.mulf` if both have the flag `contract`.
    pub struct MathUpliftToFma("math-uplift-to-fma", Function);
}

impl Pass for MathUpliftToFma {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let sums = root.walk(ir).filter_map(|op| AddF::cast(ir, op)).filter(|sum| may_contract(sum.fastmath(ir)));
        for sum in sums.collect::<Vec<_>>() {
            let sides = [(sum.lhs(ir), sum.rhs(ir)), (sum.rhs(ir), sum.lhs(ir))].into_iter();
            let mut products = sides.filter_map(|(side, other)| Some((MulF::defining(ir, side)?, other)));
            let Some((product, addend)) = products.find(|(product, _)| may_contract(product.fastmath(ir))) else {
                continue;
            };
            let b = &mut Builder::before(ir, sum);
            let flags = FastMath::encode(b, sum.fastmath(b) & product.fastmath(b));
            let fused = math::Fma::build(b, product.lhs(b), product.rhs(b), addend);
            b.set_attr(fused, "fastmath", flags);
            b.replace_with_op(sum, fused);
            if !product.is_used(ir) {
                ir.erase(product);
            }
            log.count("fused-ops", 1);
        }
        Ok(())
    }
}

fn may_contract(flags: FastMath) -> bool {
    flags.contains(FastMath::CONTRACT)
}
