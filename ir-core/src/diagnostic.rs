//! Located errors, warnings and remarks.

use std::fmt;

use crate::{Context, Location};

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

impl Severity {
    /// The word that introduces a diagnostic.
    pub fn word(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Remark => "remark",
        }
    }
}

/// A message at a location, with notes at its causes.
///
/// It displays as its position and its message. [`Source::render`](crate::Source::render) adds the notes and the lines
/// of the source.
///
/// ```
/// use tessir_ir_core::{Context, Ir, ParseOptions};
///
/// let error = Ir::new(&Context::default()).parse("module {\n  7", &ParseOptions::default()).unwrap_err();
/// assert_eq!(error.to_string(), "<input>:1:9: expected operation name in quotes");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Contents>);

impl std::error::Error for Diagnostic {}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.0.place, self.0.location.plain_position()) {
            (Some(place), _) => write!(f, "{place}: ")?,
            (None, Some(position)) => write!(f, "{}:{}: ", position.line(), position.column())?,
            (None, None) => {}
        }
        f.write_str(&self.0.message)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Contents {
    severity: Severity,
    location: Location,
    /// The location as text, which takes a context to work out.
    place: Option<String>,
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
        Self(Box::new(Contents { severity, location, place: None, message: message.into(), notes: Vec::new() }))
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

    /// Lets the diagnostic display the name of its file. The errors of this crate do so already.
    #[must_use]
    pub fn placed(mut self, cx: &Context) -> Self {
        self.0.place = self.0.location.position(cx).map(|_| self.0.location.to_place(cx));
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
