//! Puts random programs through random passes, and holds each result to what the interpreter printed before.
//!
//! It drives the commands as a user does. A crash or a hang then ends only a child process, any build can be tested,
//! and this crate, which every crate's tests use, needs none of the compiler.

mod passes;
mod shrink;
mod trial;

use std::io;

use fastrand::Rng;
pub use passes::Pass;
use trial::Program;
pub use trial::{Failure, PIPELINE, Symptom, Tools, Trial, relaxes_floats};

use crate::process::{Ending, pipe};
use crate::programs::Family;

/// Each takes a program to the next level, where other passes have something to work on.
pub const DESCENT: [&str; 6] = [
    "--one-shot-bufferize=bufferize-function-boundaries",
    "--convert-linalg-to-affine-loops",
    "--buffer-deallocation-pipeline",
    "--lower-affine",
    "--outline-alloca-scopes",
    "--convert-scf-to-cf",
];

/// The most passes that change the program at each level.
const CHANGES_PER_LEVEL: usize = 3;

/// Most passes find nothing to do at a given level, so this many are drawn for each change that is wanted.
const DRAWS_PER_CHANGE: usize = 6;

/// Shrinking often makes a loop endless, so a candidate is given up after this many steps.
const STEPS_WHILE_SHRINKING: u64 = 2_000_000;

/// Tests the commands on seeded cases.
#[derive(Debug)]
pub struct Fuzzer {
    tools: Tools,
    /// What routes are drawn from.
    passes: Vec<Pass>,
    pipeline: Pass,
    backends: Vec<String>,
}

/// What came of one seed.
#[derive(Debug, Default)]
pub struct Outcome {
    /// The trials that failed.
    pub findings: Vec<Finding>,
    /// The name of each pass that changed the program and kept its output, and of each back end that ran it.
    pub exercised: Vec<String>,
}

/// A program on which a trial fails.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The program just before the trial.
    pub program: String,
    /// What was done to it.
    pub trial: Trial,
    /// What went wrong.
    pub failure: Failure,
}

impl Finding {
    /// Findings with the same key probably have the same cause.
    pub fn key(&self) -> (String, Symptom, String) {
        let (symptom, message) = self.failure.signature();
        (self.trial.name().into(), symptom, message)
    }

    /// The program, under comments that say what goes wrong.
    pub fn to_file(&self) -> String {
        let Failure { symptom, detail } = &self.failure;
        format!("// {}\n// {symptom:?}: {detail}\n{}", self.trial, self.program)
    }
}

impl Fuzzer {
    /// A fuzzer for all passes of `tools`, which also runs programs with these back ends of `tessir-run`.
    pub fn new(tools: Tools, backends: Vec<String>) -> io::Result<Self> {
        let passes = Pass::all(&tools.opt)?;
        let pipeline = passes.iter().find(|pass| PIPELINE.strip_prefix("--") == Some(&pass.flag)).cloned();
        let pipeline = pipeline.ok_or_else(|| io::Error::other(format!("there is no {PIPELINE}")))?;
        Ok(Self { tools, passes, pipeline, backends })
    }

    /// The passes that are drawn.
    pub fn passes(&self) -> &[Pass] {
        &self.passes
    }

    /// Draws only these passes, beside those of [`DESCENT`] and the pipeline.
    pub fn focus_on(&mut self, flags: &[String]) -> io::Result<()> {
        if let Some(unknown) = flags.iter().find(|&flag| self.passes.iter().all(|pass| pass.flag != *flag)) {
            return Err(io::Error::other(format!("there is no pass `{unknown}`")));
        }
        self.passes.retain(|pass| flags.contains(&pass.flag));
        Ok(())
    }

    /// Takes the program of `seed` along two routes: straight through the pipeline, and through random passes.
    pub fn test(&self, family: Family, seed: u64) -> io::Result<Outcome> {
        let generated = || {
            let text = pipe(&self.tools.opt, &[], &family.program(seed))?.into_output()?;
            self.tools.interpret(text)?.map_err(|failure| io::Error::other(failure.detail))
        };
        let program = generated().map_err(|error| io::Error::other(format!("{family:?} program {seed}: {error}")))?;
        let rng = &mut Rng::with_seed(!seed);
        let mut outcome = Outcome::default();

        let mut route = Route { fuzzer: self, program: program.clone(), outcome: &mut outcome };
        let pipeline = self.accepted_flag(&self.pipeline, rng)?;
        if rng.bool() {
            route.require(Trial::Pass(pipeline))?;
            route.run_natively(rng)?;
        } else {
            route.run_natively(rng)?;
            route.require(Trial::Pass(pipeline))?;
        }

        Route { fuzzer: self, program, outcome: &mut outcome }.wander(rng)?;
        Ok(outcome)
    }

