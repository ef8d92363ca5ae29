//! Pipes text through a program, which may crash or hang.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use wait_timeout::ChildExt;

/// A program that takes longer than this is taken to hang.
const PATIENCE: Duration = Duration::from_secs(120);

/// How a program ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// With the status 0.
    Success,
    /// With the status 1, which the tools of tessir and MLIR give for an error that they have diagnosed.
    Refusal,
    /// With another status or a signal.
    Crash,
    /// It was killed for taking too long.
    Hang,
}

/// What a program did.
#[derive(Clone, Debug)]
pub struct Finished {
    /// How it ended.
    pub ending: Ending,
    /// Its standard output.
    pub output: String,
    /// Its standard error.
    pub messages: String,
}

impl Finished {
    /// The line that best tells why it failed.
    pub fn complaint(&self) -> String {
        let mut lines = self.messages.lines();
        match lines.find(|line| line.contains("error") || line.contains("panicked")) {
            Some(place) if place.contains("panicked") => format!("{place} {}", lines.next().unwrap_or_default()),
            Some(error) => error.into(),
            None => format!("{:?}", self.ending).to_lowercase(),
        }
    }

    /// The output, or the complaint if it did not succeed.
    pub fn into_output(self) -> io::Result<String> {
        if self.ending == Ending::Success { Ok(self.output) } else { Err(io::Error::other(self.complaint())) }
    }
}

/// Runs `program` with `input` as its standard input. It is an error only if it cannot be started.
pub fn pipe(program: &Path, arguments: &[&str], input: &str) -> io::Result<Finished> {
    // Files, unlike pipes, never make the child wait for this process.
    let mut stdin = tempfile::tempfile()?;
    let stdout = tempfile::tempfile()?;
    let stderr = tempfile::tempfile()?;
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let mut command = Command::new(program);
    command.args(arguments).env("NO_COLOR", "1").env("RUST_BACKTRACE", "0");
    let child = command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn();
    let mut child = child.map_err(|error| io::Error::other(format!("cannot run {}: {error}", program.display())))?;
    let ending = match child.wait_timeout(PATIENCE)?.map(|status| status.code()) {
        Some(Some(0)) => Ending::Success,
        Some(Some(1)) => Ending::Refusal,
        Some(_) => Ending::Crash,
        None => {
            child.kill()?;
            child.wait()?;
            Ending::Hang
        }
    };
    Ok(Finished { ending, output: contents(stdout)?, messages: contents(stderr)? })
}

fn contents(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
