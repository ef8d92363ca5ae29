//! Runs a command and collects what it does.

use std::io::Write;
use std::process::{Command, Stdio};

/// A function that `--cse` and `--canonicalize` can both improve.
pub const SUMS: &str = "\
func.func @sums(%x: i32) -> (i32, i32) {
  %zero = arith.constant 0 : i32
  %a = arith.addi %x, %zero : i32
  %b = arith.addi %x, %zero : i32
  return %a, %b : i32, i32
}
";

#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// The output of a command that must have succeeded in silence.
    #[track_caller]
    pub fn output(self) -> String {
        assert_eq!((self.status, self.stderr.as_str()), (Some(0), ""));
        self.stdout
    }

    /// What a command that must have succeeded said on the side.
    #[track_caller]
    pub fn messages(self) -> String {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self.stderr
    }

    /// The complaint of a command that must have failed.
    #[track_caller]
    pub fn complaint(self) -> String {
        assert_eq!(self.status, Some(1), "{}", self.stderr);
        self.stderr
    }
}

/// `tessir-opt`, with none of the settings that the environment may hold.
pub fn opt_command(flags: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tessir-opt"));
    command.args(flags).env_remove("TESSIR_LOG").env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn finish(command: &mut Command, input: impl AsRef<[u8]>) -> Outcome {
    let mut child = command.spawn().unwrap();
    // A command that refuses its flags ends without reading.
    _ = child.stdin.take().unwrap().write_all(input.as_ref());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

pub fn opt(flags: &[&str], input: impl AsRef<[u8]>) -> Outcome {
    finish(&mut opt_command(flags), input)
}
