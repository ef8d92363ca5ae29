//! Runs programs before and after fusion, in every mode.

use std::sync::LazyLock;

use tessir_analysis::fusion::{DependenceGraph, Strategy};
use tessir_analysis::interpret::{Interpreter, Run};
use tessir_analysis::storage::{Callers, StorageMap};
use tessir_ir_core::Context;
use tessir_ir_core::pass::{Log, Record, Topic};
use tessir_transforms::fusion::fuse_loops;
use xtask::filetest::{parse, print};
use xtask::programs::{Family, are_default_seeds, seeds};

static CONTEXT: LazyLock<Context> = LazyLock::new(crate::context);

const MODES: [&str; 6] =
    ["", "maximal", "mode=producer", "mode=sibling maximal", "compute-tolerance=3", "keep-vectorizable"];

/// The run of `text` after `passes`, and what those remarked.
fn run_after(text: &str, passes: &str, seed: u64) -> (Run, String) {
    let (mut ir, module) = parse(&CONTEXT, text);
    let mut log = Log::new([Topic::Remarks]);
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
    let remarks = check_modes(5, |seed| Family::Affine.program(seed));
    assert!(remarks.contains("fused at depth 2") || !are_default_seeds());
}

#[test]
fn chains_of_reshaped_buffers_compute_the_same() {
    let remarks = check_modes(40, |seed| Family::Nests.program(seed));
    for feature in ["depth 3", "under a guard", "recomputing", "shrank the buffer", "replaced the buffer"] {
        assert!(remarks.contains(feature) || !are_default_seeds(), "no program led to '{feature}'");
    }
}

/// Fuses whatever is legal, at a depth that the seed picks, with no pass and no cost model in between.
#[test]
fn every_fusion_that_the_queries_allow_computes_the_same() {
    let mut fusions = 0;
    for seed in seeds(40) {
        let text = Family::Nests.program(seed);
        let (mut ir, module) = parse(&CONTEXT, &text);
        let kernel = module.walk(&ir).find(|op| op.symbol_name(&ir) == Some("kernel")).unwrap();
        let storage = StorageMap::new(&ir, kernel, &Callers::survey(&ir, module));
        let mut graph = DependenceGraph::new(&ir, &storage, kernel.regions(&ir)[0].entry(&ir).unwrap());
        for pair in graph.candidate_pairs().collect::<Vec<_>>() {
            let Ok(deepest) = graph.deepest_legal_depth(&ir, pair) else { continue };
            assert!(graph.can_fuse(&ir, pair, Strategy::Generic, deepest + 1).is_err(), "seed {seed}");
            let Ok(fusion) = graph.can_fuse(&ir, pair, Strategy::Generic, 1 + seed as usize % deepest) else {
                continue;
            };
            let fused = fuse_loops(&mut ir, &mut graph, fusion);
            assert_eq!((graph.op(pair.0), graph.op(pair.1)), (fused, fused));
            fusions += 1;
        }
        let before = run_after(&text, "", seed).0;
        let after = run_after(&print(&ir, module), "", seed).0;
        assert!(before.printed == after.printed, "seed {seed} prints other values\n{text}");
    }
    assert!(fusions > 0 || !are_default_seeds());
}
