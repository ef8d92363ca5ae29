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
pub const DESCENT: [&str; 5] = [
    "--one-shot-bufferize=bufferize-function-boundaries",
    "--convert-linalg-to-affine-loops",
    "--buffer-deallocation-pipeline",
    "--lower-affine",
    "--convert-scf-to-cf",
];

/// The most passes that are drawn at each level.
const PASSES_PER_LEVEL: usize = 4;

/// Tests the commands on seeded cases.
#[derive(Debug)]
pub struct Fuzzer {
    tools: Tools,
    /// What routes are drawn from.
    passes: Vec<Pass>,
    pipeline: Pass,
    backends: Vec<String>,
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
        let (Trial::Pass(name) | Trial::Backend(name)) = &self.trial;
        let (symptom, message) = self.failure.signature();
        (name.split('=').next().unwrap_or(name).into(), symptom, message)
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

    /// Draws only these passes, beside those of [`DESCENT`] and the pipeline.
    pub fn focus_on(&mut self, flags: &[String]) -> io::Result<()> {
        if let Some(unknown) = flags.iter().find(|&flag| self.passes.iter().all(|pass| pass.flag != *flag)) {
            return Err(io::Error::other(format!("there is no pass `{unknown}`")));
        }
        self.passes.retain(|pass| flags.contains(&pass.flag));
        Ok(())
    }

    /// Takes the program of `seed` along two routes: straight through the pipeline, and through random passes.
    pub fn test(&self, family: Family, seed: u64) -> io::Result<Vec<Finding>> {
        let generated = || {
            let text = pipe(&self.tools.opt, &[], &family.program(seed))?.into_output()?;
            self.tools.interpret(text)?.map_err(|failure| io::Error::other(failure.detail))
        };
        let program = generated().map_err(|error| io::Error::other(format!("{family:?} program {seed}: {error}")))?;
        let rng = &mut Rng::with_seed(!seed);
        let mut findings = Vec::new();

        let mut route = Route { fuzzer: self, program: program.clone(), findings: &mut findings };
        let pipeline = self.accepted_flag(&self.pipeline, rng)?;
        if rng.bool() {
            route.require(Trial::Pass(pipeline))?;
            route.run_natively(rng)?;
        } else {
            route.run_natively(rng)?;
            route.require(Trial::Pass(pipeline))?;
        }

        Route { fuzzer: self, program, findings: &mut findings }.wander(rng)?;
        Ok(findings)
    }

    /// The flag of `pass` with random options, or with none if it does not accept those.
    fn accepted_flag(&self, pass: &Pass, rng: &mut Rng) -> io::Result<String> {
        let flag = pass.with_random_options(rng);
        let is_accepted = pipe(&self.tools.opt, &[&flag], "")?.ending != Ending::Refusal;
        Ok(if is_accepted { flag } else { format!("--{}", pass.flag) })
    }

    /// The same failure on as small a program as can be found.
    pub fn shrink(&self, finding: Finding) -> io::Result<Finding> {
        if finding.failure.symptom == Symptom::Hang {
            return Ok(finding);
        }
        let failure_of = |text: &str| -> io::Result<Option<Failure>> {
            let Ok(program) = self.tools.interpret(text.into())? else { return Ok(None) };
            let failure = self.tools.judge(&program, &finding.trial)?.err();
            Ok(failure.filter(|failure| failure.signature() == finding.failure.signature()))
        };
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
    findings: &'a mut Vec<Finding>,
}

impl Route<'_> {
    /// Tries random passes at each level down to a random one, and then compiles what has come of the program.
    fn wander(&mut self, rng: &mut Rng) -> io::Result<()> {
        let passes = &self.fuzzer.passes;
        let depth = rng.usize(..=DESCENT.len() + 2);
        for level in 0..=depth.min(DESCENT.len()) {
            if level > 0 && rng.u8(..6) != 0 {
                self.attempt(Trial::Pass(DESCENT[level - 1].into()))?;
            }
            for _ in 0..rng.usize(..=PASSES_PER_LEVEL) {
                let pass = &passes[rng.usize(..passes.len())];
                self.attempt(Trial::Pass(pass.with_random_options(rng)))?;
            }
        }
        if rng.bool() {
            self.attempt(Trial::Pass(self.fuzzer.pipeline.with_random_options(rng)))?;
        }
        self.run_natively(rng)
    }

    fn run_natively(&mut self, rng: &mut Rng) -> io::Result<()> {
        rng.choice(&self.fuzzer.backends).map_or(Ok(()), |backend| self.attempt(Trial::Backend(backend.clone())))
    }

    /// A trial that must succeed.
    fn require(&mut self, trial: Trial) -> io::Result<()> {
        match self.fuzzer.tools.judge(&self.program, &trial)? {
            Ok(after) => self.program = after,
            Err(failure) => self.findings.push(Finding { program: self.program.text.clone(), trial, failure }),
        }
        Ok(())
    }

    /// A trial that may be refused.
    fn attempt(&mut self, trial: Trial) -> io::Result<()> {
        let known = self.findings.len();
        self.require(trial)?;
        if self.findings.len() > known {
            self.findings.pop_if(|finding| finding.failure.symptom == Symptom::Refusal);
        }
        Ok(())
    }
}
