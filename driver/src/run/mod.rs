//! `tessir-run`: runs a function of an MLIR program, and checks its use of memory.

mod flags;

use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;

use clap::FromArgMatches;
pub(crate) use flags::{LIMIT_ADVICE, LimitFlags};
use tessir_analysis::interpret::{Cause, Interpreter, Run, Statistics, Stop};
use tessir_ir_core::{Attr, Context, Diagnostic, Ir, ParseOptions, Registry, Source, Type};

use self::flags::Flags;
use crate::diagnostics::{Renderer, show};
use crate::error::Error;
use crate::{input, process};

/// A command like `tessir-run`, over any dialects.
#[derive(Debug)]
pub struct RunTool {
    name: &'static str,
    version: &'static str,
    registry: Registry,
}

impl RunTool {
    /// A command that knows the dialects of `registry`, and runs the ops that have a model there.
    pub fn new(name: &'static str, version: &'static str, registry: Registry) -> Self {
        Self { name, version, registry }
    }

    /// Does what the process's arguments ask, and gives the exit status: 0, or 1 after an error.
    pub fn main(self) -> ExitCode {
        process::run_main(self.name, || {
            let flags = Flags::from_arg_matches(&process::parse_flags(&mut flags::command(self.name, self.version))?)?;
            let source = input::read(&flags.input)?;
            Invocation { flags, cx: Context::new(self.registry), source }.run()
        })
    }
}

/// The work on one input.
struct Invocation {
    flags: Flags,
    cx: Context,
    source: Source,
}

impl Invocation {
    fn run(&self) -> Result<(), Error> {
        let Flags { entry, limits, .. } = &self.flags;
        let mut ir = Ir::new(&self.cx);
        let module = ir.parse_source(&self.source, &self.parse_options()).map_err(|it| self.refuse(&[it]))?;
        let interpreter = Interpreter::new(&ir, module).with_limits(limits.limits());
        let (inputs, results) = interpreter.signature(entry).map_err(|stop| self.stopped(stop))?;
        let arguments = self.arguments(inputs)?;

        let mut output = standard_output();
        let run = interpreter.run_printing(entry, &arguments, &mut output);
        let shown = run
            .as_ref()
            .map_or(Ok(()), |run| self.show_results(&mut output, run, results))
            .and_then(|()| output.flush());
        let run = run.map_err(|stop| self.stopped(stop))?;
        shown.map_err(write_error)?;
        if self.flags.stats {
            show_statistics(run.statistics);
        }
        if self.flags.check_leaks && !run.leaks.is_empty() { Err(self.refuse(&run.leaks)) } else { Ok(()) }
    }

    fn parse_options(&self) -> ParseOptions {
        let mut options = ParseOptions::default();

        options.allow_unregistered = self.flags.allow_unregistered_dialect;
        options
    }

    /// An argument may leave out its type if the function declares that very type.
    fn arguments(&self, types: &[Type]) -> Result<Vec<Attr>, Error> {
        let parse = |text: &str| self.cx.parse_attr(text, &ParseOptions::default());
        let argument = |(position, text): (usize, &String)| {
            let typed = types.get(position).and_then(|ty| parse(&format!("{text} : {}", ty.to_text(&self.cx))).ok());
            typed.map_or_else(|| parse(text), Ok).map_err(|cause| Error::Argument { text: text.clone(), cause })
        };
        self.flags.arguments.iter().enumerate().map(argument).collect()
    }

    fn show_results(&self, output: &mut impl Write, run: &Run, types: &[Type]) -> io::Result<()> {
        run.results.iter().zip(types).try_for_each(|(value, &ty)| writeln!(output, "{}", value.display(&self.cx, ty)))
    }

    fn stopped(&self, stop: Stop) -> Error {
        match stop.cause() {
            Cause::Output(kind) => write_error(kind.into()),
            Cause::Limit => self.refuse(&[stop.clone().with_note(stop.diagnostic().location(), LIMIT_ADVICE).into()]),
            _ => self.refuse(&[stop.into()]),
        }
    }

    fn refuse(&self, diagnostics: &[Diagnostic]) -> Error {
        diagnostics.iter().for_each(|diagnostic| Renderer::new(&self.cx, &self.source).show(diagnostic));
        Error::Diagnosed
    }
}

/// A person sees each line as it is printed; a file or pipe gets large writes.
fn standard_output() -> BufWriter<io::Stdout> {
    if io::stdout().is_terminal() { BufWriter::with_capacity(0, io::stdout()) } else { BufWriter::new(io::stdout()) }
}

fn write_error(cause: io::Error) -> Error {
    Error::Write { path: "-".into(), cause }
}

fn show_statistics(statistics: Statistics) {
    let Statistics { steps, allocations, bytes_allocated, bytes_copied, peak_heap, .. } = statistics;
    show(format_args!(
        "steps: {steps}\nallocations: {allocations}\nbytes allocated: {bytes_allocated}\n\
         bytes copied: {bytes_copied}\npeak heap: {peak_heap}\n"
    ));
}
