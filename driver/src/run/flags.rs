//! The command line of a run tool.

use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;

use clap::{ArgMatches, Args, Command, FromArgMatches, ValueEnum, ValueHint};

use crate::error::Error;
use crate::flags::{ClangFlag, LimitFlags, require_absent};
use crate::output::{require_apart, require_not_input};

#[derive(Args)]
pub(super) struct Flags {
    /// The MLIR text or bytecode to read, or - for standard input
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

impl Flags {
    pub(super) fn new(matches: &ArgMatches) -> Result<Self, Error> {
        let flags = Self::from_arg_matches(matches)?;
        if flags.backend == Backend::Interpreter {
            require_absent(matches, &["threads", "fast_math", "mlir_timing"], "--backend=cranelift or clang")?;
        } else {
            require_absent(matches, &["check_leaks", "stats"], "--backend=interpreter")?;
            require_absent(matches, LimitFlags::IDS, "--backend=interpreter")?;
        }
        if flags.backend != Backend::Clang {
            require_absent(matches, &["clang"], "--backend=clang")?;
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

pub(super) fn command(name: &'static str, version: &'static str) -> Command {
    Flags::augment_args(Command::new(name))
        .version(version)
        .about("Runs a function of an MLIR program, in a checking interpreter or as machine code")
}
