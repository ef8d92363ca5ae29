//! Tells a pass that MLIR has, and tessir lacks, from a misspelt one.

use clap::error::{ContextKind, ErrorKind};

use crate::error::Error;

/// The flags of the passes and pipelines of `mlir-opt` 22, one a line.
const MLIR_PASSES: &str = include_str!("mlir_passes.txt");

/// Turns the complaint about an unknown flag or pass into one that names the way on, if MLIR has that pass.
pub(super) fn explain(error: Error) -> Error {
    match unknown_name(&error) {
        Some(pass) if MLIR_PASSES.lines().any(|known| known == pass) => {
            Error::MissingPass { way_on: way_on(&pass), pass }
        }
        _ => error,
    }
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

fn way_on(pass: &str) -> &'static str {
    if pass.ends_with("-to-llvm") || pass.ends_with("-to-libm") || pass == "reconcile-unrealized-casts" {
        "tessir has no LLVM dialect: leave such passes out, and get LLVM IR with --emit=llvm-ir"
    } else {
        "run that step with mlir-opt, which reads and writes the same text; --help lists the passes that are here"
    }
}
