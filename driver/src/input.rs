//! Reads a file, or standard input.

use std::fs::File;
use std::path::Path;

use tessir_ir_core::{ReadError, Source};

use crate::error::Error;

/// Whether the path stands for standard input or output.
pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The text of a file, or of standard input for `-`.
pub(crate) fn read(path: &Path) -> Result<Source, Error> {
    let name = if is_standard_stream(path) { "<stdin>".into() } else { path.display().to_string() };
    let source = if is_standard_stream(path) {
        Source::read(&name, std::io::stdin().lock())
    } else {
        File::open(path).map_err(ReadError::from).and_then(|file| Source::read(&name, file))
    };
    source.map_err(|cause| Error::Source { name, cause })
}
