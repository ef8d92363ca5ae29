//! Writes ops.

mod attributes;
mod declared;
mod names;
mod operands;
mod regions;

use std::io;

pub(super) use names::Names;
pub use regions::{EntryArguments, Terminator};

use super::resources::ResourceSection;
use super::{PrintOptions, Printer};
use crate::{Ir, Op, Trait, Value};

impl Ir {
    /// `op` as MLIR text that ends in a line break. Unless it is printed in generic form, it must pass the verifier.
    ///
    /// Values have the names that they have in a print of the function around `op`.
    pub fn print(&self, op: impl Into<Op>, options: &PrintOptions) -> String {
        let (mut text, section) = self.print_parts(op.into(), options);
        let Ok(()) = section.write(|part| {
            text.push_str(part);
            Ok::<_, std::convert::Infallible>(())
        });
        text
    }

    /// Writes what [`Ir::print`] gives, without ever holding the text of the blobs.
    pub fn print_to(&self, op: impl Into<Op>, options: &PrintOptions, sink: &mut dyn io::Write) -> io::Result<()> {
        let (text, section) = self.print_parts(op.into(), options);
        sink.write_all(text.as_bytes())?;
        section.write(|part| sink.write_all(part.as_bytes()))
    }

    fn print_parts(&self, op: Op, options: &PrintOptions) -> (String, ResourceSection) {
        let mut printer = Printer::new(self, options.clone());
        printer.names = Names::new(self, op, options).into();
        printer.op(op).text("\n");
        (printer.finish_ops(), printer.resource_section())
    }

    /// A function that gives each value within `op` the name, such as `%0`, that [`Ir::print`] gives it.
    pub fn value_namer(&self, op: Op) -> impl FnMut(Value) -> String + use<'_> {
        let mut printer = Printer::new(self, PrintOptions::default());
        printer.names = Names::new(self, op, &printer.options).into();
        move |value| std::mem::take(&mut printer.value(value).out)
    }
}

/// Whether a syntax string, which spells one type for several values of an elementwise op, would lose a shape.
fn mixes_shapes(ir: &Ir, op: Op) -> bool {
    let is_declared_elementwise = op.has(ir, Trait::Elementwise) && op.def(ir).hooks.print.is_none();
    let [first, others @ ..] = op.operands(ir) else { return false };
    if !is_declared_elementwise || !first.ty(ir).is_tensor(ir) || op.def(ir).compiled().rules.is_empty() {
        return false;
    }
    others.iter().chain(op.results(ir)).any(|other| other.ty(ir).shape(ir) != first.ty(ir).shape(ir))
}

impl Printer<'_> {
    fn op(&mut self, op: Op) -> &mut Self {
        let location = op.location(self.ir);
        self.announce_location(location);
        self.result_names(op);
        self.bare_op(op).trailing_location(location)
    }

    /// Writes an op without the names of its results and without its location.
    pub fn bare_op(&mut self, op: Op) -> &mut Self {
        let ir = self.ir;
        let def = op.def(ir);
        match (def.hooks.print, def.syntax()) {
            _ if self.options.generic || mixes_shapes(ir, op) => self.generic_op(op),
            (Some(print), _) => print(self.op_name(def.name()), ir, op),
            (None, Some(syntax)) => _ = self.op_name(def.name()).elements(op, syntax, &syntax.elements),
            (None, None) => self.generic_op(op),
        }
        self
    }

    #[inline]
    fn op_name(&mut self, name: &str) -> &mut Self {
        let short = self.default_dialect.and_then(|dialect| name.strip_prefix(dialect)?.strip_prefix('.'));
        self.text(short.filter(|short| !short.contains('.')).unwrap_or(name))
    }

    fn generic_op(&mut self, op: Op) {
        let ir = self.ir;
        self.string(op.name(ir).as_bytes()).text("(").values(op.operands(ir)).text(")");
        if !op.successors(ir).is_empty() {
            self.text("[").separated(op.successors(ir), |p, &block| p.successor(block)).text("]");
        }
        let mut held = self.hold_aliases(|p| p.properties(op));
        if !op.regions(ir).is_empty() {
            self.text(" (").separated(op.regions(ir), |p, &region| p.generic_region(region)).text(")");
        }
        let discardable = op.discardable_attrs(ir).iter().map(|&(name, attr)| (name.as_str(ir), attr));
        held.extend(self.hold_aliases(|p| p.entries(" {", discardable, "}")));
        self.text(" : ").op_signature(op).release_aliases(held);
    }
}
