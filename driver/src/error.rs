//! Why a command fails.

use std::io;
use std::path::PathBuf;

use tessir_ir_core::ReadError;
use tessir_ir_core::pass::SpecError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    /// Located diagnostics have told the user already.
    #[error("the input was refused")]
    Diagnosed,
    #[error(transparent)]
    Flags(#[from] clap::Error),
    #[error(transparent)]
    Pipeline(#[from] SpecError),
    #[error(transparent)]
    Native(#[from] tessir_native::Error),
    #[error("{0}")]
    Usage(&'static str),
    #[error("invalid TESSIR_LOG: {0}")]
    LogFilter(String),
    #[error("invalid --arg '{text}': {cause}")]
    Argument { text: String, cause: String },
    #[error("cannot read '{name}': {cause}")]
    Source { name: String, cause: ReadError },
    #[error("'{pass}' is a pass of MLIR that tessir does not have; {advice}")]
    MissingPass { pass: String, advice: &'static str },
    #[error("'--{flag}' is a flag of mlir-opt that tessir does not have; {advice}")]
    MissingFlag { flag: &'static str, advice: &'static str },
    #[error("--{flag} '{pattern}' matches no pass; it is matched against flags such as one-shot-bufferize")]
    UnmatchedFilter { flag: &'static str, pattern: String },
    #[error("{flag} would replace '{}', which is {role}", path.display())]
    Collision { flag: &'static str, path: PathBuf, role: &'static str },
    #[error("cannot write '{}': {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("cannot start a thread: {0}")]
    Thread(io::Error),
}
