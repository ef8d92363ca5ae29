//! Each file goes through the passes of its `RUN` line. If that starts with `remarks`, the output has those too.
//! A line that is just `llvm-ir` asks for the file as LLVM IR.
//!
//! The public functions run before and after the passes, so that a wrong result cannot be blessed. `@main` must run to
//! its end. Any other function is compared on those seeded inputs on which it does.

use std::process::ExitCode;

use tessir_analysis::interpret::{Behavior, Interpreter, Limits, Tolerance};
use tessir_dialects::interfaces::Function;
use tessir_ir_core::pass::{Log, Pipeline, Record, Topic};
use tessir_ir_core::{Context, Ir, Op, Result, Visibility};
use xtask::filetest;

/// How many inputs a function that has arguments is run on.
const INPUTS: u64 = 2;

/// A function that takes more steps than this, other than `@main`, is not compared.
const QUICK_STEPS: u64 = 50_000;

fn main() -> ExitCode {
    filetest::main(env!("CARGO_MANIFEST_DIR"), &Context::new(tessir_transforms::registry()), output)
}

fn output(ir: &mut Ir, module: Op, run: &str) -> Result<String> {
    if run == "llvm-ir" {
        return tessir_transforms::llvm::to_llvm_ir(ir, module);
    }
    let with_remarks = run.strip_prefix("remarks ");
    let passes = with_remarks.unwrap_or(run);
    let mut log = Log::new(with_remarks.map(|_| Topic::Remarks));
    let behaviors = record(ir, module);
    let mut pipeline = Pipeline::new();
    pipeline.add_text(passes, &tessir_transforms::passes()).unwrap_or_else(|error| panic!("{passes}: {error}"));
    pipeline.run(ir, module, &mut log)?;
    assert_same_behavior(ir, module, passes, &behaviors.unwrap_or_else(|error| panic!("@main does not run: {error}")));
    let told = log.entries().iter().filter_map(|entry| match entry.record() {
        Record::Diagnostic(told) | Record::Passed(told) | Record::Missed(told) => Some(filetest::render(ir, told)),
        _ => None,
    });
    Ok(told.collect::<String>() + &filetest::print(ir, module))
}

/// What the public functions do, or why `@main` does not run.
fn record(ir: &Ir, module: Op) -> Result<Vec<Behavior>, String> {
    let mut quick = Limits::default();
    quick.steps = QUICK_STEPS;
    let interpreter = Interpreter::new(ir, module).with_limits(quick);
    let is_public = |op: &Op| op.interface::<dyn Function>(ir).is_some() && op.visibility(ir) == Visibility::Public;
    let mut behaviors = Vec::new();
    for name in module.regions(ir)[0].ops(ir).filter(is_public).filter_map(|function| function.symbol_name(ir)) {
        if name == "main" {
            let behavior = Behavior::record(&Interpreter::new(ir, module), name, 0);
            behaviors.push(behavior.map_err(|stop| filetest::render(ir, stop.diagnostic()))?);
        } else {
            behaviors.extend((0..INPUTS).filter_map(|seed| Behavior::record(&interpreter, name, seed).ok()));
        }
    }
    Ok(behaviors)
}

fn assert_same_behavior(ir: &Ir, module: Op, passes: &str, behaviors: &[Behavior]) {
    // The interpreter relies on valid IR.
    filetest::assert_valid(ir, module);
    let interpreter = Interpreter::new(ir, module);
    let tolerance = if xtask::fuzz::relaxes_floats(passes) { Tolerance::Reordered } else { Tolerance::Exact };
    for behavior in behaviors {
        let name = behavior.function();
        match behavior.compare_within(&interpreter, tolerance) {
            Ok(None) => {}
            Ok(Some(difference)) => {
                panic!("@{name}{:?}: {difference}, in\n{}", behavior.arguments(), filetest::print(ir, module))
            }
            // Some passes change the signatures of other functions.
            Err(stop) => assert!(name != "main", "@main no longer runs: {}", filetest::render(ir, stop.diagnostic())),
        }
    }
}
