//! Globals, whose contents are strings: those are far shorter than lists of numbers, and quicker for LLVM to read.

use std::io::{self, Write};

use tessir_dialects::core::Global;
use tessir_ir_core::{Ir, Result, Visibility};

use super::Weights;
use super::attributes::{check_known, linkage, section};
use super::module::global;
use super::types::escape;

/// A global, as the text around its contents.
pub(super) struct Declaration {
    before: String,
    /// The global, if its bytes are to be written.
    contents: Option<Global>,
    after: String,
}

impl Declaration {
    pub(super) fn of(ir: &Ir, op: Global, weights: Weights) -> Result<Self> {
        check_known(ir, *op, &[])?;
        let is_elsewhere = weights.leaves_out(ir, op);
        let is_defined = op.contents(ir).is_some() && !is_elsewhere;
        let linkage = match linkage(ir, *op, op.contents(ir).is_some())? {
            // A library reaches what it exports through its table of addresses, so that is not `dso_local`.
            _ if is_elsewhere && op.visibility(ir) == Visibility::Public => "external ".into(),
            _ if is_elsewhere => "external hidden ".into(),
            stated if stated.is_empty() && !is_defined => "external ".into(),
            stated => stated,
        };
        let name = global(op.sym_name(ir)).text;
        let space = op.space(ir).map(|space| format!("addrspace({space}) ")).unwrap_or_default();
        let kind = if op.is_constant(ir) { "constant" } else { "global" };
        let zeros = if op.is_zeroed(ir) { " zeroinitializer" } else { "" };
        let section = section(ir, *op).map(|section| format!(", {section}")).unwrap_or_default();
        Ok(Self {
            before: format!("{name} = {linkage}{space}{kind} [{} x i8]{zeros}", op.size(ir)),
            contents: (is_defined && !op.is_zeroed(ir)).then_some(op),
            after: format!("{section}, align {}\n\n", op.alignment(ir)),
        })
    }

    pub(super) fn write(&self, ir: &Ir, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(self.before.as_bytes())?;
        if let Some(global) = self.contents {
            out.write_all(b" c\"")?;
            global.write_contents(ir, &mut Escaper(out))?;
            out.write_all(b"\"")?;
        }
        out.write_all(self.after.as_bytes())
    }
}

/// Writes bytes as they stand in a string.
struct Escaper<'a>(&'a mut dyn Write);

impl Write for Escaper<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const MAX_AT_ONCE: usize = 1 << 16;
        let taken = &bytes[..bytes.len().min(MAX_AT_ONCE)];
        self.0.write_all(escape(taken).as_bytes())?;
        Ok(taken.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
