//! Writes MLIR text.

mod affine;
mod aliases;
mod attributes;
mod dense;
mod location;
mod ops;
mod resources;
mod text;
mod types;

use std::sync::Arc;

pub use ops::{EntryArguments, Terminator};

use crate::resources::ResourceKeys;
use crate::shares::Sharing;
use crate::{Attr, Context, Ir, Type};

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
    /// Leaves out the resources whose text has more characters than this.
    pub elide_resources_larger_than: Option<u64>,
}

/// MLIR text in the making. An op's custom syntax is written through one.
pub struct Printer<'a> {
    ir: &'a Ir,
    cx: &'a Context,
    out: String,
    options: PrintOptions,
    aliases: aliases::Aliases,
    resources: ResourceKeys,
    names: Arc<ops::Names>,
    sharing: Sharing,
    indent: usize,
    /// The dialect whose prefix is left out in the region that is being written.
    default_dialect: Option<&'static str>,
}

impl<'a> Printer<'a> {
    fn new(ir: &'a Ir, options: PrintOptions) -> Self {
        Self {
            ir,
            // Without aliases, a distinct attribute gets its number as it is written.
            sharing: if options.local_scope { Sharing::Needless } else { Sharing::Allowed },
            cx: ir,
            out: String::new(),
            options,
            aliases: Default::default(),
            resources: Default::default(),
            names: Default::default(),
            indent: 0,
            default_dialect: Some("builtin"),
        }
    }

    /// A printer for text that is to follow this one's, on another thread.
    fn fork(&self, sharing: Sharing) -> Self {
        Self {
            names: self.names.clone(),
            sharing,
            indent: self.indent,
            default_dialect: self.default_dialect,
            ..Self::new(self.ir, self.options.clone())
        }
    }

    /// Appends what a fork has written, unless it gave a resource a key that was taken. Says whether it did.
    #[must_use]
    fn join(&mut self, fork: Self) -> bool {
        let cx = self.cx;
        let keys_agree =
            fork.resources.into_list().iter().all(|(resource, key)| self.resources.key(cx, *resource) == key);
        if keys_agree {
            self.aliases.absorb(fork.aliases, self.out.len());
            self.out.push_str(&fork.out);
        }
        keys_agree
    }

    /// The text that `print` writes, with no aliases.
    pub(crate) fn standalone(cx: &Context, print: impl FnOnce(&mut Printer<'_>)) -> String {
        let ir = Ir::new(cx);
        let mut printer = Printer::new(&ir, PrintOptions { local_scope: true, ..PrintOptions::default() });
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
