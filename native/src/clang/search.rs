//! Finds the user's clang, and checks its version.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use super::Clang;
use crate::{Error, Result};

/// The versions that are tried as suffixes, as in `clang-22`. Old ones are among them, to be named in the error.
const SUFFIXES: std::ops::RangeInclusive<u32> = 7..=40;

impl Clang {
    /// The oldest major version that reads the LLVM IR of tessir.
    pub const OLDEST_VERSION: u32 = 19;

    /// The environment variable that names the clang to use.
    pub const VARIABLE: &str = "TESSIR_CLANG";

    /// The clang that `TESSIR_CLANG` names. If that is unset, the first on the `PATH` that is new enough:
    /// `clang`, then names with a version, the newest first.
    ///
    /// # Errors
    /// If there is none, or none that is new enough.
    pub fn find() -> Result<Self> {
        if let Some(program) = Self::named() {
            return Self::at(program);
        }
        let versioned = SUFFIXES.rev().map(|version| format!("clang-{version}"));
        let names = std::iter::once("clang".to_owned()).chain(versioned);
        let mut first_error = None;
        for program in names.filter_map(|name| which::which(name).ok()) {
            match Self::at(program) {
                Ok(clang) => return Ok(clang),
                Err(error) => _ = first_error.get_or_insert(error),
            }
        }
        Err(first_error.unwrap_or(Error::ClangMissing))
    }

    /// The program that `TESSIR_CLANG` names.
    pub(crate) fn named() -> Option<OsString> {
        std::env::var_os(Self::VARIABLE).filter(|program| !program.is_empty())
    }

    /// The clang at this path, or of this name on the `PATH`.
    ///
    /// # Errors
    /// If the program does not run, is not clang, or is too old.
    pub fn at(program: impl Into<PathBuf>) -> Result<Self> {
        let program = program.into();
        let cause = match Command::new(&program).arg("--version").output() {
            Err(cause) => format!("does not run: {cause}"),
            Ok(output) => match major_version(&String::from_utf8_lossy(&output.stdout)) {
                None => "is not clang".into(),
                Some(version) if version < Self::OLDEST_VERSION => format!("is version {version}"),
                Some(_) => return Ok(Self { program }),
            },
        };
        Err(Error::ClangUnusable { program, cause })
    }
}

/// The 22 of `Debian clang version 22.1.8`.
fn major_version(banner: &str) -> Option<u32> {
    let (_, version) = banner.split_once("clang version ")?;
    version.split('.').next()?.parse().ok()
}
