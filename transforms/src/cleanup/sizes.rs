//! Traces sizes to their roots, and does none of the other work of `--canonicalize`.

use tessir_dialects::shaped::resolve_sizes;
use tessir_ir_core::pass::{Log, Only, Pass};
use tessir_ir_core::{Ir, Op, Result, pass};

pass! {
    /// Replaces each `tensor.dim` and `memref.dim` of a result with arithmetic on the sizes that it follows from.
    pub struct ResolveShapedTypeResultDims("resolve-shaped-type-result-dims", Function) {
        /// Always true: one sweep resolves every size.
        error_on_pattern_iteration_limit: Only<true> = Only,
    }
}

pass! {
    /// The same as `--resolve-shaped-type-result-dims`, as every op tells its sizes through one interface.
    pub struct ResolveRankedShapedTypeResultDims("resolve-ranked-shaped-type-result-dims", Function) {
        /// Always true: one sweep resolves every size.
        error_on_pattern_iteration_limit: Only<true> = Only,
    }
}

impl Pass for ResolveShapedTypeResultDims {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        log.count("resolved-sizes", resolve_sizes(ir, root));
        // An op may have been there only to be asked for its sizes.
        ir.rewrite_greedily(root, |_, _| None);
        Ok(())
    }
}

impl Pass for ResolveRankedShapedTypeResultDims {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        ResolveShapedTypeResultDims::default().run(ir, root, log)
    }
}
