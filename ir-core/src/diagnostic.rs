//! Located errors, warnings and remarks.

use crate::Location;

/// The result of anything that can refuse its input.
pub type Result<T = (), E = Diagnostic> = std::result::Result<T, E>;

/// How grave a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// The work cannot go on.
    Error,
    /// The work goes on, but may not do what was meant.
    Warning,
    /// An account of a decision.
    Remark,
}

/// A message at a location, with notes at its causes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Diagnostic(Box<Contents>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Contents {
    severity: Severity,
    location: Location,
    message: String,
    notes: Vec<Note>,
}

/// A further location that explains a [`Diagnostic`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    location: Location,
    message: String,
}

impl Note {
    /// Where the note points.
    pub fn location(&self) -> Location {
        self.location
    }

    /// What the note says.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl Diagnostic {
    /// A diagnostic with no notes.
    #[cold]
    pub fn new(severity: Severity, location: Location, message: impl Into<String>) -> Self {
        Self(Box::new(Contents { severity, location, message: message.into(), notes: Vec::new() }))
    }

    /// An error with no notes.
    pub fn error(location: Location, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, location, message)
    }

    /// A remark with no notes.
    pub fn remark(location: Location, message: impl Into<String>) -> Self {
        Self::new(Severity::Remark, location, message)
    }

    /// Adds a note.
    #[must_use]
    pub fn with_note(mut self, location: Location, message: impl Into<String>) -> Self {
        self.0.notes.push(Note { location, message: message.into() });
        self
    }

    /// How grave it is.
    pub fn severity(&self) -> Severity {
        self.0.severity
    }

    /// Where it points.
    pub fn location(&self) -> Location {
        self.0.location
    }

    /// What it says.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Its notes, in the order in which they were added.
    pub fn notes(&self) -> &[Note] {
        &self.0.notes
    }
}
