//! The flags that both commands have.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, ValueHint};
use tessir_analysis::interpret::Limits;
use tessir_native::Clang;

use crate::error::Error;

#[derive(Args)]
pub(crate) struct ClangFlag {
    /// The clang to run [default: $TESSIR_CLANG, or else one on the PATH]
    #[arg(long, value_name = "PROGRAM", value_hint = ValueHint::ExecutablePath)]
    clang: Option<PathBuf>,
}

impl ClangFlag {
    pub(crate) fn is_given(&self) -> bool {
        self.clang.is_some()
    }

    pub(crate) fn find(&self) -> tessir_native::Result<Clang> {
        self.clang.as_ref().map_or_else(Clang::find, Clang::at)
    }
}

pub(crate) const LIMIT_ADVICE: &str = "--max-steps, --max-call-depth and --max-elements raise the limits";

#[derive(Args)]
#[command(next_help_heading = "Limits of the interpreter")]
pub(crate) struct LimitFlags {
    /// The most ops to run, with each element that is made or copied counted as one
    #[arg(long, value_name = "COUNT", default_value_t = Limits::default().steps)]
    max_steps: u64,
    /// The most calls in progress at one time
    #[arg(long, value_name = "COUNT", default_value_t = Limits::default().call_depth)]
    max_call_depth: u32,
    /// The most elements in all live buffers and any one tensor
    #[arg(long, value_name = "COUNT", default_value_t = Limits::default().elements)]
    max_elements: u64,
}

impl LimitFlags {
    pub(crate) const IDS: &[&str] = &["max_steps", "max_call_depth", "max_elements"];

    pub(crate) fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.steps = self.max_steps;
        limits.call_depth = self.max_call_depth;
        limits.elements = self.max_elements;
        limits
    }
}

/// Fails if the command line has one of the flags with these ids, which have no effect without `needed`.
pub(crate) fn require_absent(matches: &ArgMatches, ids: &[&str], needed: &str) -> Result<(), Error> {
    let Some(id) = ids.iter().find(|id| matches.value_source(id) == Some(ValueSource::CommandLine)) else {
        return Ok(());
    };
    let message = format!("--{} needs {needed}\n", id.replace('_', "-"));
    Err(clap::Error::raw(ErrorKind::ArgumentConflict, message).into())
}
