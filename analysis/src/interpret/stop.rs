//! Why a run ended early.

use tessir_ir_core::{Diagnostic, Location};

/// Whose fault a [`Stop`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// The program's: it misused memory, divided by zero or failed an assertion.
    Fault,
    /// The caller's: the arguments do not fit the function.
    Arguments,
    /// It reached one of the [`Limits`](super::Limits).
    Limit,
    /// It reached an op, type or external function that the interpreter does not know.
    Unsupported,
    /// What it printed could not be written.
    Output(std::io::ErrorKind),
}

/// The early end of a run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{diagnostic}")]
pub struct Stop {
    cause: Cause,
    diagnostic: Diagnostic,
}

impl Stop {
    /// An end for this cause.
    pub fn new(cause: Cause, diagnostic: Diagnostic) -> Self {
        Self { cause, diagnostic }
    }

    /// Adds a note to the diagnostic.
    #[must_use]
    pub fn with_note(self, location: Location, message: impl Into<String>) -> Self {
        Self { diagnostic: self.diagnostic.with_note(location, message), ..self }
    }

    /// Whose fault it is.
    pub fn cause(&self) -> Cause {
        self.cause
    }

    /// The error, at the op that was running.
    pub fn diagnostic(&self) -> &Diagnostic {
        &self.diagnostic
    }
}

impl From<Stop> for Diagnostic {
    fn from(stop: Stop) -> Self {
        stop.diagnostic
    }
}
