//! Holds tessir against MLIR on the project's own file tests, table of ops and random programs.

use std::path::{Path, PathBuf};
use std::{env, fs};

use xtask::filetest::{cases, files_under, run_line};
use xtask::fuzz::{PIPELINE, Tools};
use xtask::process::{Ending, Finished, pipe};
use xtask::programs::{Family, seeds};
use xtask::{table, tools};

use crate::Result;
use crate::cargo::{Binaries, root};

/// Marks a case that differs on purpose.
const DELIBERATE: &str = "// Unlike MLIR";
const LENIENT: &str = "--allow-unregistered-dialect";
const TO_LLVM: &[&str] = &[
    "--memref-expand",
    "--lower-vector-mask",
    "--lower-vector-multi-reduction",
    "--expand-strided-metadata",
    "--convert-vector-to-scf",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--convert-vector-to-llvm",
    "--arith-expand",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
];

struct Crosscheck {
    ours: Tools,
    mlir_opt: PathBuf,
    mlir_runner: PathBuf,
    clang: PathBuf,
    /// `core.` and the like, for each dialect that MLIR does not have.
    own_prefixes: Vec<String>,
    agreements: usize,
    disagreements: Vec<String>,
}

pub fn run(binaries: &Binaries) -> Result {
    let mut check = Crosscheck::new(binaries.tools()?)?;
    for layer in ["dialects", "transforms"] {
        for file in files_under(&root().join(layer).join("tests/files")) {
            check.file(&file, layer == "transforms")?;
        }
    }
    for row in table::all_rows() {
        if check.is_comparable(&row.program) {
            let is_refused = matches!(row.expected, table::Expected::Error(_));
            check.record(&row.place, check.same_text(&row.program, is_refused));
            if !is_refused {
                check.record(&format!("{} as bytecode", row.place), check.same_bytecode(&row.program));
            }
        }
    }
    for seed in seeds(100) {
        let family = Family::for_seed(seed);
        // MLIR's runner lacks the functions that arithmetic on narrow floats and wide integers calls.
        if family != Family::Numbers {
            check.record(&format!("{family:?} program {seed}"), check.same_result(&family.program(seed)));
        }
    }
    let Crosscheck { agreements, disagreements, .. } = check;
    println!("{agreements} of {} cases agree with MLIR", agreements + disagreements.len());
    if disagreements.is_empty() { Ok(()) } else { Err(format!("these do not:\n{}", disagreements.join("\n")).into()) }
}

impl Crosscheck {
    fn new(ours: Tools) -> Result<Self> {
        let find =
            |name| tools::find(name).ok_or_else(|| format!("{name} is not on the PATH; install MLIR and clang 22"));
        let mlir_opt = find("mlir-opt")?;
        let theirs = dialects(&mlir_opt)?;
        let own = dialects(&ours.opt)?.into_iter().filter(|dialect| !theirs.contains(dialect));
        Ok(Self {
            own_prefixes: own.map(|dialect| dialect + ".").collect(),
            ours,
            mlir_opt,
            mlir_runner: find("mlir-runner")?,
            clang: find("clang")?,
            agreements: 0,
            disagreements: Vec::new(),
        })
    }

    fn record(&mut self, name: &str, outcome: Result) {
        match outcome {
            Ok(()) => self.agreements += 1,
            Err(error) => self.disagreements.push(format!("{name}: {error}")),
        }
    }

    fn is_comparable(&self, text: &str) -> bool {
        !text.contains(DELIBERATE) && !self.own_prefixes.iter().any(|prefix| text.contains(prefix))
    }

    /// The blessed output tells which cases are meant to be refused, so that no other failure passes for one.
    fn file(&mut self, file: &Path, has_passes: bool) -> Result {
        let text = fs::read_to_string(file)?;
        let blessed = fs::read_to_string(file.with_extension("out"))?;
        for ((line, case), (_, output)) in cases(&text).zip(cases(&blessed)) {
            if !self.is_comparable(case) {
                continue;
            }
            let is_refused = output.lines().next().is_some_and(|first| first.contains(": error: "));
            let mut outcome = self.same_text(case, is_refused);
            if has_passes && !is_refused {
                outcome = outcome.and_then(|()| self.valid_output(case, run_line(&text)));
            }
            self.record(&format!("{}:{line}", file.strip_prefix(root())?.display()), outcome);
        }
        Ok(())
    }

