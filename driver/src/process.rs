//! What every command does first and last: its flags, its stack and its exit status.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::process::ExitCode;

use clap::{ArgMatches, Command};
use tessir_ir_core::ReadError;
use tessir_ir_core::pass::STACK_SIZE;

use crate::diagnostics::{ERROR, show};
use crate::error::Error;

/// Runs a command on a stack that is deep enough for the deepest nesting, and shows its error.
pub(crate) fn run_main(name: &str, work: impl FnOnce() -> Result<(), Error> + Send) -> ExitCode {
    let outcome = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work);
        thread.map_err(Error::Thread)?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    match &error {
        Error::Diagnosed => {}
        Error::Write { cause, .. } if cause.kind() == ErrorKind::BrokenPipe => return ExitCode::SUCCESS,
        Error::Flags(message) => {
            _ = message.print();
            if !message.use_stderr() {
                return ExitCode::SUCCESS;
            }
        }
        Error::Source { name, cause: cause @ ReadError::Encoding { line, column } } => {
            show(format_args!("{name}:{line}:{column}: {ERROR}error:{ERROR:#} {cause}\n"));
        }
        _ => show(format_args!("{name}: {ERROR}error:{ERROR:#} {error}\n")),
    }
    ExitCode::FAILURE
}

/// Reads the process's arguments. `--help` and `--version` end the command as an [`Error::Flags`].
pub(crate) fn parse_flags(command: &mut Command) -> Result<ArgMatches, Error> {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    for argument in arguments.iter_mut().skip(1).take_while(|argument| *argument != "--") {
        if is_long_flag_with_one_dash(argument.as_encoded_bytes()) {
            *argument = ["-".as_ref(), argument.as_os_str()].into_iter().collect();
        }
    }
    Ok(command.try_get_matches_from_mut(arguments)?)
}

/// LLVM's tools take `-cse` for `--cse`.
fn is_long_flag_with_one_dash(argument: &[u8]) -> bool {
    matches!(argument, [b'-', first, second, ..] if first.is_ascii_alphabetic() && *second != b'=')
}
