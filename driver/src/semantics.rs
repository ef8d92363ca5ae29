//! `--verify-semantics`: runs each public function before the pipeline and after each pass.

use tessir_analysis::interpret::{Behavior, Cause, Difference, Interpreter, Limits, Stop, Tolerance};
use tessir_analysis::is_exported;
use tessir_dialects::interfaces::is_function;
use tessir_ir_core::pass::{Log, Observer, PassDef, Pipeline};
use tessir_ir_core::{Diagnostic, Ir, Location, Op, Result, Severity, Trait};

use crate::flags::LIMIT_ADVICE;

/// How many inputs a function that has arguments is run on.
const INPUTS: u64 = 3;

/// The default for the steps that a function may take on all its inputs together: a few seconds' worth.
pub(crate) const DEFAULT_STEPS: &str = "100000000";

/// Lowering turns one step into many, so after a pass a run may take this many times its first steps.
const STEP_GROWTH: u64 = 32;

/// An argument that is longer than this, in bytes, is cut short in a message.
const LONGEST_ARGUMENT: usize = 2_000;

pub(crate) struct VerifySemantics {
    limits: Limits,
    tolerance: Tolerance,
    /// `None` until the first pass is about to run.
    records: Option<Vec<Record>>,
}

/// What a function of the input did.
struct Record {
    location: Location,
    behaviors: Vec<Behavior>,
}

impl VerifySemantics {
    pub(crate) fn new(limits: Limits) -> Self {
        Self { limits, tolerance: Tolerance::Exact, records: None }
    }

    /// Allows floats to be rounded differently, if the user has allowed that to one of the passes.
    pub(crate) fn for_pipeline(self, pipeline: &Pipeline) -> Self {
        let is_relaxed =
            pipeline.passes().any(|pass| ["relax-float-math", "math-uplift-to-fma"].contains(&pass.flag()));
        if is_relaxed || pipeline.to_string().contains("fast-math=true") {
            return Self { tolerance: Tolerance::Reordered, ..self };
        }
        self
    }

    fn runner<'a>(&self, ir: &'a Ir, root: Op, log: &'a mut Log) -> Runner<'a> {
        Runner { interpreter: Interpreter::new(ir, root), limits: self.limits, tolerance: self.tolerance, log }
    }

    /// A check that compares nothing must not pass.
    fn require_something_to_compare(&self, ir: &Ir, root: Op, reason: &str) -> Result {
        if self.records.iter().flatten().all(|record| record.behaviors.is_empty()) {
            return Err(Diagnostic::error(
                root.location(ir),
                format!("--verify-semantics can check nothing: {reason}"),
            ));
        }
        Ok(())
    }
}

impl Observer for VerifySemantics {
    fn before(&mut self, _: &PassDef, ir: &Ir, root: Op, log: &mut Log) -> Result {
        if self.records.is_some() {
            return Ok(());
        }
        let mut runner = self.runner(ir, root, log);
        let symbols = root.walk_where(ir, |op| op.has(ir, Trait::SymbolTable));
        let functions = symbols.filter(|&op| is_function(ir, op));
        let public: Vec<_> =
            functions.filter(|&function| has_body(ir, function) && is_exported(ir, function)).collect();
        self.records = Some(public.iter().filter_map(|&function| runner.record(ir, root, function)).collect());
        let reason = if public.is_empty() { "there is no public function" } else { "no public function can be run" };
        self.require_something_to_compare(ir, root, reason)
    }

    fn after(&mut self, pass: &PassDef, ir: &Ir, root: Op, log: &mut Log) -> Result {
        let mut runner = self.runner(ir, root, log);
        for record in self.records.iter_mut().flatten() {
            runner.compare(ir, pass, record)?;
        }
        self.require_something_to_compare(ir, root, &format!("no function can be compared after '{}'", pass.flag()))
    }
}

/// Runs the functions of the module as it is at one moment, and warns of those that it cannot run.
struct Runner<'a> {
    interpreter: Interpreter<'a>,
    limits: Limits,
    tolerance: Tolerance,
    log: &'a mut Log,
}