    /// The flag of `pass` with random options, or with none if it does not accept those.
    fn accepted_flag(&self, pass: &Pass, rng: &mut Rng) -> io::Result<String> {
        let flag = pass.with_random_options(rng);
        let is_accepted = pipe(&self.tools.opt, &[&flag], "")?.ending != Ending::Refusal;
        Ok(if is_accepted { flag } else { format!("--{}", pass.flag) })
    }

    /// The same failure on as small a program as can be found.
    pub fn shrink(&self, finding: Finding) -> io::Result<Finding> {
        let failure_of = |text: &str| -> io::Result<Option<Failure>> {
            let Ok(program) = self.tools.interpret_within(STEPS_WHILE_SHRINKING, text.into())? else { return Ok(None) };
            let failure = self.tools.judge(&program, &finding.trial)?.err();
            Ok(failure.filter(|failure| failure.signature() == finding.failure.signature()))
        };
        if finding.failure.symptom == Symptom::Hang || failure_of(&finding.program)?.is_none() {
            return Ok(finding);
        }
        let generic = pipe(&self.tools.opt, &["--mlir-print-op-generic"], &finding.program)?.into_output()?;
        let small = shrink::shrink(generic, |text| Ok(failure_of(text)?.is_some()))?;
        let program = pipe(&self.tools.opt, &[], &small)?.into_output()?;
        // A failure that depends on timing may not come back.
        Ok(match failure_of(&program)? {
            Some(failure) => Finding { program, failure, ..finding },
            None => finding,
        })
    }
}

/// A program on its way through passes. A trial that fails leaves it as it was.
struct Route<'a> {
    fuzzer: &'a Fuzzer,
    program: Program,
    outcome: &'a mut Outcome,
}

impl Route<'_> {
    /// Tries random passes at each level down to a random one, and then compiles what has come of the program.
    fn wander(&mut self, rng: &mut Rng) -> io::Result<()> {
        let depth = rng.usize(..=DESCENT.len() + 2);
        for level in 0..=depth.min(DESCENT.len()) {
            if level > 0 && rng.u8(..6) != 0 {
                self.attempt(Trial::Pass(DESCENT[level - 1].into()))?;
            }
            for _ in 0..rng.usize(..=CHANGES_PER_LEVEL) {
                self.change(rng)?;
            }
        }
        if rng.bool() {
            self.attempt(Trial::Pass(self.fuzzer.pipeline.with_random_options(rng)))?;
        }
        self.run_natively(rng)
    }

    /// Draws passes until one changes the program.
    fn change(&mut self, rng: &mut Rng) -> io::Result<()> {
        let passes = &self.fuzzer.passes;
        let changes_before = self.outcome.exercised.len();
        for _ in 0..DRAWS_PER_CHANGE.min(passes.len()) {
            let pass = &passes[rng.usize(..passes.len())];
            self.attempt(Trial::Pass(pass.with_random_options(rng)))?;
            if self.outcome.exercised.len() > changes_before {
                break;
            }
        }
        Ok(())
    }

    fn run_natively(&mut self, rng: &mut Rng) -> io::Result<()> {
        let Some(backend) = rng.choice(&self.fuzzer.backends) else { return Ok(()) };
        self.attempt(Trial::Backend { name: backend.clone(), threads: rng.u8(1..=3) })
    }

    /// A trial that must succeed.
    fn require(&mut self, trial: Trial) -> io::Result<()> {
        if let Err(failure) = self.advance(&trial)? {
            self.report(trial, failure);
        }
        Ok(())
    }

    /// A trial that may be refused.
    fn attempt(&mut self, trial: Trial) -> io::Result<()> {
        if let Err(failure) = self.advance(&trial)?
            && failure.symptom != Symptom::Refusal
        {
            self.report(trial, failure);
        }
        Ok(())
    }

    fn advance(&mut self, trial: &Trial) -> io::Result<Result<(), Failure>> {
        Ok(self.fuzzer.tools.judge(&self.program, trial)?.map(|after| {
            if matches!(trial, Trial::Backend { .. }) || after.text != self.program.text {
                self.outcome.exercised.push(trial.name().into());
            }
            self.program = after;
        }))
    }

    fn report(&mut self, trial: Trial, failure: Failure) {
        self.outcome.findings.push(Finding { program: self.program.text.clone(), trial, failure });
    }
}
