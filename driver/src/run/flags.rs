//! The command line of a run tool.

use std::path::PathBuf;

use clap::{Args, Command, ValueHint};
use tessir_analysis::interpret::Limits;

#[derive(Args)]
pub(super) struct Flags {
    /// The MLIR text to read, or - for standard input
    #[arg(default_value = "-", value_hint = ValueHint::FilePath)]
    pub(super) input: PathBuf,
    /// The function to run
    #[arg(short, long, value_name = "NAME", default_value = "main")]
    pub(super) entry: String,
    /// Its next argument, such as '7 : i32' or, for a tensor or memref, 'dense<[1, 2]> : tensor<2xi32>'
    #[arg(long = "arg", value_name = "ATTRIBUTE", allow_hyphen_values = true)]
    pub(super) arguments: Vec<String>,
    /// Fail if a heap buffer is neither freed nor returned
    #[arg(long)]
    pub(super) check_leaks: bool,
    /// Show the allocations, bytes copied and peak heap, on standard error
    #[arg(long)]
    pub(super) stats: bool,
    /// Accept ops of unknown dialects, as long as none is reached
    #[arg(long)]
    pub(super) allow_unregistered_dialect: bool,
    #[command(flatten)]
    pub(super) limits: LimitFlags,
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
    pub(crate) fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        (limits.steps, limits.call_depth, limits.elements) = (self.max_steps, self.max_call_depth, self.max_elements);
        limits
    }
}

pub(super) fn command(name: &'static str, version: &'static str) -> Command {
    Flags::augment_args(Command::new(name))
        .version(version)
        .about("Runs a function of an MLIR program, and checks its use of memory")
}
