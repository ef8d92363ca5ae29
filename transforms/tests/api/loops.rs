//! Runs random programs that are dense in subscripts, bounds and views, before and after the passes over loops.

use tessir_analysis::interpret::Interpreter;
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Ir, Op, ParseOptions};
use xtask::programs::Family;

fn printed(ir: &Ir, module: Op) -> String {
    Interpreter::new(ir, module).run("main", &[]).map_or_else(|stop| stop.diagnostic().to_string(), |run| run.printed)
}

fn keeps_the_output(passes: &str) {
    let cx = crate::context();
    for seed in xtask::programs::seeds(60) {
        let text = Family::Subscripts.program(seed);
        let mut ir = Ir::new(&cx);
        let module = ir.parse(&text, &ParseOptions::default()).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let expected = printed(&ir, module);
        assert!(expected.lines().count() >= 48, "{expected}\n{text}");
        for pass in passes.split(',') {
            let outcome = crate::transform(&mut ir, module, pass, &mut Log::default()).and_then(|()| ir.verify(module));
            assert_eq!(outcome, Ok(()), "{pass}, seed {seed}\n{text}");
            assert_eq!(printed(&ir, module), expected, "{pass}, seed {seed}\n{text}");
        }
    }
}

#[test]
fn scalar_replacement_and_lowering_keep_the_output() {
    keeps_the_output("affine-scalrep,lower-affine,fold-memref-alias-ops,loop-invariant-code-motion");
}

#[test]
fn code_motion_and_simplification_keep_the_output() {
    keeps_the_output("affine-loop-invariant-code-motion,affine-simplify-structures,canonicalize{test-convergence}");
}

#[test]
fn normalization_and_view_folding_keep_the_output() {
    keeps_the_output("affine-loop-normalize{promote-single-iter},fold-memref-alias-ops,affine-scalrep,lower-affine");
}
