//! Runs cargo.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;

/// The folder of the workspace.
pub fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

pub fn cargo(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.args(arguments);
    command
}

/// Runs `command`, which must succeed.
pub fn run(command: &mut Command) -> Result {
    if command.status()?.success() {
        return Ok(());
    }
    let arguments: Vec<_> = command.get_args().map(|argument| argument.to_string_lossy()).collect();
    Err(format!("`cargo {}` failed", arguments.join(" ")).into())
}

/// The command that tests the crate in `folder`, or all crates.
pub fn test(folder: Option<&str>) -> Command {
    match folder {
        None => cargo(&["test", "--workspace"]),
        Some(name) if name == "xtask" || name.starts_with("tessir-") => cargo(&["test", "--package", name]),
        Some(folder) => cargo(&["test", "--package", &format!("tessir-{folder}")]),
    }
}

/// Where a release build puts `binary`: this program is in the `debug` folder beside it.
pub fn release_binary(binary: &str) -> Result<PathBuf> {
    let target = env::current_exe()?.ancestors().nth(2).ok_or("xtask is in no target folder")?.to_owned();
    Ok(target.join("release").join(format!("{binary}{}", env::consts::EXE_SUFFIX)))
}

/// Builds the driver, optimised, and gives the path of one of its binaries.
pub fn built(binary: &str) -> Result<PathBuf> {
    run(&mut cargo(&["build", "--release", "--package", "tessir-driver", "--bin", binary]))?;
    release_binary(binary)
}