    /// Both print the case alike, or it may be refused and both refuse it on the same line.
    fn same_text(&self, case: &str, may_be_refused: bool) -> Result {
        let ours = pipe(&self.ours.opt, &[LENIENT], case)?;
        let theirs = pipe(&self.mlir_opt, &[LENIENT], case)?;
        match (ours.ending, theirs.ending) {
            (Ending::Success, Ending::Success) => same_lines(&ours.output, &theirs.output),
            (Ending::Refusal, Ending::Refusal) if may_be_refused && blame_the_same(&ours, &theirs) => Ok(()),
            _ => Err(format!("tessir: {}; MLIR: {}", ours.complaint(), theirs.complaint()).into()),
        }
    }

    /// Each reads from the other's bytecode what it reads from the text.
    fn same_bytecode(&self, case: &str) -> Result {
        let folder = tempfile::tempdir()?;
        let file = folder.path().join("case.mlirbc");
        let file = file.to_string_lossy();
        let expected = pipe(&self.ours.opt, &[], case)?.into_output()?;
        for (writer, reader) in [(&self.mlir_opt, &self.ours.opt), (&self.ours.opt, &self.mlir_opt)] {
            pipe(writer, &["--emit-bytecode", "-o", &file], case)?.into_output()?;
            same_lines(&pipe(reader, &[&file], "")?.into_output()?, &expected)?;
        }
        Ok(())
    }

    /// MLIR accepts what the passes make of the case, and clang its LLVM IR.
    fn valid_output(&self, case: &str, run: &str) -> Result {
        if run == "llvm-ir" {
            let output = pipe(&self.ours.opt, &[LENIENT, "--emit=llvm-ir"], case)?.into_output()?;
            pipe(&self.clang, &["-x", "ir", "-", "-S", "-emit-llvm", "-o", "-"], &output)?.into_output()?;
            return Ok(());
        }
        let passes = format!("--pass-pipeline=builtin.module({})", run.trim_start_matches("remarks "));
        let output = pipe(&self.ours.opt, &[LENIENT, &passes], case)?.into_output()?;
        if self.is_comparable(&output) {
            pipe(&self.mlir_opt, &[LENIENT], &output)?.into_output()?;
        }
        Ok(())
    }

    /// Compiled by our pipeline and run by MLIR, the program prints what the interpreter prints.
    fn same_result(&self, program: &str) -> Result {
        let compiled = pipe(&self.ours.opt, &[PIPELINE], program)?.into_output()?;
        let lowered = pipe(&self.mlir_opt, TO_LLVM, &compiled)?.into_output()?;
        let library = format!("../lib/{}mlir_c_runner_utils{}", env::consts::DLL_PREFIX, env::consts::DLL_SUFFIX);
        let library = format!("--shared-libs={}", self.mlir_runner.canonicalize()?.with_file_name(library).display());
        let flags = ["-e", "main", "--entry-point-result=void", &library];
        let theirs = pipe(&self.mlir_runner, &flags, &lowered)?.into_output()?;
        same_lines(&pipe(&self.ours.run, &[], program)?.into_output()?, &theirs)
    }
}

fn dialects(opt: &Path) -> Result<Vec<String>> {
    let listed = pipe(opt, &["--show-dialects"], "")?.into_output()?;
    Ok(listed.trim_start_matches("Available Dialects:").trim().split(',').map(String::from).collect())
}

/// MLIR places an error in an op's own syntax at the next token, which may be on the next line.
fn blame_the_same(ours: &Finished, theirs: &Finished) -> bool {
    let (Some(our_line), Some(their_line)) = (error_line(ours), error_line(theirs)) else { return false };
    our_line == their_line || (our_line + 1 == their_line && theirs.complaint().contains("custom op"))
}

/// The `3` of `<stdin>:3:8: error: ...`.
fn error_line(finished: &Finished) -> Option<u32> {
    finished.complaint().split(':').nth(1)?.parse().ok()
}

fn same_lines(ours: &str, theirs: &str) -> Result {
    match ours.lines().zip(theirs.lines()).find(|(ours, theirs)| ours != theirs) {
        Some((ours, theirs)) => Err(format!("`{}`, where MLIR has `{}`", ours.trim(), theirs.trim()).into()),
        None if ours != theirs => Err("the outputs differ in length".into()),
        None => Ok(()),
    }
}
