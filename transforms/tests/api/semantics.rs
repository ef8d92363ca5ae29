//! Random programs print the same before and after each pass, at each level on their way to a CFG.

use std::collections::BTreeSet;

use tessir_analysis::interpret::Interpreter;
use tessir_ir_core::Context;
use tessir_ir_core::pass::Log;
use xtask::filetest::{parse, print, render};
use xtask::fuzz::relaxes_floats;
use xtask::programs::{Family, are_default_seeds, seeds};

const BUFFERIZE: &str = "one-shot-bufferize{bufferize-function-boundaries}";
const DEALLOCATE: &str = "buffer-deallocation-pipeline";

/// Each takes a program to the next level.
const DESCENT: [&str; 4] =
    [BUFFERIZE, "convert-linalg-to-affine-loops", DEALLOCATE, "lower-affine,outline-alloca-scopes,convert-scf-to-cf"];

/// Tried beside every pass with its default options.
const VARIANTS: &[&str] = &[
    BUFFERIZE,
    "one-shot-bufferize{bufferize-function-boundaries copy-before-write}",
    "one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map}",
    "one-shot-bufferize{bufferize-function-boundaries analysis-heuristic=top-down}",
    "buffer-deallocation-pipeline{private-function-dynamic-ownership}",
    "affine-loop-fusion{maximal}",
    "affine-loop-fusion{mode=producer}",
    "affine-loop-fusion{mode=sibling}",
];

/// A program, with what it does when it runs.
#[derive(Clone)]
struct Program {
    text: String,
    printed: String,
    leaks: bool,
    /// How to make it again.
    history: String,
}

impl Program {
    fn generated(cx: &Context, family: Family, seed: u64) -> Self {
        let (ir, module) = parse(cx, &family.program(seed));
        Self::run(cx, print(&ir, module), format!("{family:?} program {seed}"))
    }

    fn run(cx: &Context, text: String, history: String) -> Self {
        let (ir, module) = parse(cx, &text);
        let run = Interpreter::new(&ir, module).run("main", &[]);
        let run = run.unwrap_or_else(|stop| panic!("{history}: {}in\n{text}", render(cx, stop.diagnostic())));
        Self { printed: run.printed, leaks: !run.leaks.is_empty(), text, history }
    }

    /// The program after `passes`, which must not have changed what it does; or why they refuse it.
    fn after(&self, cx: &Context, passes: &str) -> Result<Self, String> {
        let history = format!("{}, {passes}", self.history);
        let (mut ir, module) = parse(cx, &self.text);
        let outcome = crate::transform(&mut ir, module, passes, &mut Log::default());
        outcome.map_err(|error| format!("{history}: {}", render(cx, &error)))?;
        if let Err(error) = ir.verify(module) {
            panic!("{history}: {}from\n{}", render(cx, &error), self.text);
        }
        let text = print(&ir, module);
        if text == self.text {
            return Ok(self.clone());
        }
        let after = Self::run(cx, text, history);
        assert!(
            after.printed == self.printed,
            "{}: the output changes from\n{}to\n{}",
            after.history,
            self.text,
            after.text
        );
        // These make buffers, and so come before deallocation.
        let allocates =
            ["bufferize", "out-params", "generate-kernels", "in-parts"].iter().any(|it| passes.contains(it));
        let may_leak = allocates || (self.leaks && !passes.starts_with(DEALLOCATE));
        let awaits_deallocation = after.text.contains("tensor<");
        assert!(
            may_leak || awaits_deallocation || !after.leaks,
            "{}: a buffer leaks in\n{}",
            after.history,
            after.text
        );
        Ok(after)
    }

    /// The program at each of its levels.
    fn levels(self, cx: &Context) -> Vec<Self> {
        let mut levels = vec![self];
        for passes in DESCENT {
            levels.push(levels[levels.len() - 1].after(cx, passes).unwrap_or_else(|refusal| panic!("{refusal}")));
        }
        levels.dedup_by(|lower, higher| lower.text == higher.text);
        levels
    }
}

fn every_pass() -> Vec<&'static str> {
    let flags = tessir_transforms::passes().into_iter().map(|pass| pass.flag());
    flags.filter(|flag| !relaxes_floats(flag)).chain(VARIANTS.iter().copied()).collect()
}

/// Each program gets one pass in this many, and the next program of its family the next ones.
const TURNS: usize = 16;

#[test]
fn each_pass_alone_keeps_what_programs_compute_at_each_level() {
    let cx = crate::context();
    let mut always_refused: BTreeSet<_> = every_pass().into_iter().collect();
    for seed in seeds((TURNS * Family::ALL.len()) as u64) {
        let levels = Program::generated(&cx, Family::for_seed(seed), seed).levels(&cx);
        let turn = seed as usize / Family::ALL.len() % TURNS;
        for pass in every_pass().into_iter().skip(turn).step_by(TURNS) {
            let accepted = levels.iter().filter(|program| program.after(&cx, pass).is_ok()).count();
            if accepted > 0 {
                always_refused.remove(pass);
            }
        }
    }
    assert!(always_refused.is_empty() || !are_default_seeds(), "no program is accepted by {always_refused:?}");
}

#[test]
fn the_pipeline_compiles_every_program_and_frees_all_buffers() {
    let cx = crate::context();
    for seed in seeds(60) {
        let compiled = Program::generated(&cx, Family::for_seed(seed), seed).after(&cx, "tensor-to-cfg-pipeline");
        let compiled = compiled.unwrap_or_else(|refusal| panic!("{refusal}"));
        let (ir, module) = parse(&cx, &compiled.text);
        let is_structured =
            |name: &&str| ["scf.", "affine.", "linalg.", "tensor."].iter().any(|it| name.starts_with(it));
        let left = module.walk(&ir).map(|op| op.name(&ir)).find(is_structured);
        assert_eq!(left, None, "{}", compiled.history);
    }
}
