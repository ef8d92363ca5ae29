//! The entry point: calls one function and reports what it did.

use std::io::Write;

use tessir_ir_core::{Diagnostic, Ir, Location, Op, Symbols, Type};

use super::memory::Home;
use super::{Cause, Datum, Limits, Machine, Outcome, Statistics, Stop, Tensor};
use crate::array::{Array, ArrayView, ElementType};

/// The types of a function's arguments and results.
type Signature<'ir> = (&'ir [Type], &'ir [Type]);

/// Runs functions of a verified module. Every run starts with fresh memory and globals.
///
/// The context needs the models of [`registry`](crate::registry).
///
/// ```
/// use tessir_analysis::array::ArrayView;
/// use tessir_analysis::interpret::Interpreter;
/// use tessir_ir_core::{Context, Ir, ParseOptions};
///
/// let text = "func.func @square(%x: tensor<?xi32>) -> tensor<?xi32> {
///     %y = arith.muli %x, %x : tensor<?xi32>
///     return %y : tensor<?xi32>
/// }";
/// let mut ir = Ir::new(&Context::new(tessir_analysis::registry()));
/// let module = ir.parse(text, &ParseOptions::default())?;
/// let results = Interpreter::new(&ir, module).call("square", &[ArrayView::new(&[3], &[1, 2, 3])?])?;
/// assert_eq!(results[0].as_slice::<i32>()?, [1, 4, 9]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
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
    pub(super) has_read_clock: bool,
    /// The type of the numbers in each result, if it has numbers.
    result_elements: Vec<Option<ElementType>>,
    location: Location,
}

impl Run {
    /// The results as arrays. An undefined element becomes 0. It is an error if a result is not made of numbers.
    pub fn result_arrays(&self) -> Outcome<Vec<Array>> {
        let array = |position: usize| {
            let array = self.result_elements[position].and_then(|element| self.results[position].to_array(element));
            array.ok_or_else(|| {
                let message = format!("result {position} is not an array of numbers");
                Stop::new(Cause::Unsupported, Diagnostic::error(self.location, message))
            })
        };
        (0..self.results.len()).map(array).collect()
    }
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

    /// Calls `@name`, and gives its results. What it prints is dropped.
    pub fn call(&self, name: &str, arguments: &[ArrayView]) -> Outcome<Vec<Array>> {
        self.run_with_output(name, arguments, &mut std::io::sink())?.result_arrays()
    }

    /// Calls `@name`, and reports all that it did. A memref argument gets a copy of its array.
    pub fn run(&self, name: &str, arguments: &[ArrayView]) -> Outcome<Run> {
        let mut printed = Vec::new();
        let run = self.run_with_output(name, arguments, &mut printed)?;
        Ok(Run { printed: String::from_utf8_lossy(&printed).into_owned(), ..run })
    }

    /// As [`run`](Self::run), with what the program prints written to `output` as it goes.
    pub fn run_with_output(
        &self,
        name: &str,
        arguments: &[ArrayView],
        output: &mut (dyn Write + Send),
    ) -> Outcome<Run> {
        let (function, signature) = self.function(name)?;
        // A call in the program is a call here, so the run gets a thread whose stack fits the limit on calls.
        let thread = std::thread::Builder::new().stack_size(self.limits.stack_size());
        let run = || Machine::new(self, function, output).enter(function, signature, arguments);
        std::thread::scope(|scope| match thread.spawn_scoped(scope, run) {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(error) => Err(self.refusal(format!("no stack for {} nested calls: {error}", self.limits.call_depth))),
        })
    }
}

impl Machine<'_> {
    fn enter(mut self, function: Op, (inputs, outputs): Signature, arguments: &[ArrayView]) -> Outcome<Run> {
        let given = self.arguments(inputs, arguments)?;
        let mut returned = given.clone();
        self.call(function, &mut returned).map_err(|stop| self.with_call_stack(stop))?;
        let leaks = self.leaks(&returned);
        let statistics = Statistics { steps: self.steps, ..self.memory.statistics };

        let mut buffers = Vec::new();
        for (position, argument) in given.into_iter().enumerate() {
            if matches!(argument, Datum::MemRef(_)) {
                buffers.push((position, self.contents(argument)?));
            }
        }
        Ok(Run {
            printed: String::new(),
            results: returned.into_iter().map(|result| self.contents(result)).collect::<Outcome<_>>()?,
            buffers,
            leaks,
            statistics,
            has_read_clock: self.has_read_clock,
            result_elements: outputs.iter().map(|&ty| ElementType::of(self.ir, ty)).collect(),
            location: function.location(self.ir),
        })
    }

    fn arguments(&mut self, types: &[Type], arrays: &[ArrayView]) -> Outcome<Vec<Datum>> {
        if types.len() != arrays.len() {
            let plural = if types.len() == 1 { "" } else { "s" };
            let message = format!("takes {} argument{plural}, but is given {}", types.len(), arrays.len());
            return Err(self.mismatch(message));
        }
        (0..types.len()).map(|position| self.argument(position, types[position], &arrays[position])).collect()
    }

    fn argument(&mut self, position: usize, ty: Type, array: &ArrayView) -> Outcome<Datum> {
        let ir = self.ir;
        if !array.fits(ir, ty) {
            let given = array.type_name();
            let message = format!("cannot take '{given}' for argument {position}, of type '{}'", ty.to_text(ir));
            return Err(self.mismatch(message));
        }
        self.reserve(&array.shape().iter().map(|&size| size as i64).collect::<Vec<_>>())?;
        let mut contents = Tensor::from_array(array);
        if ty.is_memref(ir) {
            Ok(self.allocate_from(Home::Static, ty, &contents)?.into_datum())
        } else if ty.is_tensor(ir) || ty.is_vector(ir) {
            Ok(contents.into_datum())
        } else {
            Ok(contents.elements.remove(0))
        }
    }

    fn mismatch(&self, message: String) -> Stop {
        Stop::new(Cause::Arguments, self.current.error(self.ir, message))
    }

    fn contents(&mut self, value: Datum) -> Outcome<Datum> {
        if let Datum::MemRef(memref) = value { Ok(self.read(&memref)?.into_datum()) } else { Ok(value) }
    }
}
