//! Prints the dependences between affine accesses, as MLIR's test pass does.

use tessir_analysis::access::{Access, Accesses};
use tessir_analysis::dependence::{Dependence, common_depth};
use tessir_analysis::storage::{Arguments, Callers, StorageMap};
use tessir_dialects::affine;
use tessir_dialects::interfaces::is_function;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Diagnostic, Ir, Op, Result, pass};

pass! {
    /// Remarks on the dependence between each two affine accesses of a function, at each depth.
    pub struct TestMemrefDependenceCheck("test-memref-dependence-check", Module);
}

impl Pass for TestMemrefDependenceCheck {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let callers = Callers::survey(ir, root).taking(Arguments::Apart);
        for function in root.walk(ir).filter(|&op| is_function(ir, op)) {
            let all = Accesses::of(ir, &StorageMap::new(ir, function, &callers), function);
            let is_affine = |access: &&Access| affine::AccessOp::cast(ir, access.op()).is_some();
            let accesses: Vec<&Access> = all.iter().filter(is_affine).collect();
            for (from, source) in accesses.iter().enumerate() {
                for (to, target) in accesses.iter().enumerate() {
                    for level in 0..=common_depth(source, target) {
                        let depth = level + 1;
                        let answer = describe(source, target, level);
                        let message = format!("dependence from {from} to {to} at depth {depth} = {answer}");
                        log.emit(Diagnostic::remark(source.op().location(ir), message));
                    }
                }
            }
        }
        Ok(())
    }
}

/// `false`, `true` within one iteration, or else the range of the distance in each common loop.
fn describe(source: &Access, target: &Access, level: usize) -> String {
    let Some(dependence) = Dependence::between(source, target, level) else { return "false".into() };
    if level == dependence.distances().len() {
        return "true".into();
    }
    let show = |bound: Option<i64>, infinity: &str| bound.map_or(infinity.into(), |bound| bound.to_string());
    let ranges = dependence.distances().iter();
    ranges
        .map(|range| format!("[{}, {}]", show(range.min, "-inf"), show(range.max, "+inf")))
        .collect::<Vec<_>>()
        .concat()
}
