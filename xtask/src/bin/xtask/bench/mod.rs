//! Times `tessir-opt`: whole processes, the fastest of three runs.

mod growth;
mod race;
mod workloads;

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand};
use workloads::{WORKLOADS, Workload};
use xtask::tools;

use crate::Result;
use crate::cargo::Binaries;

const RUNS: usize = 3;
const LARGE_LINES: usize = 400_000;

/// The name under which [`growth`] is asked for.
const EVERY_PASS: &str = "every-pass";

#[derive(Args)]
pub struct Flags {
    /// The workloads to time [default: all]
    #[arg(value_parser = PossibleValuesParser::new(WORKLOADS.iter().map(|workload| workload.name).chain([EVERY_PASS])))]
    names: Vec<String>,
    #[command(flatten)]
    binaries: Binaries,
    #[command(subcommand)]
    special: Option<Special>,
}

/// What runs only when it is asked for.
#[derive(Subcommand)]
enum Special {
    /// Time compiled pretrained models; needs the packages of xtask/race/requirements.txt
    Race {
        /// The models to time [default: all]
        models: Vec<String>,
    },
}

pub fn run(flags: &Flags) -> Result {
    let is_wanted = |name: &str| flags.names.is_empty() || flags.names.iter().any(|wanted| wanted == name);
    let opt = flags.binaries.tools()?.opt;
    if let Some(Special::Race { models }) = &flags.special {
        return race::start(&opt, models);
    }
    let workloads: Vec<_> = WORKLOADS.iter().filter(|workload| is_wanted(workload.name)).collect();
    if !workloads.is_empty() {
        println!("{:<18} {:>12} {:>16}   beside mlir-opt", "workload", "400k lines", "10x input takes");
    }
    for workload in workloads {
        show(&opt, workload)?;
    }
    if is_wanted(EVERY_PASS) {
        growth::run(&opt)?;
    }
    Ok(())
}

fn show(opt: &Path, workload: &Workload) -> Result {
    let time = |tool: &Path, lines| seconds(tool, workload.flags, &workload.text(lines));
    let small = time(opt, LARGE_LINES / 10)?;
    let large = time(opt, LARGE_LINES)?;
    let lines = workload.compared_lines;
    let comparison = match tools::find("mlir-opt") {
        Some(theirs) => format!("{:.1}x as fast on {lines} lines", time(&theirs, lines)? / time(opt, lines)?),
        None => "(not on the PATH)".into(),
    };
    println!("{:<18} {large:>10.2} s {:>15.1}x   {comparison}", workload.name, large / small);
    Ok(())
}

fn seconds(tool: &Path, flags: &[&str], text: &str) -> Result<f64> {
    let folder = tempfile::tempdir()?;
    let input = folder.path().join("in.mlir");
    let output = folder.path().join("out.mlir");
    fs::write(&input, text)?;
    let mut fastest = f64::INFINITY;
    for _ in 0..RUNS {
        let start = Instant::now();
        if !Command::new(tool).arg(&input).args(flags).arg("-o").arg(&output).output()?.status.success() {
            return Err(format!("{} {} failed", tool.display(), flags.join(" ")).into());
        }
        fastest = fastest.min(start.elapsed().as_secs_f64());
    }
    Ok(fastest)
}
