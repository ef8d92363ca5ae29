//! Writes ops.

mod attributes;
mod declared;
mod names;
mod operands;
mod regions;

pub(super) use names::Names;
pub use regions::{EntryArguments, Terminator};

use super::{PrintOptions, Printer};
use crate::{Ir, Op, Value};

impl Ir {
    /// `op` as MLIR text that ends in a line break. Unless it is printed in generic form, it must pass the verifier.
    ///
    /// Values have the names that they have in a print of the function around `op`.
    pub fn print(&self, op: impl Into<Op>, options: &PrintOptions) -> String {
        let (op, mut printer) = (op.into(), Printer::new(self, options.clone()));
        printer.names = Names::new(self, op, options);
        printer.op(op).text("\n");
        printer.finish_file()
    }

    /// A function that gives each value within `op` the name, such as `%0`, that [`Ir::print`] gives it.
    pub fn value_namer(&self, op: Op) -> impl FnMut(Value) -> String + use<'_> {
        let mut printer = Printer::new(self, PrintOptions::default());
        printer.names = Names::new(self, op, &printer.options);
        move |value| std::mem::take(&mut printer.value(value).out)
    }
}

impl Printer<'_> {
    fn op(&mut self, op: Op) -> &mut Self {
        let (ir, def) = (self.ir, op.def(self.ir));
        self.announce_location(op.location(ir));
        self.result_names(op);
        match (def.hooks.print, def.syntax()) {
            _ if self.options.generic => self.generic_op(op),
            (Some(print), _) => print(self.op_name(def.name()), ir, op),
            (None, Some(syntax)) => _ = self.op_name(def.name()).elements(op, syntax, &syntax.elements),
            (None, None) => self.generic_op(op),
        }
        self.trailing_location(op.location(ir))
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
