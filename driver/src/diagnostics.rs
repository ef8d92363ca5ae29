//! Shows diagnostics as MLIR does: `file:line:column: error: message`, the source line and a caret.

use std::fmt::Display;
use std::io::Write;

use clap::builder::styling::{AnsiColor, Style};
use tessir_ir_core::{Context, Diagnostic, Location, Position, Severity};

use crate::input::Source;

pub(crate) const ERROR: Style = AnsiColor::Red.on_default().bold();
const WARNING: Style = AnsiColor::Magenta.on_default().bold();
const REMARK: Style = AnsiColor::Blue.on_default().bold();
const NOTE: Style = AnsiColor::Cyan.on_default().bold();
const CARET: Style = AnsiColor::Green.on_default().bold();
const BOLD: Style = Style::new().bold();

/// How many bytes of a line are shown on each side of the caret. A line of weights runs to megabytes.
const SNIPPET_REACH: usize = 200;

/// Writes to standard error, in colour if that is a terminal and `NO_COLOR` is unset.
pub(crate) fn show(text: impl Display) {
    // A failure of standard error has nowhere to be told.
    _ = anstream::stderr().write_all(text.to_string().as_bytes());
}

/// The word that introduces a diagnostic.
pub(crate) fn severity_word(severity: Severity) -> &'static str {
    match severity {
        Severity::Warning => "warning",
        Severity::Remark => "remark",
        _ => "error",
    }
}

/// `file:line:column`, or `<unknown>:0`.
pub(crate) fn place(cx: &Context, location: Location) -> String {
    match location.position(cx) {
        Some(at) => format!("{}:{}:{}", at.file().as_str(cx), at.line(), at.column()),
        None => "<unknown>:0".into(),
    }
}

/// Shows the diagnostics of one input.
#[derive(Clone, Copy)]
pub(crate) struct Renderer<'a> {
    cx: &'a Context,
    source: &'a Source<'a>,
}

impl<'a> Renderer<'a> {
    pub(crate) fn new(cx: &'a Context, source: &'a Source<'a>) -> Self {
        Self { cx, source }
    }

    pub(crate) fn show(self, diagnostic: &Diagnostic) {
        let style = match diagnostic.severity() {
            Severity::Warning => WARNING,
            Severity::Remark => REMARK,
            _ => ERROR,
        };
        let word = severity_word(diagnostic.severity());
        let mut text = self.paragraph(diagnostic.location(), word, style, diagnostic.message());
        text.extend(
            diagnostic.notes().iter().map(|note| self.paragraph(note.location(), "note", NOTE, note.message())),
        );
        show(text);
    }

    fn paragraph(self, location: Location, word: &str, style: Style, message: &str) -> String {
        let place = place(self.cx, location);
        let snippet = location.position(self.cx).and_then(|position| self.snippet(position)).unwrap_or_default();
        format!("{BOLD}{place}:{BOLD:#} {style}{word}:{style:#} {BOLD}{message}{BOLD:#}\n{snippet}")
    }

    fn snippet(self, position: Position) -> Option<String> {
        let line =
            self.source.line(position.line()).filter(|_| position.file().as_str(self.cx) == self.source.name())?;
        let caret = line.floor_char_boundary((position.column() as usize).saturating_sub(1));
        let start = line.floor_char_boundary(caret.saturating_sub(SNIPPET_REACH));
        let end = line.ceil_char_boundary(caret + SNIPPET_REACH);
        let before = format!("{}{}", if start > 0 { "..." } else { "" }, &line[start..caret]);
        let after = format!("{}{}", &line[caret..end], if end < line.len() { "..." } else { "" });
        let indent: String = before.chars().map(|character| if character == '\t' { '\t' } else { ' ' }).collect();
        Some(format!("{before}{after}\n{indent}{CARET}^{CARET:#}\n"))
    }
}
