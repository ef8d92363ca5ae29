//! Why a command fails.

use std::io;
use std::path::PathBuf;

use tessir_ir_core::pass::SpecError;
use tessir_ir_core::{Diagnostic, ReadError};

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
    #[error("invalid --arg '{text}': {}", cause.message())]
    Argument { text: String, cause: Diagnostic },
    #[error("cannot read '{name}': {cause}")]
    Source { name: String, cause: ReadError },
    #[error("'{pass}' is a pass of MLIR that tessir does not have; {way_on}")]
    MissingPass { pass: String, way_on: &'static str },
    #[error("'--{flag}' is a flag of mlir-opt that tessir does not have; {way_on}")]
    MissingFlag { flag: &'static str, way_on: &'static str },
    #[error("--{flag} '{pattern}' matches no pass; it is matched against flags such as one-shot-bufferize")]
    IdleFilter { flag: &'static str, pattern: String },
    #[error("{flag} would replace '{}', which is {role}", path.display())]
    Collision { flag: &'static str, path: PathBuf, role: &'static str },
    #[error("cannot write '{}': {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("cannot start a thread: {0}")]
    Thread(io::Error),
}
