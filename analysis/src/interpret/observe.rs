//! Records what a function does on seeded inputs, and tells whether a changed module still does it.

use tessir_ir_core::Type;

use super::inputs::Inputs;
use super::{Cause, Difference, Interpreter, Outcome, Run, Statistics, Tolerance};
use crate::array::Array;

/// What one function did on one input.
#[derive(Clone, Debug)]
pub struct Behavior {
    function: String,
    arguments: Vec<Array>,
    run: Run,
}

impl Behavior {
    /// Runs `@function` on the input that `seed` gives.
    pub fn record(interpreter: &Interpreter, function: &str, seed: u64) -> Outcome<Self> {
        let cx = interpreter.ir.context();
        let mut inputs = Inputs::new(cx, seed);
        let argument = |&ty: &Type| {
            let refusal = || interpreter.refusal(format!("no input of type '{}' can be made", ty.to_text(cx)));
            inputs.of_type(ty).ok_or_else(refusal)
        };
        let (types, _) = interpreter.signature(function)?;
        Self::record_on(interpreter, function, types.iter().map(argument).collect::<Outcome<_>>()?)
    }

    /// Runs `@function` on these arguments.
    pub fn record_on(interpreter: &Interpreter, function: &str, arguments: Vec<Array>) -> Outcome<Self> {
        let run = run_on(interpreter, function, &arguments)?;
        if run.has_read_clock {
            return Err(interpreter.refusal("it reads the clock, so no two runs are alike".into()));
        }
        Ok(Self { function: function.into(), arguments, run })
    }

    /// The function's name.
    pub fn function(&self) -> &str {
        &self.function
    }

    /// The input.
    pub fn arguments(&self) -> &[Array] {
        &self.arguments
    }

    /// What the run cost.
    pub fn statistics(&self) -> Statistics {
        self.run.statistics
    }

    /// Runs the function again, in a changed module. An error means that the two cannot be compared.
    ///
    /// Tensors may have become memrefs, and an undefined element may have become anything. Numbers must keep every bit,
    /// except that all NaNs are alike.
    pub fn compare(&self, interpreter: &Interpreter) -> Outcome<Option<Difference>> {
        self.compare_within(interpreter, Tolerance::Exact)
    }

    /// As [`compare`](Self::compare), with floats held to `tolerance`.
    pub fn compare_within(&self, interpreter: &Interpreter, tolerance: Tolerance) -> Outcome<Option<Difference>> {
        let (inputs, results) = interpreter.signature(&self.function)?;
        if inputs.len() != self.arguments.len() || results.len() != self.run.results.len() {
            return Err(interpreter.refusal("the number of its arguments or results has changed".into()));
        }
        match run_on(interpreter, &self.function, &self.arguments) {
            Ok(after) => Ok(tolerance.difference(&self.run, &after)),
            Err(stop) if stop.cause() == Cause::Fault => Ok(Some(Difference::Fault(stop))),
            Err(stop) => Err(stop),
        }
    }
}

fn run_on(interpreter: &Interpreter, function: &str, arguments: &[Array]) -> Outcome<Run> {
    interpreter.run(function, &arguments.iter().map(Array::view).collect::<Vec<_>>())
}
