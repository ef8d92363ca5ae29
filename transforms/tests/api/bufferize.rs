//! Programs on tensors print the same once they are bufferized, whatever the options.

use std::path::Path;

use tessir_analysis::interpret::{Interpreter, Run};
use tessir_ir_core::pass::Log;
use xtask::filetest::{files_under, parse, print, render};
use xtask::programs::{Family, seeds};

/// Each is added to `bufferize-function-boundaries`.
const OPTIONS: [&str; 7] = [
    "",
    "analysis-heuristic=top-down",
    "analysis-heuristic=bottom-up-from-terminators",
    "analysis-heuristic=fuzzer analysis-fuzzer-seed=7",
    "function-boundary-type-conversion=identity-layout-map",
    "function-boundary-type-conversion=fully-dynamic-layout-map",
    "copy-before-write",
];

/// Each leaves some ops on tensors.
const PARTIAL: [&str; 3] = ["", "dialect-filter=tensor", "dialect-filter=scf,cf,linalg"];

fn run_after(name: &str, text: &str, passes: &str) -> Run {
    let cx = crate::context();
    let (mut ir, module) = parse(&cx, text);
    let done = crate::transform(&mut ir, module, passes, &mut Log::default()).and_then(|()| ir.verify(module));
    done.unwrap_or_else(|error| panic!("{name}, {passes}: {}", render(&cx, &error)));
    let run = Interpreter::new(&ir, module).run("main", &[]);
    run.unwrap_or_else(|stop| panic!("{name}, {passes}: {stop}\n{}", print(&ir, module)))
}

/// The programs of `tests/programs`, which hold what the random ones lack, and then random ones.
fn programs() -> impl Iterator<Item = (String, String)> {
    let files = files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs"));
    let written = files.into_iter().map(|file| (file.display().to_string(), std::fs::read_to_string(file).unwrap()));
    written.chain(seeds(6).map(|seed| (format!("seed {seed}"), Family::Tensor.program(seed))))
}

/// Asserts that no pipeline changes what a program prints, and that one which ends in deallocation frees everything.
fn check(pipelines: &[String]) {
    for (name, text) in programs() {
        let before = run_after(&name, &text, "");
        for passes in pipelines {
            let after = run_after(&name, &text, passes);
            assert_eq!(after.printed, before.printed, "{name}, {passes}");
            assert!(after.leaks.is_empty() || !passes.ends_with("deallocation-pipeline"), "{name}, {passes} leaks");
        }
    }
}

#[test]
fn every_option_keeps_results_and_leaks_nothing() {
    check(
        &OPTIONS
            .map(|it| format!("one-shot-bufferize{{bufferize-function-boundaries {it}}},buffer-deallocation-pipeline")),
    );
}

#[test]
fn partial_bufferization_keeps_results() {
    check(&PARTIAL.map(|options| format!("one-shot-bufferize{{{options}}}")));
}

#[test]
fn the_companion_passes_keep_results() {
    let rest = "one-shot-bufferize{bufferize-function-boundaries},drop-equivalent-buffer-results";
    check(
        &["eliminate-empty-tensors", "empty-tensor-to-alloc-tensor"]
            .map(|it| format!("{it},{rest},buffer-deallocation-pipeline")),
    );
}
