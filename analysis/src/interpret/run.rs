//! The entry point: calls one function and reports what it did.

use std::io::Write;

use tessir_ir_core::{Attr, Diagnostic, Ir, Op, Symbols, Type};

use super::memory::Home;
use super::{Cause, Datum, Machine, Outcome, Statistics, Stop};

/// The types of a function's arguments and results.
type Signature<'ir> = (&'ir [Type], &'ir [Type]);

/// How far a run may go before it is stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Ops that run, and elements that they make or copy.
    pub steps: u64,
    /// Calls in progress at one time.
    pub call_depth: u32,
    /// Elements in all live buffers and any one tensor.
    pub elements: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { steps: 1_000_000_000, call_depth: 10_000, elements: 1 << 26 }
    }
}

/// Native stack for a call from within a few regions, in an unoptimised build.
const STACK_PER_CALL: usize = 16 << 10;

/// Native stack to compile and run one function whose regions nest as deeply as they may.
const STACK_PER_FUNCTION: usize = 32 << 20;

impl Limits {
    pub(super) fn stack_for_calls(&self) -> usize {
        STACK_PER_FUNCTION + self.call_depth as usize * STACK_PER_CALL
    }

    pub(super) fn stack_size(&self) -> usize {
        self.stack_for_calls() + STACK_PER_FUNCTION
    }
}

/// Runs functions of a verified module. Every run starts with fresh memory and globals.
///
/// The context needs the models of [`registry`](crate::registry).
#[derive(Clone, Debug)]
pub struct Interpreter<'ir> {
    pub(super) ir: &'ir Ir,
    module: Op,
    pub(super) symbols: Symbols,
    pub(super) limits: Limits,
}

/// What a call did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Run {
    /// What it printed, unless that went to a writer.
    pub printed: String,
    /// What it returned, with the contents of each memref as a tensor.
    pub results: Vec<Datum>,
    /// The final contents of each memref argument, as a tensor, with the argument's position.
    pub buffers: Vec<(usize, Datum)>,
    /// An error at each op whose heap buffers were neither freed nor returned.
    pub leaks: Vec<Diagnostic>,
    /// What it cost.
    pub statistics: Statistics,
}

impl<'ir> Interpreter<'ir> {
    /// An interpreter with the default limits.
    pub fn new(ir: &'ir Ir, module: impl Into<Op>) -> Self {
        let module = module.into();
        Self { ir, module, symbols: Symbols::new(ir, module), limits: Limits::default() }
    }

    /// The same interpreter with other limits.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Sets the limits of the runs from now on.
    pub fn set_limits(&mut self, limits: Limits) {
        self.limits = limits;
    }

    /// The argument and result types of the function `@name`.
    pub fn signature(&self, name: &str) -> Outcome<(&'ir [Type], &'ir [Type])> {
        self.function(name).map(|(_, signature)| signature)
    }

    fn function(&self, name: &str) -> Outcome<(Op, Signature<'ir>)> {
        let ir = self.ir;
        let symbol = self.symbols.get(ir, self.module, ir.ident(name));
        let function = symbol.and_then(|op| Some((op, op.attr(ir, "function_type")?.as_type(ir)?.signature(ir)?)));
        function.ok_or_else(|| self.refusal(format!("the module has no function named @{name}")))
    }

    pub(super) fn refusal(&self, message: String) -> Stop {
        Stop::new(Cause::Unsupported, Diagnostic::error(self.module.location(self.ir), message))
    }

    /// Calls `@name`. A memref argument is given as a dense tensor: its initial contents.
    pub fn run(&self, name: &str, arguments: &[Attr]) -> Outcome<Run> {
        let mut printed = Vec::new();
        let run = self.run_printing(name, arguments, &mut printed)?;
        Ok(Run { printed: String::from_utf8_lossy(&printed).into_owned(), ..run })
    }

    /// As [`run`](Self::run), with what the program prints written to `output` as it goes.
    pub fn run_printing(&self, name: &str, arguments: &[Attr], output: &mut (dyn Write + Send)) -> Outcome<Run> {
        let (function, (inputs, _)) = self.function(name)?;
        // A call in the program is a call here, so the run gets a thread whose stack fits the limit on calls.
        let thread = std::thread::Builder::new().stack_size(self.limits.stack_size());
        let run = || Machine::new(self, function, output).enter(function, inputs, arguments);
        std::thread::scope(|scope| match thread.spawn_scoped(scope, run) {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(error) => Err(self.refusal(format!("no stack for {} nested calls: {error}", self.limits.call_depth))),
        })
    }
}

impl Machine<'_> {
    fn enter(mut self, function: Op, inputs: &[Type], arguments: &[Attr]) -> Outcome<Run> {
        if inputs.len() != arguments.len() {
            let (wanted, plural) = (inputs.len(), if inputs.len() == 1 { "" } else { "s" });
            return Err(self.fault(format_args!("takes {wanted} argument{plural}, but is given {}", arguments.len())));
        }
        let given: Vec<_> =
            inputs.iter().zip(arguments).map(|(&ty, &attr)| self.argument(ty, attr)).collect::<Outcome<_>>()?;
        let mut returned = given.clone();
        self.call(function, &mut returned)?;
        let (leaks, statistics) = (self.leaks(&returned), Statistics { steps: self.steps, ..self.memory.statistics });

        let memrefs = given.into_iter().enumerate().filter(|(_, argument)| matches!(argument, Datum::MemRef(_)));
        let buffers =
            memrefs.map(|(position, memref)| Ok((position, self.contents(memref)?))).collect::<Outcome<_>>()?;
        let results = returned.into_iter().map(|result| self.contents(result)).collect::<Outcome<_>>()?;
        Ok(Run { printed: String::new(), results, buffers, leaks, statistics })
    }

    fn argument(&mut self, ty: Type, attr: Attr) -> Outcome<Datum> {
        let ir = self.ir;
        let fits = |given: Type| match ty.element(ir) {
            Some(element) => given.element(ir) == Some(element) && given.has_compatible_shape(ir, ty),
            None => given == ty,
        };
        if !attr.ty(ir).is_some_and(fits) {
            let (given, ty) = (attr.to_text(ir), ty.to_text(ir));
            return Err(self.fault(format_args!("cannot take '{given}' for an argument of type '{ty}'")));
        }
        match self.constant(attr)? {
            Datum::Tensor(contents) if ty.is_memref(ir) => {
                Ok(self.allocate_from(Home::Static, ty, &contents)?.into_datum())
            }
            value => Ok(value),
        }
    }

    fn contents(&mut self, value: Datum) -> Outcome<Datum> {
        if let Datum::MemRef(memref) = value { Ok(self.read(&memref)?.into_datum()) } else { Ok(value) }
    }
}
