//! `tessir-opt`: reads MLIR, runs passes on it and prints it.

mod compile;
mod emit;
mod expectations;
mod flags;
mod graphs;
mod machine;
mod missing;
mod observers;
mod passes;
mod records;
mod report;
mod statistics;

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::Command;
use clap_complete::Shell;
use tessir_ir_core::pass::{Log, PassDef, Pipeline, Record};
use tessir_ir_core::{Context, Diagnostic, Excerpt, Registry, Severity, Source};

use self::compile::Compiler;
use self::emit::Product;
use self::flags::{Flags, SPLIT_MARKER};
use self::machine::Backend;
use crate::diagnostics::{Renderer, show};
use crate::error::Error;
use crate::input::{self, is_standard_stream};
use crate::trace::{self, Clock};
use crate::{output, process};

/// A command like `tessir-opt`, over any dialects and passes.
#[derive(Debug)]
pub struct OptTool {
    name: &'static str,
    version: &'static str,
    registry: Registry,
    passes: Vec<&'static PassDef>,
}

impl OptTool {
    /// A command that knows the dialects of `registry`, and has a flag for each of `passes`.
    pub fn new(name: &'static str, version: &'static str, registry: Registry, passes: Vec<&'static PassDef>) -> Self {
        Self { name, version, registry, passes }
    }

    /// Does what the process's arguments ask, and gives the exit status: 0, or 1 after an error.
    pub fn main(self) -> ExitCode {
        process::run_main(self.name, || self.run().map_err(missing::explain))
    }

    fn run(self) -> Result<(), Error> {
        let mut command = flags::command(self.name, self.version, &self.passes);
        let matches = process::parse_flags(&mut command)?;
        let flags = Flags::new(&matches)?;
        if let Some(shell) = flags.completions {
            return output::write(&flags.output, &[completions(shell, &mut command, self.name)]);
        }
        if flags.show_dialects {
            let mut names: Vec<_> = self.registry.dialects().iter().map(|dialect| dialect.name()).collect();
            names.sort_unstable();
            return output::write(&flags.output, &["Available Dialects: ", &names.join(","), "\n"]);
        }
        if flags.list_passes {
            let lines: Vec<_> = self.passes.iter().map(|pass| format!("  --{}\n", pass.flag())).collect();
            return output::write(&flags.output, &lines);
        }
        for flag in flags.dumps.before.iter().chain(&flags.dumps.after) {
            PassDef::find(flag, &self.passes)?;
        }
        let mut specs = passes::requested(&matches, &self.passes)?;
        let target = machine::choose_targets(&flags, &mut specs)?;
        let mut pipeline = Pipeline::new();
        for spec in &specs {
            pipeline.add_spec(spec)?;
        }
        let backend = Backend::new(&flags, target)?;
        flags.records.require_matching_filters(self.passes.iter().copied().chain(pipeline.passes()))?;
        if flags.dumps.dump_pass_pipeline {
            show(format_args!("Pass Manager with {} passes:\n{pipeline}\n", pipeline.passes().len()));
        }

        let log_filter = trace::log_filter()?;
        // The progress line would be torn by anything else that is written meanwhile.
        let shows_progress = std::io::stderr().is_terminal() && log_filter.is_none() && !flags.dumps.are_wanted();
        let clock = Clock::start();
        let is_timed = shows_progress || flags.records.mlir_timing || flags.records.report.is_some();
        trace::subscribe(log_filter, is_timed.then(|| clock.clone()));

        let source = input::read(&flags.input)?;
        let cx = if flags.mlir_disable_threading {
            Context::with_threads(self.registry, NonZeroUsize::MIN)
        } else {
            Context::new(self.registry)
        };
        let log = Log::new(flags.records.topics());
        Invocation { flags, pipeline, backend, cx, source, log, clock, shows_progress }.run()
    }
}

fn completions(shell: Shell, command: &mut Command, name: &str) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, command, name, &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// The work on one input.
struct Invocation {
    flags: Flags,
    pipeline: Pipeline,
    backend: Option<Backend>,
    cx: Context,
    source: Source,
    log: Log,
    clock: Clock,
    shows_progress: bool,
}

impl Invocation {
    fn run(mut self) -> Result<(), Error> {
        let excerpts = match &self.flags.split_input_file {
            Some(marker) => self.source.split(marker),
            None => vec![Excerpt::from(&self.source)],
        };
        let compiler =
            Compiler { cx: &self.cx, flags: &self.flags, pipeline: &self.pipeline, backend: self.backend.as_ref() };
        let mut parts = Vec::new();
        let mut has_failed = false;
        for excerpt in excerpts {
            let first_entry = self.log.entries().len();
            let mut compile = || compiler.compile(excerpt, &mut self.log);
            let outcome = if self.shows_progress { trace::with_progress(&self.clock, compile) } else { compile() };
            has_failed |= !self.show_diagnostics(excerpt, first_entry, outcome.as_ref().err());
            if !parts.is_empty() {
                parts.push(Product::Text(format!("{SPLIT_MARKER}\n")));
            }
            parts.push(outcome.unwrap_or(Product::Text(String::new())));
        }

        records::write(&self.flags.records, &self.cx, &self.flags.input, self.source.name(), &self.log, &self.clock)?;
        let write = || output::write_with(&self.flags.output, |sink| parts.iter().try_for_each(|it| it.write_to(sink)));
        if !has_failed {
            return write();
        }
        if is_standard_stream(&self.flags.output) {
            // The parts that succeeded are shown. A failure to do so must not hide the earlier error.
            _ = write();
        }
        Err(Error::Diagnosed)
    }

    /// Shows the diagnostics of one excerpt, and returns whether it was free of errors.
    fn show_diagnostics(&self, excerpt: Excerpt, first_entry: usize, error: Option<&Diagnostic>) -> bool {
        let records = &self.flags.records;
        let logged = self.log.entries()[first_entry..].iter().filter_map(|entry| match entry.record() {
            Record::Diagnostic(diagnostic) => Some(diagnostic),
            Record::Passed(remark) if records.shows_passed(entry.pass()) => Some(remark),
            Record::Missed(remark) if records.shows_missed(entry.pass()) => Some(remark),
            _ => None,
        });
        let mut diagnostics: Vec<_> = logged.chain(error).cloned().collect();
        if let Some(strictness) = self.flags.checks.verify_diagnostics {
            diagnostics = expectations::mismatches(&self.cx, self.source.name(), excerpt, &diagnostics, strictness);
        }
        let renderer = Renderer::new(&self.cx, &self.source);
        diagnostics.iter().for_each(|diagnostic| renderer.show(diagnostic));
        diagnostics.iter().all(|diagnostic| diagnostic.severity() != Severity::Error)
    }
}
