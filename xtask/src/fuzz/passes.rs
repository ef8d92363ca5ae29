//! The passes and options that `tessir-opt --help` lists, so that a pass joins by being registered.

use std::io;
use std::path::Path;

use fastrand::Rng;

use crate::process::pipe;

/// Options with these words in their names make a claim about the program that may be false, or ask for more
/// output. They are never set.
const LEFT_ALONE: [&str; 4] = ["assume-", "noalias", "test-", "time-"];

/// What is tried for an option that is neither a flag nor a choice.
const NUMBERS: [&str; 8] = ["0", "1", "2", "3", "4", "8", "16", "128"];

/// A registered pass or pipeline.
#[derive(Clone, Debug)]
pub struct Pass {
    /// Its name, without dashes in front.
    pub flag: String,
    options: Vec<PassOption>,
}

#[derive(Clone, Debug)]
struct PassOption {
    name: String,
    values: Vec<String>,
}

impl Pass {
    /// Every pass of the `tessir-opt` at `opt`.
    pub fn all(opt: &Path) -> io::Result<Vec<Self>> {
        let help = pipe(opt, &["--help"], "")?.into_output()?;
        let mut passes = Vec::<Self>::new();
        for line in help.lines().map(str::trim) {
            if let Some(flag) = line.strip_prefix("--").and_then(|rest| rest.strip_suffix("[=<OPTIONS>]")) {
                passes.push(Self { flag: flag.into(), options: Vec::new() });
            } else if let Some(pass) = passes.last_mut()
                && let Some((name, default)) = line.split_once('=')
                && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-')
                && !LEFT_ALONE.iter().any(|word| name.contains(word))
            {
                pass.options.push(PassOption { name: name.into(), values: values(opt, &pass.flag, name, default)? });
            }
        }
        if passes.is_empty() {
            return Err(io::Error::other(format!("`{} --help` lists no pass", opt.display())));
        }
        Ok(passes)
    }

    /// Whether the pass only prints the answers of an analysis, for tests. As in MLIR, its name says so.
    pub fn is_for_tests(&self) -> bool {
        self.flag.starts_with("test-")
    }

    /// The flag with some of its options set at random. The pass may not accept them.
    pub(super) fn with_random_options(&self, rng: &mut Rng) -> String {
        let mut settings = Vec::new();
        for PassOption { name, values } in &self.options {
            // About two options are set, but even a pass's only one keeps its default half of the time.
            if rng.usize(..self.options.len() + 3) < 2 {
                settings.push(format!("{name}={}", values[rng.usize(..values.len())]));
            }
        }
        if settings.is_empty() { format!("--{}", self.flag) } else { format!("--{}={}", self.flag, settings.join(" ")) }
    }
}

/// The values worth trying for an option. The error for a wrong choice lists the right ones.
fn values(opt: &Path, flag: &str, name: &str, default: &str) -> io::Result<Vec<String>> {
    match default {
        "true" => return Ok(vec!["false".into()]),
        "false" => return Ok(vec!["true".into()]),
        _ if name.ends_with("types") => return Ok(vec!["f16".into(), "bf16".into()]),
        _ if default.parse::<f64>().is_ok() => {}
        _ => {
            let complaint = pipe(opt, &[&format!("--{flag}={name}=?")], "")?.complaint();
            if let Some((_, choices)) = complaint.split_once("expected one of: ") {
                return Ok(choices.split(", ").map(String::from).collect());
            }
        }
    }
    Ok(NUMBERS.map(String::from).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_of_one_option_is_drawn_with_and_without_it() {
        let option = PassOption { name: "only".into(), values: vec!["true".into()] };
        let pass = Pass { flag: "pass".into(), options: vec![option] };
        let rng = &mut Rng::with_seed(0);
        let flags: Vec<_> = (0..20).map(|_| pass.with_random_options(rng)).collect();
        assert!(flags.contains(&"--pass".into()));
        assert!(flags.contains(&"--pass=only=true".into()));
    }
}
