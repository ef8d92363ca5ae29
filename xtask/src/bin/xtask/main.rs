//! The development commands: `cargo xtask help` lists them.

mod bench;
mod cargo;
mod crosscheck;
mod lint;
mod tools;
mod workloads;

use std::process::ExitCode;

use cargo::{cargo, run};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const HELP: &str = "\
usage: cargo xtask COMMAND

  opt ARGS...        build tessir-opt, optimised, and run it
  run ARGS...        the same for tessir-run
  test [CRATE]       run all tests, or those of one folder such as ir-core
  lint               check format, clippy, docs and layers
  bless [CRATE]      write the tests' expected outputs anew
  bench [NAME...]    time the workloads, beside mlir-opt if it is on the PATH
  crosscheck         put the file tests and random programs through MLIR";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["opt", ref rest @ ..] => return forward("tessir-opt", rest),
        ["run", ref rest @ ..] => return forward("tessir-run", rest),
        ["test", ref folder @ ..] if folder.len() <= 1 => run(&mut cargo::test(folder.first().copied())),
        ["bless", ref folder @ ..] if folder.len() <= 1 => {
            run(cargo::test(folder.first().copied()).env("UPDATE_EXPECT", "1"))
        }
        ["lint"] => lint::all(),
        ["bench", ref names @ ..] => bench::run(names),
        ["crosscheck"] => crosscheck::run(),
        [] | ["help" | "--help" | "-h"] => {
            println!("{HELP}");
            Ok(())
        }
        _ => Err(format!("`{}` is no command\n\n{HELP}", arguments.join(" ")).into()),
    };
    outcome.map_or_else(report, |()| ExitCode::SUCCESS)
}

/// Runs one of the driver's binaries in the user's folder, and passes its exit status on.
fn forward(binary: &str, arguments: &[&str]) -> ExitCode {
    let mut command = cargo(&["run", "--release", "--package", "tessir-driver", "--bin", binary]);
    let is_built = cargo::release_binary(binary).is_ok_and(|path| path.exists());
    // Only the first build is long enough to be worth watching.
    match command.args(is_built.then_some("--quiet")).arg("--").args(arguments).status() {
        Ok(status) => ExitCode::from(status.code().map_or(1, |code| code as u8)),
        Err(error) => report(error.into()),
    }
}

fn report(error: Box<dyn std::error::Error>) -> ExitCode {
    eprintln!("error: {error}");
    ExitCode::FAILURE
}
