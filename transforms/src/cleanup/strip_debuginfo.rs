//! Forgets where ops came from.

use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Ir, Location, Op, Result, pass};

pass! {
    /// Makes the location of every op and block argument unknown.
    pub struct StripDebugInfo("strip-debuginfo", Module, nests_in_functions);
}

impl Pass for StripDebugInfo {
    fn run(&self, ir: &mut Ir, root: Op, _: &mut Log) -> Result {
        for op in root.walk(ir).collect::<Vec<_>>() {
            ir.set_location(op, Location::UNKNOWN);
            let blocks = op.regions(ir).iter().flat_map(|region| region.blocks(ir));
            for argument in blocks.flat_map(|block| block.arguments(ir)).copied().collect::<Vec<_>>() {
                ir.set_argument_location(argument, Location::UNKNOWN);
            }
        }
        Ok(())
    }
}
