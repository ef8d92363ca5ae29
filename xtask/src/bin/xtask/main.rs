//! The development commands: `cargo xtask help` lists them.

mod bench;
mod cargo;
mod crosscheck;
mod fuzz;
mod imports;
mod lint;

use std::process::ExitCode;

use cargo::{cargo, run};
use clap::{Args, Parser};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The project's development commands.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build tessir-opt, optimised, and run it
    #[command(disable_help_flag = true)]
    Opt(Forwarded),
    /// The same for tessir-run
    #[command(disable_help_flag = true)]
    Run(Forwarded),
    /// Run the tests
    Test(Selection),
    /// Write the tests' expected outputs anew
    Bless(Selection),
    /// Check format, clippy, docs and layers
    Lint,
    /// Time the workloads, beside mlir-opt if it is on the PATH, and the growth of every pass
    Bench(bench::Flags),
    /// Put the file tests, the table of ops and random programs through MLIR 22
    Crosscheck(cargo::Binaries),
    /// Put random programs through random passes and back ends, and shrink those that go wrong
    Fuzz(fuzz::Flags),
}

#[derive(Args)]
struct Forwarded {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

#[derive(Args)]
struct Selection {
    /// The folder of one crate, such as ir-core [default: all]
    #[arg(value_name = "CRATE")]
    folder: Option<String>,
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Opt(Forwarded { arguments }) => return forward("tessir-opt", &arguments),
        Task::Run(Forwarded { arguments }) => return forward("tessir-run", &arguments),
        Task::Test(Selection { folder }) => run(&mut cargo::test(folder.as_deref())),
        Task::Bless(Selection { folder }) => run(cargo::test(folder.as_deref()).env("UPDATE_EXPECT", "1")),
        Task::Lint => lint::all(),
        Task::Bench(flags) => bench::run(&flags),
        Task::Crosscheck(binaries) => crosscheck::run(&binaries),
        Task::Fuzz(flags) => fuzz::run(&flags),
    };
    outcome.map_or_else(report, |()| ExitCode::SUCCESS)
}

/// Runs one of the driver's binaries in the user's folder, and passes its exit status on.
fn forward(binary: &str, arguments: &[String]) -> ExitCode {
    let mut command = cargo(&["run", "--release", "--package", "tessir-driver", "--bin", binary]);
    let is_built = cargo::release_folder().is_ok_and(|folder| cargo::binary_in(&folder, binary).exists());
    // Only the first build is long enough to be worth watching.
    match command.args(is_built.then_some("--quiet")).arg("--").args(arguments).status() {
        Ok(status) => ExitCode::from(status.code().map_or(1, |code| code as u8)),
        Err(error) => report(error.into()),
    }
}

fn report(error: Box<dyn std::error::Error + Send + Sync>) -> ExitCode {
    eprintln!("error: {error}");
    ExitCode::FAILURE
}
