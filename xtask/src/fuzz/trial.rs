//! One step that a program is put through, and the judgement of what comes out.

use std::fmt::{self, Display};
use std::io;
use std::path::PathBuf;

use crate::process::{Ending, Finished, pipe};

/// The pipeline that must accept every generated program.
pub const PIPELINE: &str = "--tensor-to-cfg-pipeline";

/// Passes with these words in their flags make buffers, and leave them for deallocation to free.
const ALLOCATING: [&str; 5] = ["bufferize", "out-params", "expand-realloc", "generate-kernels", "in-parts"];

/// After these nothing may leak.
const FREEING: [&str; 2] = ["--buffer-deallocation-pipeline", PIPELINE];

/// No generated program takes this many steps, at any level.
const MOST_STEPS: u64 = 1_000_000_000;

/// Whether passes that are spelled like this may round floats differently.
pub fn relaxes_floats(passes: &str) -> bool {
    passes.contains("fast-math") || passes.contains("relax-float-math")
}

/// The commands under test.
#[derive(Clone, Debug)]
pub struct Tools {
    /// The path of `tessir-opt`.
    pub opt: PathBuf,
    /// The path of `tessir-run`.
    pub run: PathBuf,
}

/// A valid program, with what it does in the interpreter.
#[derive(Clone)]
pub(super) struct Program {
    pub(super) text: String,
    printed: String,
    /// It leaks, or holds allocations that are yet to be given frees, on a path that need not have run.
    may_leak: bool,
    precision: Precision,
}

/// How much of a program's output must stay the same.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Precision {
    Exact,
    /// It prints the bits of floats that may be rounded differently, so only the number of lines counts.
    Relaxed,
}

/// What is done to a program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trial {
    /// This flag of `tessir-opt`.
    Pass(String),
    /// A run as machine code.
    Backend {
        /// The back end of `tessir-run`.
        name: String,
        /// How many threads share the work.
        threads: u8,
    },
}

impl Trial {
    /// The pass without its dashes and options, or the back end.
    pub fn name(&self) -> &str {
        match self {
            Self::Pass(flag) => flag.trim_start_matches('-').split('=').next().unwrap_or_default(),
            Self::Backend { name, .. } => name,
        }
    }
}

impl Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Pass(flag) => write!(f, "tessir-opt '{flag}'"),
            Self::Backend { name, threads } => write!(f, "tessir-run --backend={name} --threads={threads}"),
        }
    }
}

/// What can go wrong in a trial.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Symptom {
    /// The command gave an error. A pass may do that, but the pipeline not for a generated program.
    Refusal,
    /// The command panicked, or got a signal.
    Crash,
    /// The command did not end.
    Hang,
    /// The pass left IR that does not verify.
    InvalidIr,
    /// The program no longer runs to its end.
    Fault,
    /// The program prints something else.
    WrongOutput,
    /// The program leaks a buffer that it should free.
    Leak,
}

/// A trial that went wrong.
#[derive(Clone, Debug)]
pub struct Failure {
    /// What kind of thing went wrong.
    pub symptom: Symptom,
    /// One line that says more.
    pub detail: String,
}

impl Failure {
    fn of(finished: &Finished, refusal: Symptom) -> Self {
        let symptom = match finished.ending {
            Ending::Crash => Symptom::Crash,
            Ending::Hang => Symptom::Hang,
            Ending::Success | Ending::Refusal => refusal,
        };
        Self { symptom, detail: finished.complaint() }
    }

    /// What stays the same while a program shrinks: the symptom, and the words of the message before its first number.
    pub(super) fn signature(&self) -> (Symptom, String) {
        let message = self.detail.split_once("error: ").or_else(|| self.detail.split_once("panicked at "));
        let message = message.map_or("", |(_, message)| message);
        (self.symptom, message.chars().take_while(|letter| !letter.is_ascii_digit()).collect())
    }
}

pub(super) type Verdict = Result<Program, Failure>;

