//! The command line of a run tool.

use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, FromArgMatches, ValueEnum, ValueHint};
use tessir_analysis::interpret::Limits;
use tessir_native::Clang;

use crate::error::Error;
use crate::output::{require_apart, require_not_input};

#[derive(Args)]
pub(super) struct Flags {
    /// The MLIR text to read, or - for standard input
    #[arg(default_value = "-", value_hint = ValueHint::FilePath)]
    pub(super) input: PathBuf,
    /// The function to run
    #[arg(short, long, value_name = "NAME", default_value = "main")]
    pub(super) entry: String,
    /// Its next argument: a .npy file, or an attribute such as '7 : i32' or 'dense<[1, 2]> : tensor<2xi32>'
    #[arg(long = "arg", value_name = "VALUE", allow_hyphen_values = true)]
    pub(super) arguments: Vec<String>,
    /// The .npy file for its next result, which is then not printed
    #[arg(long = "result", value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub(super) results: Vec<PathBuf>,
    /// What runs the program
    #[arg(long, default_value = "interpreter")]
    pub(super) backend: Backend,
    /// Call the function this many times more, and show the times on standard error
    #[arg(long, value_name = "COUNT")]
    pub(super) time: Option<NonZeroU32>,
    /// Accept ops of unknown dialects, as long as none is reached
    #[arg(long)]
    pub(super) allow_unregistered_dialect: bool,
    /// Fail if a heap buffer is neither freed nor returned
    #[arg(long, help_heading = "The interpreter")]
    pub(super) check_leaks: bool,
    /// Show the allocations, bytes copied and peak heap, on standard error
    #[arg(long, help_heading = "The interpreter")]
    pub(super) stats: bool,
    #[command(flatten)]
    pub(super) limits: LimitFlags,
    #[command(flatten)]
    pub(super) compiling: CompileFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Backend {
    /// Checks every access to memory
    Interpreter,
    /// Machine code, with nothing installed
    Cranelift,
    /// The fastest machine code
    Clang,
}

#[derive(Args)]
#[command(next_help_heading = "Machine code")]
pub(super) struct CompileFlags {
    /// The number of threads that share the work of a large op
    #[arg(long, value_name = "COUNT", default_value = "1")]
    pub(super) threads: NonZeroU16,
    /// Let floating-point results differ in their last bits, for speed
    #[arg(long)]
    pub(super) fast_math: bool,
    /// Show the time of each pass and of the back end
    #[arg(long)]
    pub(super) mlir_timing: bool,
    #[command(flatten)]
    pub(super) clang: ClangFlag,
}

#[derive(Args)]
pub(crate) struct ClangFlag {
    /// The clang to run [default: $TESSIR_CLANG, or else one on the PATH]
    #[arg(long, value_name = "PROGRAM", value_hint = ValueHint::ExecutablePath)]
    clang: Option<PathBuf>,
}

impl ClangFlag {
    pub(crate) fn find(&self) -> tessir_native::Result<Clang> {
        self.clang.as_ref().map_or_else(Clang::find, Clang::at)
    }
}

/// The flags that mean something only to some back ends.
const RESTRICTED: &[(&[&str], &[Backend], &str)] = &[
    (&["check_leaks", "stats", "max_steps", "max_call_depth", "max_elements"], &[Backend::Interpreter], "interpreter"),
    (&["threads", "fast_math", "mlir_timing"], &[Backend::Cranelift, Backend::Clang], "cranelift or clang"),
    (&["clang"], &[Backend::Clang], "clang"),
];

impl Flags {
    pub(super) fn new(matches: &ArgMatches) -> Result<Self, Error> {
        let flags = Self::from_arg_matches(matches)?;
        for (ids, _, needed) in RESTRICTED.iter().filter(|(_, backends, _)| !backends.contains(&flags.backend)) {
            if let Some(id) = ids.iter().find(|id| matches.value_source(id) == Some(ValueSource::CommandLine)) {
                let message = format!("--{} needs --backend={needed}\n", id.replace('_', "-"));
                return Err(clap::Error::raw(ErrorKind::ArgumentConflict, message).into());
            }
        }
        flags.require_separate_files()?;
        Ok(flags)
    }

    /// A result may take the place of an argument, but not of the program or of another result.
    fn require_separate_files(&self) -> Result<(), Error> {
        for (position, path) in self.results.iter().enumerate() {
            require_not_input("--result", path, &self.input)?;
            for earlier in &self.results[..position] {
                require_apart("--result", path, earlier, "also the file of an earlier result")?;
            }
        }
        Ok(())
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
    pub(crate) fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.steps = self.max_steps;
        limits.call_depth = self.max_call_depth;
        limits.elements = self.max_elements;
        limits
    }
}

pub(super) fn command(name: &'static str, version: &'static str) -> Command {
    Flags::augment_args(Command::new(name))
        .version(version)
        .about("Runs a function of an MLIR program, in a checking interpreter or as machine code")
}
