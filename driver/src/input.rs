//! Reads a file, or standard input.

use std::fs::File;
use std::path::Path;

use memmap2::Mmap;
use tessir_ir_core::{ReadError, Source, bytecode};

use crate::error::Error;

/// Whether the path stands for standard input or output.
pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The text or bytecode of a file, or of standard input for `-`.
pub(crate) fn read(path: &Path) -> Result<Source, Error> {
    let name = if is_standard_stream(path) { "<stdin>".into() } else { path.display().to_string() };
    let source = if is_standard_stream(path) {
        Source::read(&name, std::io::stdin().lock())
    } else {
        File::open(path).map_err(ReadError::from).and_then(|file| read_file(&name, file))
    };
    source.map_err(|cause| Error::Source { name, cause })
}

/// Bytecode is mapped to memory, so that a weight is loaded only if it is used. A pipe cannot be mapped.
fn read_file(name: &str, file: File) -> Result<Source, ReadError> {
    #[expect(unsafe_code, reason = "as for any compiler that maps its input, the file must not change meanwhile")]
    let mapped = unsafe { Mmap::map(&file) };
    match mapped.ok().filter(|bytes| bytes.starts_with(bytecode::MAGIC)) {
        Some(bytes) => Source::from_bytes(name, bytes),
        None => Source::read(name, file),
    }
}
