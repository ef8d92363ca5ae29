//! What happens between passes: `--verify-each` and `--mlir-print-ir-*`.

use tessir_ir_core::pass::{Log, Observer, PassDef};
use tessir_ir_core::{Ir, Op, PrintOptions, Result};

use super::flags::DumpFlags;
use crate::diagnostics::show;

pub(super) struct VerifyEach;

impl Observer for VerifyEach {
    fn after(&mut self, pass: &PassDef, ir: &Ir, root: Op, _log: &mut Log) -> Result {
        ir.verify(root).map_err(|fault| {
            let location = fault.location();
            fault.with_note(location, format!("the pass '{}' made the IR invalid", pass.flag()))
        })
    }
}

pub(super) struct Dumper<'a> {
    pub(super) flags: &'a DumpFlags,
    pub(super) options: PrintOptions,
}

impl Dumper<'_> {
    fn dump(&self, moment: &str, pass: &PassDef, ir: &Ir, root: Op) {
        let (name, flag, text) = (pass.name(), pass.flag(), ir.print(root, &self.options));
        show(format_args!("// -----// IR Dump {moment} {name} ({flag}) //----- //\n{text}\n"));
    }
}

impl Observer for Dumper<'_> {
    fn before(&mut self, pass: &PassDef, ir: &Ir, root: Op, _log: &mut Log) -> Result {
        if self.flags.before_all || self.flags.before.iter().any(|flag| flag == pass.flag()) {
            self.dump("Before", pass, ir, root);
        }
        Ok(())
    }

    fn after(&mut self, pass: &PassDef, ir: &Ir, root: Op, _log: &mut Log) -> Result {
        if self.flags.after_all || self.flags.after.iter().any(|flag| flag == pass.flag()) {
            self.dump("After", pass, ir, root);
        }
        Ok(())
    }
}
