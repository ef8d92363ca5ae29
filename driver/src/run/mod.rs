//! `tessir-run`: runs a function of an MLIR program, in the interpreter or as machine code.

mod compiled;
mod flags;
mod interpreted;
mod npy;
mod timing;

use std::io::{self, BufWriter, IsTerminal};
use std::process::ExitCode;

use tessir_analysis::array::Array;
use tessir_analysis::interpret::Interpreter;
use tessir_ir_core::{Context, Diagnostic, Ir, Location, Op, ParseOptions, Registry, Source, Type};

use self::flags::{Backend, Flags};
use crate::diagnostics::Renderer;
use crate::error::Error;
use crate::trace::{self, Clock};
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
            let flags = Flags::new(&process::parse_flags(&mut flags::command(self.name, self.version))?)?;
            let log_filter = trace::log_filter()?;
            let is_compiling = flags.backend != Backend::Interpreter;
            let shows_progress = is_compiling && io::stderr().is_terminal() && log_filter.is_none();
            let clock = Clock::start();
            trace::subscribe(log_filter, (shows_progress || flags.compiling.mlir_timing).then(|| clock.clone()));
            let source = input::read(&flags.input)?;
            Invocation { flags, cx: Context::new(self.registry), source, clock, shows_progress }.run()
        })
    }
}

/// The work on one input.
struct Invocation {
    flags: Flags,
    cx: Context,
    source: Source,
    clock: Clock,
    shows_progress: bool,
}

impl Invocation {
    fn run(&self) -> Result<(), Error> {
        let mut options = ParseOptions::default();
        options.allow_unregistered = self.flags.allow_unregistered_dialect;
        let mut ir = Ir::new(&self.cx);
        let parsed = tracing::info_span!("phase", name = %"parse").in_scope(|| ir.parse_source(&self.source, &options));
        let module = parsed.map_err(|fault| self.refuse(&[fault]))?;
        let arguments = self.prepare_call(&ir, module)?;
        match self.flags.backend {
            Backend::Interpreter => self.interpret(&ir, module, &arguments),
            _ => self.compile_and_call(ir, module, &arguments),
        }
    }

    /// Reads the arguments, and holds them and the files for results against the entry's type before any long work.
    fn prepare_call(&self, ir: &Ir, module: Op) -> Result<Vec<Array>, Error> {
        let Flags { entry, arguments, results: files, .. } = &self.flags;
        let (inputs, results) =
            Interpreter::new(ir, module).signature(entry).map_err(|stop| self.refuse(&[stop.into()]))?;
        let location = find_entry(ir, module, entry).map_or(Location::UNKNOWN, |function| function.location(ir));
        let refuse = |message: String| self.refuse(&[Diagnostic::error(location, format!("@{entry} {message}"))]);
        if arguments.len() != inputs.len() {
            let wanted = counted(inputs.len(), "argument");
            return Err(refuse(format!("takes {wanted}, but is given {}", arguments.len())));
        }
        if !files.is_empty() && files.len() != results.len() {
            let wanted = counted(results.len(), "result");
            return Err(refuse(format!("has {wanted}, but --result names {}", files.len())));
        }
        if let Some((ty, _)) = results.iter().zip(files).find(|&(&ty, _)| !npy::can_hold(ir, ty)) {
            return Err(refuse(format!("has a result of type '{}', which no .npy file can hold", ty.to_text(ir))));
        }
        let mut arrays = Vec::new();
        for (position, (text, &ty)) in arguments.iter().zip(inputs).enumerate() {
            let array = if text.ends_with(".npy") { npy::read(text.as_ref())? } else { self.attribute(text, ty)? };
            if !array.fits(ir, ty) {
                let given = array.type_name();
                let wanted = ty.to_text(ir);
                return Err(refuse(format!("takes '{wanted}' as argument #{position}, but '{text}' is '{given}'")));
            }
            arrays.push(array);
        }
        Ok(arrays)
    }

    /// An argument may leave out its type if the function declares that very type.
    fn attribute(&self, text: &str, ty: Type) -> Result<Array, Error> {
        let invalid = |cause: String| Error::Argument { text: text.into(), cause };
        let parse = |text: &str| self.cx.parse_attr(text, &ParseOptions::default());
        let attr = parse(&format!("{text} : {}", ty.to_text(&self.cx))).or_else(|_| parse(text));
        let attr = attr.map_err(|error| invalid(error.message().into()))?;

        // A short splat can stand for gigabytes, so it is held against the limit before it is written out.
        let count = attr.as_elements(&self.cx).map(|elements| elements.len() as u64);
        let limit = self.flags.limits.limits().elements;
        if self.flags.backend == Backend::Interpreter && count.is_some_and(|count| count > limit) {
            return Err(invalid(format!("it is over the limit of {limit} elements, which --max-elements raises")));
        }
        Array::from_attr(&self.cx, attr).ok_or_else(|| match count {
            Some(count) => invalid(format!("its {count} elements do not fit in memory")),
            None => invalid("it is not a number or a dense array of numbers".into()),
        })
    }

    fn save(&self, results: &[Array]) -> Result<(), Error> {
        self.flags.results.iter().zip(results).try_for_each(|(path, array)| npy::write(path, array))
    }

    fn refuse(&self, diagnostics: &[Diagnostic]) -> Error {
        diagnostics.iter().for_each(|diagnostic| Renderer::new(&self.cx, &self.source).show(diagnostic));
        Error::Diagnosed
    }
}

fn find_entry(ir: &Ir, module: Op, name: &str) -> Option<Op> {
    module.regions(ir)[0].ops(ir).find(|op| op.symbol_name(ir) == Some(name))
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A person sees each line as it is printed; a file or pipe gets large writes.
fn standard_output() -> BufWriter<io::Stdout> {
    if io::stdout().is_terminal() { BufWriter::with_capacity(0, io::stdout()) } else { BufWriter::new(io::stdout()) }
}

fn write_error(cause: io::Error) -> Error {
    Error::Write { path: "-".into(), cause }
}
