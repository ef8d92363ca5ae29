//! Tells a pass or a flag that MLIR has, and tessir lacks, from a misspelt one.

use clap::error::{ContextKind, ErrorKind};

use crate::error::Error;

/// The flags of the passes and pipelines of `mlir-opt` 22, one a line.
const MLIR_PASSES: &str = include_str!("mlir_passes.txt");

const ONLY_LOOKS: &str = "leave it out: it changes only how things are shown";
const REPORT: &str = "get the same facts as JSON with --report";
const REPRODUCE: &str = "get the passes with --dump-pass-pipeline, and their input with --mlir-print-ir-before";
const EMBED: &str = "build a tool with your own dialects and passes on the crate tessir-driver";

/// The flags of `mlir-opt` that are missing, each with what to do instead.
const MLIR_FLAGS: &[(&str, &str)] = &[
    ("irdl-file", EMBED),
    ("load-dialect-plugin", EMBED),
    ("load-pass-plugin", EMBED),
    ("mlir-disable-diagnostic-notes", ONLY_LOOKS),
    ("mlir-generate-reproducer", REPRODUCE),
    ("mlir-output-format", REPORT),
    ("mlir-pass-pipeline-crash-reproducer", REPRODUCE),
    ("mlir-pass-pipeline-local-reproducer", REPRODUCE),
    ("mlir-pass-statistics-display", ONLY_LOOKS),
    ("mlir-pretty-debuginfo", ONLY_LOOKS),
    ("mlir-print-elementsattrs-with-hex-if-larger", ONLY_LOOKS),
    ("mlir-print-ir-tree-dir", "the dumps go to standard error, each under a line that starts with // -----//"),
    ("mlir-print-op-on-diagnostic", ONLY_LOOKS),
    ("mlir-print-skip-regions", ONLY_LOOKS),
    ("mlir-print-stacktrace-on-diagnostic", ONLY_LOOKS),
    ("mlir-print-unique-ssa-ids", ONLY_LOOKS),
    ("mlir-print-value-users", ONLY_LOOKS),
    ("mlir-timing-display", ONLY_LOOKS),
    ("mlir-use-nameloc-as-prefix", ONLY_LOOKS),
    ("no-implicit-module", "leave it out: ops outside a module always get one"),
    ("remarks-output-file", REPORT),
    ("run-reproducer", "give the stored pipeline to --pass-pipeline"),
];

/// Turns the complaint about an unknown flag or pass into one that says what to do instead, if MLIR has it.
pub(super) fn explain(error: Error) -> Error {
    let Some(name) = unknown_name(&error) else { return error };
    if MLIR_PASSES.lines().any(|known| known == name) {
        return Error::MissingPass { advice: advice(&name), pass: name };
    }
    let missing = MLIR_FLAGS.iter().find(|(flag, _)| *flag == name);
    missing.map_or(error, |&(flag, advice)| Error::MissingFlag { flag, advice })
}

fn unknown_name(error: &Error) -> Option<String> {
    match error {
        Error::Pipeline(error) => error.unknown_pass().map(String::from),
        Error::Flags(error) if error.kind() == ErrorKind::UnknownArgument => {
            let flag = error.get(ContextKind::InvalidArg)?.to_string();
            Some(flag.strip_prefix("--")?.split('=').next()?.into())
        }
        _ => None,
    }
}

fn advice(pass: &str) -> &'static str {
    let is_for_llvm = ["-to-llvm", "-to-libm", "-to-funcs"].iter().any(|end| pass.ends_with(end));
    match pass {
        "ensure-debug-info-scope-on-llvm-func" => "get line tables with --source-lines",
        "convert-scf-to-openmp" | "convert-openmp-to-llvm" | "async-parallel-for" => {
            "get threads with --tensor-to-cfg-pipeline=threads=COUNT"
        }
        _ if is_for_llvm || pass.starts_with("llvm-") => {
            "tessir has no LLVM dialect: leave such passes out, and get LLVM IR with --emit=llvm-ir"
        }
        "math-expand-ops" => "--emit=llvm-ir lowers every math op exactly, and --relax-float-math approximates them",
        "print-ir" => "see the IR between passes with --mlir-print-ir-after=PASS",
        "view-op-graph" => "get pictures with --emit=cfg-dot and --emit=call-graph-dot",
        _ => {
            "run that step with mlir-opt, which reads and writes the same text; --list-passes lists those that are here"
        }
    }
}
