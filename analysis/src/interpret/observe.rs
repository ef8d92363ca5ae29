//! Records what a function does on seeded inputs, and tells whether a changed module still does it.

use std::fmt::{self, Display};

use tessir_ir_core::{Attr, Scalar, Type};

use super::inputs::Inputs;
use super::{Cause, Datum, Interpreter, Outcome, Run, Statistics, Stop};

/// What one function did on one input.
#[derive(Clone, Debug)]
pub struct Behavior {
    function: String,
    arguments: Vec<Attr>,
    run: Run,
}

/// The first thing that a function does differently.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Difference {
    /// A value differs: `place` says which.
    Value {
        /// Such as "result 0 at [1, 2]" or "printed line 3".
        place: String,
        /// The recorded value.
        before: String,
        /// The new value.
        after: String,
    },
    /// The function now ends in a fault.
    Fault(Stop),
}

impl Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Value { place, before, after } => write!(f, "{place} was {before}, and is now {after}"),
            Self::Fault(stop) => write!(f, "it ran to its end, and now fails: {stop}"),
        }
    }
}

impl Behavior {
    /// Runs `@function` on the input that `seed` gives.
    pub fn record(interpreter: &Interpreter, function: &str, seed: u64) -> Outcome<Self> {
        let cx = interpreter.ir.context();
        let mut inputs = Inputs::new(cx, seed);
        let argument = |&ty: &Type| {
            let refusal = || interpreter.refusal(format!("no input of type '{}' can be made", ty.to_text(cx)));
            inputs.of_type(ty).ok_or_else(refusal)
        };
        let arguments: Vec<_> = interpreter.signature(function)?.0.iter().map(argument).collect::<Outcome<_>>()?;
        Self::record_on(interpreter, function, &arguments)
    }

    /// Runs `@function` on these arguments.
    pub fn record_on(interpreter: &Interpreter, function: &str, arguments: &[Attr]) -> Outcome<Self> {
        Ok(Self { run: interpreter.run(function, arguments)?, function: function.into(), arguments: arguments.into() })
    }

    /// The function's name.
    pub fn function(&self) -> &str {
        &self.function
    }

    /// The input.
    pub fn arguments(&self) -> &[Attr] {
        &self.arguments
    }

    /// What the run cost.
    pub fn statistics(&self) -> Statistics {
        self.run.statistics
    }

    /// Runs the function again, in a module of the same context. An error means that the two cannot be compared.
    ///
    /// Tensors may have become memrefs, and an undefined element may have become anything. Numbers must keep every bit,
    /// except that all NaNs are alike.
    pub fn compare(&self, interpreter: &Interpreter) -> Outcome<Option<Difference>> {
        let (inputs, results) = interpreter.signature(&self.function)?;
        if (inputs.len(), results.len()) != (self.arguments.len(), self.run.results.len()) {
            return Err(interpreter.refusal("the number of its arguments or results has changed".into()));
        }
        let (before, after) = match interpreter.run(&self.function, &self.arguments) {
            Ok(after) => (&self.run, after),
            Err(stop) if stop.cause() == Cause::Fault => return Ok(Some(Difference::Fault(stop))),
            Err(stop) => return Err(stop),
        };
        let returned = before.results.iter().zip(&after.results).enumerate();
        let written = before.buffers.iter().filter_map(|(position, old)| {
            after.buffers.iter().find(|(other, _)| other == position).map(|(_, new)| (position, old, new))
        });
        let mut values = (returned.map(|(position, (old, new))| (format!("result {position}"), old, new)))
            .chain(written.map(|(position, old, new)| (format!("argument {position}"), old, new)));
        let printed = printed_difference(&before.printed, &after.printed);
        Ok(printed.or_else(|| values.find_map(|(place, old, new)| value_difference(place, old, new))))
    }
}

fn printed_difference(before: &str, after: &str) -> Option<Difference> {
    let lines = |text| str::split(text, '\n').map(Some).chain([None]);
    let unsigned_nans = |line: Option<&str>| line.map(|line| line.replace("-nan", "nan"));
    let (number, (old, new)) = (1..)
        .zip(lines(before).zip(lines(after)))
        .find(|(_, (old, new))| unsigned_nans(*old) != unsigned_nans(*new))?;
    let [before, after] = [old, new].map(|line| line.filter(|line| !line.is_empty()).unwrap_or("nothing").to_owned());
    Some(Difference::Value { place: format!("printed line {number}"), before, after })
}

fn value_difference(place: String, before: &Datum, after: &Datum) -> Option<Difference> {
    match (before, after) {
        _ if is_refined_by(before, after) => None,
        (Datum::Tensor(old), Datum::Tensor(new)) if old.sizes() == new.sizes() => {
            let position = old.elements.iter().zip(&new.elements).position(|(old, new)| !is_refined_by(old, new))?;
            let strides = old.layout.strides.iter().zip(old.sizes());
            let indices: Vec<_> = strides.map(|(stride, size)| position as i64 / stride % size).collect();
            value_difference(format!("{place} at {indices:?}"), &old.elements[position], &new.elements[position])
        }
        _ => Some(Difference::Value { place, before: summary(before), after: summary(after) }),
    }
}

fn is_refined_by(before: &Datum, after: &Datum) -> bool {
    match (before, after) {
        (Datum::Undefined(_), _) => true,
        (Datum::Scalar(Scalar::Float(old)), Datum::Scalar(Scalar::Float(new))) if old.is_nan() => new.is_nan(),
        (Datum::Tensor(old), Datum::Tensor(new)) => {
            old.sizes() == new.sizes()
                && old.elements.iter().zip(&new.elements).all(|(old, new)| is_refined_by(old, new))
        }
        // Buffers and functions are numbered afresh in each run, so there is little to compare.
        (Datum::Function(_), Datum::Function(_)) => true,
        (Datum::MemRef(old), Datum::MemRef(new)) => old.sizes() == new.sizes(),
        _ => before == after,
    }
}

/// Enough of a value to show how it differs.
fn summary(value: &Datum) -> String {
    match value {
        Datum::Scalar(Scalar::Int(bit)) if bit.width() == 1 => (!bit.is_zero()).to_string(),
        Datum::Scalar(Scalar::Int(int)) => int.to_signed_string(),
        Datum::Scalar(Scalar::Float(float)) => float.to_string(),
        Datum::Undefined(_) => "undefined".into(),
        Datum::Function(_) => "a function".into(),
        Datum::Tensor(_) | Datum::MemRef(_) => format!("of size {:?}", value.sizes().unwrap_or_default()),
    }
}
