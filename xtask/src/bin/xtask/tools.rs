//! Finds MLIR's tools, and pipes text through programs.

use std::env;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;

/// The MLIR tool called `name` on the `PATH`: that of version 22 if there is one.
pub fn mlir_tool(name: &str) -> Option<PathBuf> {
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH")?).collect();
    let files = ["-22", ""].map(|version| format!("{name}{version}{}", env::consts::EXE_SUFFIX));
    files.iter().flat_map(|file| folders.iter().map(move |folder| folder.join(file))).find(|path| path.is_file())
}

/// What `program` prints for `input`; if it fails, the error is the first line of its complaint.
pub fn pipe(program: &Path, arguments: &[&str], input: &str) -> Result<String> {
    let mut file = tempfile::tempfile()?;
    file.write_all(input.as_bytes())?;
    file.rewind()?;
    let output = Command::new(program).args(arguments).stdin(file).output()?;
    if output.status.success() {
        return Ok(String::from_utf8(output.stdout)?);
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    Err(format!("{}: {}", program.display(), complaint.lines().next().unwrap_or("failed")).into())
}
