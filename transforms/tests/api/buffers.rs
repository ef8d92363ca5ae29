//! Runs random programs before and after the passes on buffers. The interpreter stops at any use of a freed buffer.

use tessir_analysis::interpret::{Interpreter, Run};
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Ir, ParseOptions};
use xtask::filetest::print;
use xtask::programs::{Family, seeds};

const DEALLOCATE: &str = "buffer-deallocation-pipeline";

/// The run of `text` after `passes`, which must leave it valid.
pub fn run_after(text: &str, passes: &str, seed: u64) -> Run {
    let mut ir = Ir::new(&crate::context());
    let module =
        ir.parse(text, &ParseOptions::default()).unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}"));
    let done = crate::transform(&mut ir, module, passes, &mut Log::default()).and_then(|()| ir.verify(module));
    done.unwrap_or_else(|error| panic!("seed {seed}, {passes}: {error}\n{text}"));
    let run = Interpreter::new(&ir, module).run("main", &[]);
    run.unwrap_or_else(|stop| panic!("seed {seed}, {passes}: {stop}\n{}", print(&ir, module)))
}

fn check_frees_all(passes: &str) {
    for seed in seeds(12) {
        let text = Family::Buffers.program(seed);
        let before = run_after(&text, "", seed);
        let after = run_after(&text, passes, seed);
        assert_eq!(after.printed, before.printed, "seed {seed}\n{text}");
        assert!(after.leaks.is_empty(), "seed {seed} leaks\n{text}");
    }
}

#[test]
fn deallocation_frees_each_buffer_once() {
    check_frees_all(DEALLOCATE);
}

#[test]
fn deallocation_with_flagged_results_frees_each_buffer_once() {
    check_frees_all(&format!("{DEALLOCATE}{{private-function-dynamic-ownership}}"));
}

#[test]
fn deallocation_takes_its_own_output() {
    check_frees_all(&format!("{DEALLOCATE},canonicalize,{DEALLOCATE}"));
}

#[test]
fn deallocation_in_three_steps_frees_each_buffer_once() {
    let first = "ownership-based-buffer-deallocation";
    check_frees_all(first);
    check_frees_all(&format!(
        "{first},canonicalize,buffer-deallocation-simplification,bufferization-lower-deallocations"
    ));
}

#[test]
fn deallocation_follows_lowered_control_flow() {
    check_frees_all(&format!("convert-scf-to-cf,{DEALLOCATE}"));
}

#[test]
fn moved_allocations_keep_their_contents() {
    check_frees_all(&format!(
        "buffer-results-to-out-params{{hoist-static-allocs modify-public-functions}},buffer-loop-hoisting,{DEALLOCATE}"
    ));
    check_frees_all(&format!("buffer-hoisting,alternate-loop-buffers,{DEALLOCATE}"));
    check_frees_all(&format!("{DEALLOCATE},buffer-loop-hoisting,promote-buffers-to-stack"));
}

#[test]
fn reuse_keeps_results_and_never_raises_the_peak() {
    for seed in seeds(24) {
        let text = Family::Buffers.program(seed);
        let plain = run_after(&text, DEALLOCATE, seed);
        let reused = run_after(&text, &format!("reuse-buffers,{DEALLOCATE}"), seed);
        assert_eq!(reused.printed, plain.printed, "seed {seed}\n{text}");
        assert!(reused.leaks.is_empty(), "seed {seed} leaks\n{text}");
        assert!(reused.statistics.peak_heap <= plain.statistics.peak_heap, "seed {seed} has a higher peak\n{text}");
    }
}
