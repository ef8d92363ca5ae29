//! Why a command fails.

use std::io;
use std::path::PathBuf;

use tessir_ir_core::Diagnostic;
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
    Argument { text: String, cause: Diagnostic },
    #[error("cannot read '{}': {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot write '{}': {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("cannot start a thread: {0}")]
    Thread(io::Error),
    #[error("'{0}' is MLIR bytecode; convert it to text first: mlir-opt FILE.mlirbc -o FILE.mlir")]
    Bytecode(String),
    #[error("the text is not valid UTF-8; save the file as UTF-8, or write the byte as an escape such as \\E9")]
    Encoding { file: String, line: usize, column: usize },
}
