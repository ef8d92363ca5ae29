//! Times `tessir-opt` on the workloads: whole processes, the fastest of three runs.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use crate::workloads::{WORKLOADS, Workload};
use crate::{Result, cargo, tools};

const RUNS: usize = 3;
const LARGE_LINES: usize = 400_000;

pub fn run(names: &[&str]) -> Result {
    if let Some(unknown) = names.iter().find(|name| WORKLOADS.iter().all(|workload| workload.name != **name)) {
        let known: Vec<_> = WORKLOADS.iter().map(|workload| workload.name).collect();
        return Err(format!("there is no workload `{unknown}`, only {}", known.join(", ")).into());
    }
    let (ours, theirs) = (cargo::built("tessir-opt")?, tools::mlir_tool("mlir-opt"));
    println!("{:<18} {:>12} {:>16}   beside mlir-opt", "workload", "400k lines", "10x input takes");
    for workload in WORKLOADS.iter().filter(|workload| names.is_empty() || names.contains(&workload.name)) {
        let (small, large) = (seconds(&ours, workload, LARGE_LINES / 10)?, seconds(&ours, workload, LARGE_LINES)?);
        let lines = workload.compared_lines;
        let comparison = match &theirs {
            Some(theirs) => {
                let ratio = seconds(theirs, workload, lines)? / seconds(&ours, workload, lines)?;
                format!("{ratio:.1}x as fast on {lines} lines")
            }
            None => "(not on the PATH)".into(),
        };
        println!("{:<18} {large:>10.2} s {:>15.1}x   {comparison}", workload.name, large / small);
    }
    Ok(())
}

fn seconds(tool: &Path, workload: &Workload, lines: usize) -> Result<f64> {
    let folder = tempfile::tempdir()?;
    let (input, output) = (folder.path().join("in.mlir"), folder.path().join("out.mlir"));
    fs::write(&input, workload.text(lines))?;
    (0..RUNS).try_fold(f64::INFINITY, |fastest, _| {
        let start = Instant::now();
        if !Command::new(tool).arg(&input).args(workload.flags).arg("-o").arg(&output).status()?.success() {
            return Err(format!("{} failed on {}", tool.display(), workload.name).into());
        }
        Ok(fastest.min(start.elapsed().as_secs_f64()))
    })
}
