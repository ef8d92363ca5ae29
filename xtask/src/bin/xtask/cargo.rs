//! Runs cargo.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::Args;
use xtask::fuzz::Tools;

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
    let program = Path::new(command.get_program()).file_stem().unwrap_or_default().display();
    Err(format!("`{program} {}` failed", arguments.join(" ")).into())
}

/// The command that tests the crate in `folder`, or all crates.
pub fn test(folder: Option<&str>) -> Command {
    match folder {
        None => cargo(&["test", "--workspace"]),
        Some(name) if name == "xtask" || name.starts_with("tessir-") => cargo(&["test", "--package", name]),
        Some(folder) => cargo(&["test", "--package", &format!("tessir-{folder}")]),
    }
}

/// Where a build such as `release` puts its binaries. This program is in the `debug` folder beside it.
pub fn profile_folder(profile: &str) -> Result<PathBuf> {
    Ok(env::current_exe()?.ancestors().nth(2).ok_or("xtask is in no target folder")?.join(profile))
}

pub fn binary_in(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}{}", env::consts::EXE_SUFFIX))
}

/// Which build of the driver a task uses.
#[derive(Args)]
pub struct Binaries {
    /// Take tessir-opt and tessir-run from this folder [default: build them, optimised]
    #[arg(long, value_name = "FOLDER")]
    binaries: Option<PathBuf>,
}

impl Binaries {
    pub fn tools(&self) -> Result<Tools> {
        let folder = match &self.binaries {
            Some(folder) => folder.clone(),
            None => {
                run(&mut cargo(&["build", "--release", "--package", "tessir-driver", "--bins"]))?;
                profile_folder("release")?
            }
        };
        Ok(Tools { opt: binary_in(&folder, "tessir-opt"), run: binary_in(&folder, "tessir-run") })
    }
}