impl Runner<'_> {
    /// Keeps the inputs on which `function` runs to its end.
    fn record(&mut self, ir: &Ir, root: Op, function: Op) -> Option<Record> {
        let name = function.symbol_name(ir)?;
        let location = function.location(ir);
        if function.parent(ir) != Some(root) {
            let warning = format!("@{name} is not checked: it is in a nested module");
            self.log.emit(Diagnostic::new(Severity::Warning, location, warning));
            return None;
        }
        let has_arguments = self.interpreter.signature(name).is_ok_and(|(inputs, _)| !inputs.is_empty());
        let mut behaviors = Vec::<Behavior>::new();
        let mut stops = Vec::new();
        let input_count = if has_arguments { INPUTS } else { 1 };
        for seed in 0..input_count {
            let spent: u64 = behaviors.iter().map(|behavior| behavior.statistics().steps).sum();
            self.allow_steps(self.limits.steps.saturating_sub(spent));
            match Behavior::record(&self.interpreter, name, seed) {
                Ok(behavior) => behaviors.push(behavior),
                Err(stop) => stops.push(stop),
            }
            // Another input may avoid a fault, but is unlikely to help with anything else.
            if stops.last().is_some_and(|stop| stop.cause() != Cause::Fault) {
                break;
            }
        }
        if let Some(stop) = stops.first()
            && behaviors.is_empty()
        {
            self.warn(location, &format!("@{name} is not checked"), stop);
        }
        Some(Record { location, behaviors })
    }

    /// Fails if the function does something else after `pass`. One that can no longer be run is forgotten.
    fn compare(&mut self, ir: &Ir, pass: &PassDef, record: &mut Record) -> Result {
        for behavior in &record.behaviors {
            self.allow_steps(behavior.statistics().steps.saturating_mul(STEP_GROWTH).max(self.limits.steps));
            match behavior.compare_within(&self.interpreter, self.tolerance) {
                Ok(None) => {}
                Ok(Some(difference)) => return Err(changed(ir, pass, record.location, behavior, &difference)),
                Err(stop) => {
                    let warning = format!("@{} is not checked after '{}'", behavior.function(), pass.flag());
                    self.warn(record.location, &warning, &stop);
                    record.behaviors.clear();
                    break;
                }
            }
        }
        Ok(())
    }

    fn allow_steps(&mut self, steps: u64) {
        let mut limits = self.limits;
        limits.steps = steps;
        self.interpreter.set_limits(limits);
    }

    fn warn(&mut self, function: Location, warning: &str, stop: &Stop) {
        let reason = match stop.cause() {
            Cause::Limit => format!("it reached a limit; {LIMIT_ADVICE}"),
            _ => "it could not be run".into(),
        };
        let warning = Diagnostic::new(Severity::Warning, function, format!("{warning}: {reason}"));
        self.log.emit(warning.with_note(stop.diagnostic().location(), stop.diagnostic().message()));
    }
}

fn has_body(ir: &Ir, function: Op) -> bool {
    function.regions(ir).iter().any(|region| region.entry(ir).is_some())
}

fn changed(ir: &Ir, pass: &PassDef, function: Location, behavior: &Behavior, difference: &Difference) -> Diagnostic {
    let pass = pass.flag();
    let name = behavior.function();
    let mut error =
        Diagnostic::error(function, format!("the pass '{pass}' changed what @{name} computes: {difference}"));
    for (position, argument) in behavior.arguments().iter().enumerate() {
        let mut text = argument.to_attr(ir).map_or_else(|| argument.to_string(), |attr| attr.to_text(ir));
        if text.len() > LONGEST_ARGUMENT {
            text.replace_range(text.floor_char_boundary(LONGEST_ARGUMENT).., "...");
        }
        error = error.with_note(function, format!("with argument {position} = {text}"));
    }
    let Difference::Fault(stop) = difference else { return error };
    let fault = stop.diagnostic();
    let error = error.with_note(fault.location(), "it fails here");
    fault.notes().iter().fold(error, |error, note| error.with_note(note.location(), note.message()))
}

#[cfg(test)]
mod tests {
    use tessir_dialects::arith::SubI;
    use tessir_ir_core::Context;
    use tessir_ir_core::pass::Pass;
    use xtask::filetest;

    use super::*;

    tessir_ir_core::pass! {
        /// Takes subtraction to be commutative.
        pub struct Swap("swap", Function);
    }

    impl Pass for Swap {
        fn run(&self, ir: &mut Ir, root: Op, _: &mut Log) -> Result {
            for difference in root.walk(ir).filter_map(|op| SubI::cast(ir, op)).collect::<Vec<_>>() {
                ir.set_operands(difference, &[difference.rhs(ir), difference.lhs(ir)]);
            }
            Ok(())
        }
    }

    #[test]
    fn the_first_wrong_pass_is_named_with_the_function_the_input_and_both_values() {
        let text = "func.func @f(%x: i32) -> i32 {
            %c100 = arith.constant 100 : i32
            %0 = arith.subi %x, %c100 : i32
            return %0 : i32 }";
        let (mut ir, module) = filetest::parse(&Context::new(crate::registry()), text);
        let mut pipeline = Pipeline::new();
        // The second swap hides the first from a check that looked only at the end.
        pipeline.add_text("cse", &tessir_transforms::passes()).unwrap().add(Swap::default()).add(Swap::default());
        let observer: Box<dyn Observer> = Box::new(VerifySemantics::new(Limits::default()));
        let error = pipeline.run_observed(&mut ir, module, &mut Log::default(), &mut [observer]).unwrap_err();
        expect_test::expect![[r#"
            1:1: error: the pass 'swap' changed what @f computes: result 0 was -100, and is now 100
              1:1: note: with argument 0 = 0 : i32
        "#]]
        .assert_eq(&filetest::render(&ir, &error));
    }
}
