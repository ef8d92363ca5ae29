//! Writes messages to standard error.

use std::fmt::Display;
use std::io::Write;

use clap::builder::styling::{AnsiColor, Style};
use tessir_ir_core::{Context, Diagnostic, Source};

pub(crate) const ERROR: Style = AnsiColor::Red.on_default().bold();

/// Writes to standard error, in colour if that is a terminal and `NO_COLOR` is unset.
pub(crate) fn show(text: impl Display) {
    // If standard error fails, there is nowhere to report that.
    _ = anstream::stderr().write_all(text.to_string().as_bytes());
}

/// Shows the diagnostics of one input.
#[derive(Clone, Copy)]
pub(crate) struct Renderer<'a> {
    cx: &'a Context,
    source: &'a Source,
}

impl<'a> Renderer<'a> {
    pub(crate) fn new(cx: &'a Context, source: &'a Source) -> Self {
        Self { cx, source }
    }

    pub(crate) fn show(self, diagnostic: &Diagnostic) {
        show(self.source.render_colored(self.cx, diagnostic));
    }
}
