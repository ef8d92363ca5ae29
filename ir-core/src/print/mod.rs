//! Writes MLIR text.

mod affine;
mod aliases;
mod attributes;
mod dense;
mod location;
mod resources;
mod text;
mod types;

use crate::{Attr, Context, Type};

/// How IR is printed. The default is `mlir-opt`'s.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PrintOptions {
    /// Prints every op in generic form.
    pub generic: bool,
    /// Prints locations.
    pub debug_info: bool,
    /// Prints attributes in place rather than through aliases.
    pub local_scope: bool,
    /// Leaves out the contents of constants that have more elements than this.
    pub elide_larger_than: Option<u64>,
}

/// MLIR text in the making. An op's custom syntax is written through one.
pub struct Printer<'a> {
    cx: &'a Context,
    out: String,
    options: PrintOptions,
    aliases: aliases::Aliases,
    resources: resources::Resources,
}

impl<'a> Printer<'a> {
    fn new(cx: &'a Context, options: PrintOptions) -> Self {
        Self { cx, out: String::new(), options, aliases: Default::default(), resources: Default::default() }
    }

    /// The text that `print` writes, with no aliases.
    pub(crate) fn standalone(cx: &'a Context, print: impl FnOnce(&mut Self)) -> String {
        let mut printer = Self::new(cx, PrintOptions { local_scope: true, ..PrintOptions::default() });
        print(&mut printer);
        printer.out
    }
}

impl Type {
    /// The type as MLIR text.
    pub fn to_text(self, cx: &Context) -> String {
        Printer::standalone(cx, |p| _ = p.ty(self))
    }
}

impl Attr {
    /// The attribute as MLIR text.
    pub fn to_text(self, cx: &Context) -> String {
        Printer::standalone(cx, |p| _ = p.attr(self))
    }
}
