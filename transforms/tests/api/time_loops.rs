//! Runs random solvers on tensors before and after the pipeline.

use tessir_analysis::interpret::Interpreter;
use tessir_ir_core::pass::{Log, Topic};
use xtask::filetest::parse;
use xtask::programs::{Family, are_default_seeds, seeds};

use crate::schedule::remarks_of;

#[test]
fn the_pipeline_keeps_what_solvers_print() {
    let context = crate::context();
    let mut remarks = String::new();
    for seed in seeds(30) {
        let text = Family::Solvers.program(seed);
        let (mut ir, module) = parse(&context, &text);
        let run = |ir: &_| {
            Interpreter::new(ir, module).run("main", &[]).unwrap_or_else(|it| panic!("seed {seed}: {it}\n{text}"))
        };
        let before = run(&ir).printed;
        let passes = format!("tensor-to-cfg-pipeline{{target=x86-64-v{}}}", 3 + seed % 2);
        let mut log = Log::new([Topic::Remarks]);
        crate::transform(&mut ir, module, &passes, &mut log)
            .unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}"));
        let after = run(&ir);
        assert!(!before.is_empty());
        assert_eq!(after.printed, before, "seed {seed}\n{text}");
        assert!(after.leaks.is_empty(), "seed {seed} leaks\n{text}");
        remarks += &remarks_of(&log);
    }
    for feature in ["swaps buffers", "folded the padding", "peeled", "jammed", "on fixed buffers", "time steps and"] {
        assert!(remarks.contains(feature) || !are_default_seeds(), "no program has '{feature}'");
    }
}
