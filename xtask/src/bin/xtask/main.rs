//! The development commands: `cargo xtask help` lists them.

mod bench;
mod cargo;
mod crosscheck;
mod fuzz;
mod imports;
mod lint;

use std::io::{self, Write};
use std::process::{Command, ExitCode, Stdio};

use cargo::{cargo, run};
use clap::{Args, Parser};
use xtask::filetest::files_with_extension;
use xtask::programs::Family;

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
    /// Run the tests and the examples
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
    /// Print the random program that a test or the fuzzer names by its family and seed
    Program { family: Family, seed: u64 },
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
        Task::Test(Selection { folder }) => test(folder.as_deref()),
        Task::Bless(Selection { folder }) => run(cargo::test(folder.as_deref()).env("UPDATE_EXPECT", "1")),
        Task::Lint => lint::all(),
        Task::Bench(flags) => bench::run(&flags),
        Task::Crosscheck(binaries) => crosscheck::run(&binaries),
        Task::Fuzz(flags) => fuzz::run(&flags),
        Task::Program { family, seed } => io::stdout().write_all(family.program(seed).as_bytes()).map_err(Into::into),
    };
    outcome.map_or_else(report, |()| ExitCode::SUCCESS)
}

fn test(folder: Option<&str>) -> Result {
    run(cargo::test(folder).arg("--no-fail-fast"))?;
    let layers = xtask::LAYERS.into_iter().filter(|layer| folder.is_none_or(|folder| folder.ends_with(layer)));
    // An example of one file has no tests of its own. Cargo has built it, and it must run to its end.
    for layer in layers {
        let examples = cargo::root().join(layer).join("examples");
        for file in files_with_extension(&examples, "rs").iter().filter(|file| file.parent() == Some(&examples)) {
            let name = file.file_stem().unwrap_or_default().to_string_lossy();
            let example = cargo::binary_in(&cargo::profile_folder("debug")?.join("examples"), &name);
            run(Command::new(example).stdout(Stdio::null()))?;
        }
    }
    Ok(())
}

/// Runs one of the driver's binaries in the user's folder, and passes its exit status on.
fn forward(binary: &str, arguments: &[String]) -> ExitCode {
    let mut command = cargo(&["run", "--release", "--package", "tessir-driver", "--bin", binary]);
    let is_built = cargo::profile_folder("release").is_ok_and(|folder| cargo::binary_in(&folder, binary).exists());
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
