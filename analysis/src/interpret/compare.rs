//! Whether one run did what another did.

use std::fmt::{self, Display};

use tessir_ir_core::{ApFloat, Scalar};

use super::runner::MEMREF_HEADER;
use super::{Datum, Run, Stop};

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
            Self::Fault(stop) => write!(f, "it ran to its end, and now fails: {}", stop.diagnostic().message()),
        }
    }
}

/// How closely floats must agree. Integers always agree exactly, and all NaNs are alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tolerance {
    /// In every bit.
    Exact,
    /// In about half of their digits, as they do when sums are reordered. The error is measured against the largest
    /// number of the tensor or the printed line, and against 1 at least, because terms may cancel.
    Reordered,
}

/// The relative error that [`Tolerance::Reordered`] allows a float of this many bits.
fn relative_error(width: u32) -> f64 {
    match width {
        64.. => 1e-8,
        32.. => 1e-3,
        _ => 1e-1,
    }
}

/// The text of a number does not tell its type, so it is taken for an `f32`.
const PRINTED_WIDTH: u32 = 32;

impl Tolerance {
    /// The first way in which `after` is no valid outcome of the program that gave `before`.
    pub fn difference(self, before: &Run, after: &Run) -> Option<Difference> {
        let returned = before.results.iter().zip(&after.results).enumerate();
        let returned = returned.map(|(position, (old, new))| (format!("result {position}"), old, new));
        let written = before.buffers.iter().filter_map(|(position, old)| {
            let (_, new) = after.buffers.iter().find(|(other, _)| other == position)?;
            Some((format!("argument {position}"), old, new))
        });
        self.printed_difference(&before.printed, &after.printed).or_else(|| {
            returned.chain(written).find_map(|(place, old, new)| self.value_difference(place, old, new, scale(old)))
        })
    }

    /// The first line that `after` prints differently.
    pub fn printed_difference(self, before: &str, after: &str) -> Option<Difference> {
        let lines = |text| str::split(text, '\n').map(Some).chain([None]);
        let agree = |pair: &(Option<&str>, Option<&str>)| match *pair {
            (Some(old), Some(new)) => self.lines_agree(old, new),
            (old, new) => old == new,
        };
        let (number, (old, new)) = (1..).zip(lines(before).zip(lines(after))).find(|(_, pair)| !agree(pair))?;
        let shown = |line: Option<&str>| line.filter(|line| !line.is_empty()).unwrap_or("nothing").to_owned();
        Some(Difference::Value { place: format!("printed line {number}"), before: shown(old), after: shown(new) })
    }

    fn lines_agree(self, before: &str, after: &str) -> bool {
        if before == after {
            return true;
        }
        let before = normalized(before);
        let after = normalized(after);
        if self == Self::Exact {
            return before == after;
        }
        let words = |line| str::split(line, [' ', ',', '(', ')', '[', ']']);
        let scale = largest(words(&before).filter_map(|word| word.parse().ok()));
        let is_integer = |word: &str| word.parse::<i128>().is_ok();
        let agree = |(old, new): (&str, &str)| match (old.parse(), new.parse()) {
            _ if old == new => true,
            _ if is_integer(old) && is_integer(new) => false,
            (Ok(old), Ok(new)) => is_near(old, new, PRINTED_WIDTH, scale),
            _ => false,
        };
        words(&before).count() == words(&after).count() && words(&before).zip(words(&after)).all(agree)
    }

    fn value_difference(self, place: String, before: &Datum, after: &Datum, scale: f64) -> Option<Difference> {
        match (before, after) {
            _ if self.allows(before, after, scale) => None,
            (Datum::Tensor(old), Datum::Tensor(new)) if old.sizes() == new.sizes() => {
                let mut pairs = old.elements.iter().zip(&new.elements);
                let position = pairs.position(|(old, new)| !self.allows(old, new, scale))?;
                let strides = old.layout.strides.iter().zip(old.sizes());
                let indices: Vec<_> = strides.map(|(stride, size)| position as i64 / stride % size).collect();
                let place = format!("{place} at {indices:?}");
                self.value_difference(place, &old.elements[position], &new.elements[position], scale)
            }
            _ => Some(Difference::Value { place, before: summary(before), after: summary(after) }),
        }
    }

    /// Whether a pass may turn `before` into `after`.
    fn allows(self, before: &Datum, after: &Datum, scale: f64) -> bool {
        let all = |old: &[Datum], new: &[Datum]| {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| self.allows(old, new, scale))
        };
        match (before, after) {
            (Datum::Undefined(_), _) => true,
            (Datum::Scalar(Scalar::Float(old)), Datum::Scalar(Scalar::Float(new))) => {
                self.floats_agree(*old, *new, scale)
            }
            (Datum::Tensor(old), Datum::Tensor(new)) => old.sizes() == new.sizes() && all(&old.elements, &new.elements),
            (Datum::Complex(old), Datum::Complex(new)) => all(&old.map(Datum::from), &new.map(Datum::from)),
            // A complex number is lowered to a vector of its parts.
            (Datum::Complex(old), Datum::Tensor(new)) => all(&old.map(Datum::from), &new.elements),
            // Buffers and functions are numbered afresh in each run, so there is little to compare.
            (Datum::Function(_), Datum::Function(_)) => true,
            (Datum::MemRef(old), Datum::MemRef(new)) => old.sizes() == new.sizes(),
            _ => before == after,
        }
    }

    fn floats_agree(self, before: ApFloat, after: ApFloat, scale: f64) -> bool {
        if before == after || (before.is_nan() && after.is_nan()) {
            return true;
        }
        self == Self::Reordered && is_near(before.to_f64(), after.to_f64(), before.format().bit_width(), scale)
    }
}

fn is_near(before: f64, after: f64, width: u32, scale: f64) -> bool {
    (before - after).abs() <= relative_error(width) * scale
}

/// The largest finite magnitude, and 1 at least.
fn largest(numbers: impl Iterator<Item = f64>) -> f64 {
    numbers.filter(|number| number.is_finite()).fold(1.0, |most, number| number.abs().max(most))
}

/// What the errors in `value` are measured against.
fn scale(value: &Datum) -> f64 {
    match value {
        Datum::Scalar(Scalar::Float(float)) => largest([float.to_f64()].into_iter()),
        Datum::Complex(parts) => largest(parts.iter().map(|part| part.to_f64())),
        Datum::Tensor(tensor) => largest(tensor.elements.iter().map(scale)),
        _ => 1.0,
    }
}

/// A printed line without what a pass may change: the sign of a NaN, and where and how a memref lies in memory.
fn normalized(line: &str) -> String {
    let sizes = || line.split_once(MEMREF_HEADER)?.1.split_once("sizes = ")?.1.split_once(" strides = ");
    match sizes() {
        Some((sizes, _)) => format!("{MEMREF_HEADER}{sizes}"),
        None => line.replace("-nan", "nan"),
    }
}

/// Enough of a value to show how it differs.
fn summary(value: &Datum) -> String {
    match value {
        Datum::Scalar(Scalar::Int(bit)) if bit.width() == 1 => (!bit.is_zero()).to_string(),
        Datum::Scalar(Scalar::Int(int)) => int.to_signed_string(),
        Datum::Scalar(Scalar::Float(float)) => float.to_string(),
        Datum::Complex(parts) => format!("({}, {})", parts[0], parts[1]),
        Datum::Undefined(_) => "undefined".into(),
        Datum::Function(_) => "a function".into(),
        _ => value.sizes().map_or_else(|| "another value".into(), |sizes| format!("of size {sizes:?}")),
    }
}
