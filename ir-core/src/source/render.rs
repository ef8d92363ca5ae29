//! Shows diagnostics as MLIR does: `file:line:column: error: message`, the source line and a caret.

use anstyle::{AnsiColor, Style};

use super::Source;
use crate::{Context, Diagnostic, Location, Position, Severity};

/// How many bytes of a line are shown on each side of the caret. A line of weights runs to megabytes.
const SNIPPET_REACH: usize = 200;

#[derive(Clone, Copy)]
enum Look {
    Plain,
    Colored,
}

impl Look {
    fn bold(self, color: Option<AnsiColor>) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Colored => Style::new().fg_color(color.map(Into::into)).bold(),
        }
    }
}

impl Source {
    /// A diagnostic and its notes, each with its line of this source if it has one.
    pub fn render(&self, cx: &Context, diagnostic: &Diagnostic) -> String {
        Renderer { cx, source: self, look: Look::Plain }.diagnostic(diagnostic)
    }

    /// As [`Source::render`], with the escapes that colour it on a terminal.
    pub fn render_colored(&self, cx: &Context, diagnostic: &Diagnostic) -> String {
        Renderer { cx, source: self, look: Look::Colored }.diagnostic(diagnostic)
    }
}

struct Renderer<'a> {
    cx: &'a Context,
    source: &'a Source,
    look: Look,
}

impl Renderer<'_> {
    fn diagnostic(&self, diagnostic: &Diagnostic) -> String {
        let color = match diagnostic.severity() {
            Severity::Error => AnsiColor::Red,
            Severity::Warning => AnsiColor::Magenta,
            Severity::Remark => AnsiColor::Blue,
        };
        let mut text = self.paragraph(diagnostic.location(), diagnostic.severity().word(), color, diagnostic.message());
        for note in diagnostic.notes() {
            text += &self.paragraph(note.location(), "note", AnsiColor::Cyan, note.message());
        }
        text
    }

    fn paragraph(&self, location: Location, word: &str, color: AnsiColor, message: &str) -> String {
        let bold = self.look.bold(None);
        let colored = self.look.bold(Some(color));
        let place = location.to_place(self.cx);
        let snippet = location.position(self.cx).and_then(|position| self.snippet(position)).unwrap_or_default();
        format!("{bold}{place}:{bold:#} {colored}{word}:{colored:#} {bold}{message}{bold:#}\n{snippet}")
    }

    fn snippet(&self, position: Position) -> Option<String> {
        if position.file().as_str(self.cx) != self.source.name() {
            return None;
        }
        let line = self.source.line(position.line())?;
        let caret = line.floor_char_boundary((position.column() as usize).saturating_sub(1));
        let start = line.floor_char_boundary(caret.saturating_sub(SNIPPET_REACH));
        let end = line.ceil_char_boundary(caret + SNIPPET_REACH);
        let before = format!("{}{}", if start > 0 { "..." } else { "" }, &line[start..caret]);
        let after = format!("{}{}", &line[caret..end], if end < line.len() { "..." } else { "" });
        let indent: String = before.chars().map(|character| if character == '\t' { '\t' } else { ' ' }).collect();
        let green = self.look.bold(Some(AnsiColor::Green));
        Some(format!("{before}{after}\n{indent}{green}^{green:#}\n"))
    }
}
