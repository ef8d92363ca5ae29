//! Runs random programs before and after fusion, in every mode.

use tessir_analysis::interpret::{Interpreter, Run};
use tessir_ir_core::pass::{Log, Record, Topic};
use xtask::filetest::{parse, print};
use xtask::programs::{Family, seeds};

const MODES: [&str; 6] =
    ["", "maximal", "mode=producer", "mode=sibling maximal", "compute-tolerance=3", "keep-vectorizable"];

/// The run of `text` after `passes`, and what those remarked.
fn run_after(text: &str, passes: &str, seed: u64) -> (Run, String) {
    let ((mut ir, module), mut log) = (parse(&crate::context(), text), Log::new([Topic::Remarks]));
    let done = crate::transform(&mut ir, module, passes, &mut log).and_then(|()| ir.verify(module));
    done.unwrap_or_else(|error| panic!("seed {seed}, {passes}: {error}\n{text}"));
    let run = Interpreter::new(&ir, module).run("main", &[]);
    let remarks = log.entries().iter().filter_map(|entry| match entry.record() {
        Record::Passed(remark) => Some(remark.message()),
        _ => None,
    });
    (run.unwrap_or_else(|stop| panic!("seed {seed}, {passes}: {stop}\n{}", print(&ir, module))), remarks.collect())
}

/// Returns all remarks.
fn check_modes(count: u64, program: impl Fn(u64) -> String) -> String {
    let mut all = String::new();
    for seed in seeds(count) {
        let text = program(seed);
        let (before, _) = run_after(&text, "", seed);
        for mode in MODES {
            let (after, remarks) = run_after(&text, &format!("affine-loop-fusion{{{mode}}}"), seed);
            assert!(after.printed == before.printed, "seed {seed} prints other values with '{mode}'\n{text}");
            assert!(after.leaks.len() <= before.leaks.len(), "seed {seed} leaks with '{mode}'\n{text}");
            all += &remarks;
        }
    }
    all
}

#[test]
fn nests_on_grids_compute_the_same() {
    assert!(check_modes(8, |seed| Family::Affine.program(seed)).contains("fused at depth 2"));
}

#[test]
fn chains_of_reshaped_buffers_compute_the_same() {
    let remarks = check_modes(40, crate::fusion_programs::program);
    for feature in ["depth 3", "under a guard", "recomputing", "shrank the buffer", "replaced the buffer"] {
        assert!(remarks.contains(feature), "no program led to '{feature}'");
    }
}
