//! Runs the [fuzzer](xtask::fuzz) on several threads, and writes a small file for each kind of failure.

use std::collections::BTreeMap;
use std::fs;
use std::num::NonZero;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use clap::{Args, ValueEnum};
use xtask::fuzz::{Finding, Fuzzer, Outcome, Symptom};
use xtask::programs::{Family, parse_seeds};

use crate::Result;
use crate::cargo::Binaries;

/// The name of the back end that every program is compared with anyway.
const INTERPRETER: &str = "interpreter";

#[derive(Args)]
pub struct Flags {
    /// Start no case after this time
    #[arg(long, default_value_t = 60)]
    seconds: u64,
    /// The seeds to try, in order
    #[arg(long, value_name = "FROM..TO", value_parser = parse_seeds, default_value = "0..1000000000")]
    seeds: Range<u64>,
    /// Make only these kinds of program
    #[arg(long, value_delimiter = ',')]
    families: Vec<Family>,
    /// Draw only these passes
    #[arg(long, value_delimiter = ',')]
    passes: Vec<String>,
    /// The back ends of tessir-run to compare; `interpreter` alone runs no machine code
    #[arg(long, value_delimiter = ',', default_value = "cranelift")]
    backends: Vec<String>,
    /// Shrink this many programs for each kind of failure
    #[arg(long, value_name = "COUNT", default_value_t = 1)]
    shrink: usize,
    /// Where to write the programs that fail
    #[arg(long, value_name = "FOLDER", default_value = "target/fuzz")]
    findings: PathBuf,
    /// How many cases run at once [default: one for each processor]
    #[arg(long, value_name = "COUNT")]
    jobs: Option<NonZero<usize>>,
    #[command(flatten)]
    binaries: Binaries,
}

struct Campaign<'a> {
    flags: &'a Flags,
    fuzzer: Fuzzer,
    start: Instant,
    next_seed: AtomicU64,
    cases: AtomicU64,
    /// How often each kind of failure has been seen.
    counts: Mutex<BTreeMap<(String, Symptom, String), usize>>,
    /// How often each pass has changed a program, and each back end has run one.
    exercised: Mutex<BTreeMap<String, usize>>,
}

pub fn run(flags: &Flags) -> Result {
    let backends = flags.backends.iter().filter(|&backend| backend != INTERPRETER).cloned().collect();
    let mut fuzzer = Fuzzer::new(flags.binaries.tools()?, backends)?;
    if !flags.passes.is_empty() {
        fuzzer.focus_on(&flags.passes)?;
    }
    let exercised = Mutex::new(fuzzer.passes().iter().map(|pass| (pass.flag.clone(), 0)).collect());
    let campaign = Campaign {
        flags,
        fuzzer,
        start: Instant::now(),
        next_seed: flags.seeds.start.into(),
        cases: 0.into(),
        counts: Mutex::default(),
        exercised,
    };
    let jobs = flags.jobs.map_or_else(std::thread::available_parallelism, Ok)?;
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs.get()).map(|_| scope.spawn(|| campaign.work())).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("a worker does not panic"))
    })?;
    campaign.conclude()
}

impl Campaign<'_> {
    fn work(&self) -> Result {
        let families = if self.flags.families.is_empty() { Family::value_variants() } else { &self.flags.families };
        while self.start.elapsed() < Duration::from_secs(self.flags.seconds) {
            let seed = self.next_seed.fetch_add(1, Ordering::Relaxed);
            if !self.flags.seeds.contains(&seed) {
                break;
            }
            let family = families[seed as usize % families.len()];
            let Outcome { findings, exercised } = self.fuzzer.test(family, seed)?;
            for name in exercised {
                *self.exercised.lock().expect("a worker does not panic").entry(name).or_default() += 1;
            }
            for (number, finding) in findings.into_iter().enumerate() {
                self.record(finding, &format!("{family:?}-{seed}-{number}.mlir").to_lowercase())?;
            }
            self.cases.fetch_add(1, Ordering::Relaxed);
        }
        Ok(())
    }

    fn record(&self, finding: Finding, name: &str) -> Result {
        let seconds = self.start.elapsed().as_secs();
        let count = {
            let mut counts = self.counts.lock().expect("a worker does not panic");
            *counts.entry(finding.key()).and_modify(|count| *count += 1).or_insert(1)
        };
        if count > self.flags.shrink.max(1) {
            return Ok(());
        }
        let path = self.flags.findings.join(name);
        fs::create_dir_all(&self.flags.findings)?;
        // Shrinking takes a while, and the run may be interrupted.
        fs::write(&path, finding.to_file())?;
        let finding = if self.flags.shrink > 0 { self.fuzzer.shrink(finding)? } else { finding };
        fs::write(&path, finding.to_file())?;
        let Finding { trial, failure, program } = &finding;
        let lines = program.lines().count();
        println!("{} ({lines} lines, after {seconds} s)", path.display());
        println!("  {trial}\n  {:?}: {}", failure.symptom, failure.detail);
        Ok(())
    }

    fn conclude(self) -> Result {
        let counts = self.counts.into_inner()?;
        let exercised = self.exercised.into_inner()?;
        let steps: usize = exercised.values().sum();
        let seconds = self.start.elapsed().as_secs();
        println!("{} programs and {steps} checked steps in {seconds} s", self.cases.into_inner());
        let idle: Vec<_> = exercised.into_iter().filter(|&(_, count)| count == 0).map(|(name, _)| name).collect();
        if !idle.is_empty() {
            println!("these changed no program: {}", idle.join(", "));
        }
        for ((trial, symptom, message), count) in &counts {
            println!("{count:>6} {trial}: {symptom:?} {message}");
        }
        if counts.is_empty() { Ok(()) } else { Err(format!("{} kinds of failure", counts.len()).into()) }
    }
}