impl Tools {
    /// Runs `text` in the interpreter.
    pub(super) fn interpret(&self, text: String) -> io::Result<Verdict> {
        self.interpret_within(MOST_STEPS, text)
    }

    /// Runs `text` in the interpreter, for which it is a fault to take more than `steps`.
    pub(super) fn interpret_within(&self, steps: u64, text: String) -> io::Result<Verdict> {
        let finished = pipe(&self.run, &["--check-leaks", &format!("--max-steps={steps}")], &text)?;
        let leaks = finished.ending == Ending::Refusal && finished.complaint().contains("' op leaks ");
        if finished.ending != Ending::Success && !leaks {
            return Ok(Err(Failure::of(&finished, Symptom::Fault)));
        }
        Ok(Ok(Program { text, printed: finished.output, may_leak: leaks, precision: Precision::Exact }))
    }

    /// The program after `trial`, or what went wrong.
    pub(super) fn judge(&self, before: &Program, trial: &Trial) -> io::Result<Verdict> {
        match trial {
            Trial::Pass(flag) => self.judge_pass(before, flag),
            Trial::Backend { name, threads } => self.judge_backend(before, name, *threads),
        }
    }

    fn judge_pass(&self, before: &Program, flag: &str) -> io::Result<Verdict> {
        let finished = pipe(&self.opt, &["--verify-each", flag], &before.text)?;
        if finished.ending != Ending::Success {
            let is_invalid = finished.messages.contains("made the IR invalid");
            return Ok(Err(Failure::of(&finished, if is_invalid { Symptom::InvalidIr } else { Symptom::Refusal })));
        }
        let must_free = FREEING.iter().any(|pipeline| flag.starts_with(pipeline));
        if finished.output == before.text && !must_free {
            return Ok(Ok(before.clone()));
        }
        // Deallocation is still to come for a program on tensors, so any pass may give that buffers.
        let may_allocate = before.text.contains("tensor<") || ALLOCATING.iter().any(|word| flag.contains(word));
        let may_leak = !must_free && (before.may_leak || may_allocate);
        let has_floats = ["f16", "f32", "f64"].iter().any(|ty| before.text.contains(ty));
        let precision = if has_floats && relaxes_floats(flag) { Precision::Relaxed } else { before.precision };
        Ok(self.interpret(finished.output)?.and_then(|after| {
            precision.require_same_output(&before.printed, &after.printed)?;
            if after.may_leak && !may_leak {
                return Err(Failure { symptom: Symptom::Leak, detail: "a buffer is never freed".into() });
            }
            Ok(Program { may_leak, precision, ..after })
        }))
    }

    fn judge_backend(&self, program: &Program, name: &str, threads: u8) -> io::Result<Verdict> {
        let finished =
            pipe(&self.run, &[&format!("--backend={name}"), &format!("--threads={threads}")], &program.text)?;
        if finished.ending == Ending::Success {
            let outcome = program.precision.require_same_output(&program.printed, &finished.output);
            return Ok(outcome.map(|()| program.clone()));
        }
        // A back end runs the pipeline first, and is not to blame for what that refuses.
        let is_refused = pipe(&self.opt, &[PIPELINE], &program.text)?.ending == Ending::Refusal;
        Ok(Err(Failure::of(&finished, if is_refused { Symptom::Refusal } else { Symptom::Fault })))
    }
}

impl Precision {
    fn require_same_output(self, before: &str, after: &str) -> Result<(), Failure> {
        let lines = |text| str::lines(text).map(Some).chain([None]);
        let differ = |old: Option<&str>, new: Option<&str>| match self {
            Self::Exact => old != new,
            Self::Relaxed => old.is_some() != new.is_some(),
        };
        let mut pairs = (1..).zip(lines(before).zip(lines(after)));
        let Some((number, (old, new))) = pairs.find(|&(_, (old, new))| differ(old, new)) else { return Ok(()) };
        let [old, new] = [old, new].map(|line| line.unwrap_or("nothing"));
        let detail = format!("printed line {number} was {old}, and is now {new}");
        Err(Failure { symptom: Symptom::WrongOutput, detail })
    }
}
