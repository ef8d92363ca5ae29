//! What the interpreter makes of a program.

use std::fmt::Write;

use tessir_analysis::interpret::{Interpreter, Limits};
use tessir_ir_core::{Ir, Op, Result};
use xtask::filetest;

/// What `@main` prints, returns and leaks, and its use of the heap.
pub fn transcript(ir: &Ir, module: Op) -> Result<String> {
    let mut limits = Limits::default();
    limits.steps = 100_000;
    let interpreter = Interpreter::new(ir, module).with_limits(limits);
    let run = interpreter.run("main", &[])?;
    let mut text = run.printed;
    for (value, &ty) in run.results.iter().zip(interpreter.signature("main")?.1) {
        writeln!(text, "returns {}", value.display(ir, ty)).unwrap();
    }
    if run.statistics.allocations > 0 {
        writeln!(text, "{:?}", run.statistics).unwrap();
    }
    text.extend(run.leaks.iter().map(|leak| filetest::render(ir, leak)));
    Ok(text)
}
