//! Why machine code cannot be made, loaded or run.

use std::io;
use std::path::PathBuf;

use tessir_ir_core::Diagnostic;

use crate::Clang;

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
    /// A temporary file cannot be written or read.
    #[error("cannot use a temporary file in '{folder}': {0}", folder = std::env::temp_dir().display())]
    Scratch(#[from] io::Error),
}
