//! Holds tessir against MLIR on the project's own file tests and random programs.

use std::path::PathBuf;
use std::{env, fs};

use xtask::filetest::{cases, files_under, run_line};
use xtask::programs::{Family, seeds};

use crate::tools::{mlir_tool, pipe};
use crate::{Result, cargo};

/// Marks a case that differs on purpose.
const DELIBERATE: &str = "// Unlike MLIR";
const LENIENT: &str = "--allow-unregistered-dialect";
const TO_LLVM: &[&str] = &[
    "--expand-strided-metadata",
    "--lower-affine",
    "--arith-expand",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
];

struct Tools {
    opt: PathBuf,
    run: PathBuf,
    mlir_opt: PathBuf,
    mlir_runner: PathBuf,
}

pub fn run() -> Result {
    let find = |name| mlir_tool(name).ok_or_else(|| format!("{name} is not on the PATH; install MLIR 22"));
    let (mlir_opt, mlir_runner) = (find("mlir-opt")?, find("mlir-runner")?);
    let tools = Tools { opt: cargo::built("tessir-opt")?, run: cargo::built("tessir-run")?, mlir_opt, mlir_runner };
    let mut outcomes = Vec::new();
    for layer in ["dialects", "transforms"] {
        for file in files_under(&cargo::root().join(layer).join("tests/files")) {
            let text = fs::read_to_string(&file)?;
            for (line, case) in cases(&text).filter(|(_, case)| !case.contains(DELIBERATE)) {
                let outcome = tools.same_text(case).and_then(|()| match layer {
                    "transforms" => tools.valid_output(case, run_line(&text).trim_start_matches("remarks ")),
                    _ => Ok(()),
                });
                outcomes.push((format!("{}:{line}", file.strip_prefix(cargo::root())?.display()), outcome));
            }
        }
    }
    for (family, seed) in Family::ALL.into_iter().flat_map(|family| seeds(30).map(move |seed| (family, seed))) {
        outcomes.push((format!("{family:?} program {seed}"), tools.same_result(&family.program(seed))));
    }
    let faults: Vec<_> =
        outcomes.iter().filter_map(|(name, outcome)| Some(format!("{name}: {}", outcome.as_ref().err()?))).collect();
    println!("{} of {} cases agree with MLIR", outcomes.len() - faults.len(), outcomes.len());
    if faults.is_empty() { Ok(()) } else { Err(format!("these do not:\n{}", faults.join("\n")).into()) }
}

impl Tools {
    /// Both refuse the case, or both print it alike.
    fn same_text(&self, case: &str) -> Result {
        match (pipe(&self.opt, &[LENIENT], case), pipe(&self.mlir_opt, &[LENIENT], case)) {
            (Ok(ours), Ok(theirs)) => same_lines(&ours, &theirs),
            (Err(_), Err(_)) => Ok(()),
            (Err(error), Ok(_)) | (Ok(_), Err(error)) => Err(format!("only one refuses it: {error}").into()),
        }
    }

    /// MLIR accepts what the passes make of the case, unless they refuse it.
    fn valid_output(&self, case: &str, passes: &str) -> Result {
        let output = pipe(&self.opt, &[LENIENT, &format!("--pass-pipeline=builtin.module({passes})")], case);
        output.map_or(Ok(()), |output| pipe(&self.mlir_opt, &[LENIENT], &output).map(drop))
    }

    /// Compiled by our pipeline and run by MLIR, the program prints what the interpreter prints.
    fn same_result(&self, program: &str) -> Result {
        let lowered = pipe(&self.mlir_opt, TO_LLVM, &pipe(&self.opt, &["--tensor-to-cfg-pipeline"], program)?)?;
        let library = format!("../lib/{}mlir_c_runner_utils{}", env::consts::DLL_PREFIX, env::consts::DLL_SUFFIX);
        let library = format!("--shared-libs={}", self.mlir_runner.canonicalize()?.with_file_name(library).display());
        let printed = pipe(&self.mlir_runner, &["-e", "main", "--entry-point-result=void", &library], &lowered)?;
        same_lines(&pipe(&self.run, &["-"], program)?, &printed)
    }
}

fn same_lines(ours: &str, theirs: &str) -> Result {
    match ours.lines().zip(theirs.lines()).find(|(ours, theirs)| ours != theirs) {
        Some((ours, theirs)) => Err(format!("`{}`, where MLIR has `{}`", ours.trim(), theirs.trim()).into()),
        None if ours != theirs => Err("the outputs differ in length".into()),
        None => Ok(()),
    }
}
