//! Runs programs before and after fusion, in every mode.

use std::sync::LazyLock;

use fastrand::Rng;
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

/// A loop between three buffers, whose bounds are constants or multiples of the size `%n`.
fn loop_of_mixed_bounds(rng: &mut Rng) -> String {
    let mut pick = |choices: &[&'static str]| choices[rng.usize(..choices.len())];
    let lower = pick(&["0", "0", "0", "2", "s0", "s0 floordiv 2"]);
    let upper = pick(&["3", "9", "s0", "s0 - 1", "s0 + 2", "s0 * 2", "s0 * 3 + 1", "s0 floordiv 2"]);
    let step = pick(&["1", "1", "1", "2"]);
    let [read, written] = [(); 2].map(|()| {
        let buffer = pick(&["%a", "%b", "%c"]);
        format!("{buffer}[{}] : memref<48xi32>", pick(&["%i", "%i", "%i + 1", "%i + 3", "40 - %i"]))
    });
    format!(
        "affine.for %i = affine_map<()[s0] -> ({lower})>()[%n] to affine_map<()[s0] -> ({upper})>()[%n] step {step} {{
           %x = affine.load {read}
           %y = affine.load {written}
           %z = arith.muli %y, %three : i32
           %sum = arith.addi %x, %z : i32
           affine.store %sum, {written}
         }}\n"
    )
}

/// Runs four such loops for the sizes 0, 1, 4 and 11, and prints the buffers.
fn program_of_mixed_bounds(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let loops: String = (0..4).map(|_| loop_of_mixed_bounds(&mut rng)).collect();
    let for_buffers = |line: &str| ["%a", "%b", "%c"].map(|buffer| line.replace("BUFFER", buffer)).join("\n");
    let allocations = for_buffers("BUFFER = memref.alloca() : memref<48xi32>");
    let fills = for_buffers("affine.store %x, BUFFER[%i] : memref<48xi32>");
    let prints = for_buffers(
        "BUFFER_all = vector.load BUFFER[%c0] : memref<48xi32>, vector<48xi32>
                              vector.print BUFFER_all : vector<48xi32>",
    );
    let calls = [0, 1, 4, 11].map(|size| {
        format!(
            "%n{size} = arith.constant {size} : index
             %m{size} = memref.alloca(%n{size}) : memref<?xi32>
             call @kernel(%m{size}) : (memref<?xi32>) -> ()\n"
        )
    });
    format!(
        "func.func @kernel(%sized: memref<?xi32>) {{
           %c0 = arith.constant 0 : index
           %three = arith.constant 3 : i32
           %n = memref.dim %sized, %c0 : memref<?xi32>
           {allocations}
           affine.for %i = 0 to 48 {{
             %x = arith.index_cast %i : index to i32
             {fills}
           }}
           {loops}
           {prints}
           return
         }}
         func.func @main() {{
           {}
           return
         }}",
        calls.concat()
    )
}

#[test]
fn loops_of_constant_and_symbolic_bounds_compute_the_same() {
    let remarks = check_modes(12, program_of_mixed_bounds);
    assert!(remarks.contains("under a guard") || !are_default_seeds());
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
