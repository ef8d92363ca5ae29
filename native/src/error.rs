//! Why machine code cannot be made, loaded or run.

use std::io;
use std::path::PathBuf;

use tessir_analysis::array::ArrayError;
use tessir_ir_core::Diagnostic;

use crate::{Clang, HostError};

/// The result of anything in this crate that can fail.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Why machine code cannot be made, loaded or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say what the fields are")]
pub enum Error {
    /// The module cannot be compiled.
    #[error(transparent)]
    Refused(#[from] Diagnostic),
    /// The text cannot be compiled. The message has the positions and the source lines.
    #[error("{0}")]
    Source(String),
    /// There is no clang to be found.
    #[error(
        "clang {} or later is needed, and none is on the PATH; install one, or name it in {}",
        Clang::OLDEST_VERSION,
        Clang::VARIABLE
    )]
    ClangMissing,
    /// The program that was named as clang does not run, or is another.
    #[error("clang {} or later is needed, and '{}' {cause}", Clang::OLDEST_VERSION, program.display())]
    ClangUnusable { program: PathBuf, cause: String },
    /// clang, or its linker, gave up.
    #[error("'{}' failed:\n{output}", program.display())]
    ClangFailed { program: PathBuf, output: String },
    /// Cranelift does not know this processor, or gets no memory for code.
    #[error("Cranelift failed: {0}")]
    Cranelift(String),
    /// A temporary file cannot be written or read.
    #[error("cannot use a temporary file in '{folder}': {0}", folder = std::env::temp_dir().display())]
    Scratch(#[from] io::Error),
    /// The system grants no thread to compile on.
    #[error("cannot start a thread: {0}")]
    Thread(io::Error),
    /// The file is no library that this process can run.
    #[error("cannot load '{}': {cause}", path.display())]
    Load { path: PathBuf, cause: String },
    /// The program has no public function of this name.
    #[error("there is no public function '{0}'")]
    UnknownFunction(String),
    /// The function has a type that only other compiled code can pass.
    #[error("'{function}' cannot be called: {cause}")]
    NotCallable { function: String, cause: String },
    /// A call has too few or too many arguments.
    #[error("'{function}' takes {wanted} argument{}, not {given}", if *wanted == 1 { "" } else { "s" })]
    ArgumentCount { function: String, wanted: usize, given: usize },
    /// An argument does not fit the signature. Positions count from 0.
    #[error("argument #{position} of '{function}' is '{given}', and must be '{wanted}': {mismatch}")]
    Argument { function: String, position: usize, wanted: String, given: String, mismatch: Mismatch },
    /// There is no memory for a copy of an argument or a result.
    #[error(transparent)]
    Array(#[from] ArrayError),
    /// The compiled code has failed: an assertion, a check of sizes, or an allocation.
    #[error("'{function}' failed: {message}")]
    Failed { function: String, message: String },
    /// A host function has returned an error, or results that do not fit its declaration.
    #[error("the host function '{function}' failed: {cause}")]
    Host { function: String, cause: HostError },
    /// What the program prints cannot be written.
    #[error("cannot write the program's output: {0}")]
    Output(io::Error),
}

/// How an array differs from what is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its variant means")]
pub enum Mismatch {
    #[error("the element types differ")]
    ElementType,
    #[error("the ranks differ")]
    Rank,
    #[error("the sizes differ")]
    Size,
    #[error("the strides differ")]
    Strides,
    #[error("it may be written, and is lent for reading only")]
    ReadOnly,
    #[error("its strides need a copy, and that would miss writes to the elements that it repeats or shares")]
    Overlap,
}
