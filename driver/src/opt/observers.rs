//! What happens between passes: `--verify-each` and `--mlir-print-ir-*`.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use tessir_ir_core::pass::{Log, Observer, PassDef};
use tessir_ir_core::{Ir, Op, PrintOptions, Result};

use super::flags::DumpFlags;
use crate::diagnostics::show;

pub(super) struct VerifyEach;

impl Observer for VerifyEach {
    fn after(&mut self, pass: &PassDef, ir: &Ir, root: Op, _log: &mut Log) -> Result {
        ir.verify_if_changed(root).map_err(|fault| {
            let location = fault.location();
            fault.with_note(location, format!("the pass '{}' made the IR invalid", pass.flag()))
        })
    }
}

pub(super) struct Dumper<'a> {
    flags: &'a DumpFlags,
    options: PrintOptions,
    /// The fingerprint of the module before the running pass, if only a change is to be shown.
    fingerprint: Option<u64>,
}

impl<'a> Dumper<'a> {
    pub(super) fn new(flags: &'a DumpFlags, options: PrintOptions) -> Self {
        Self { flags, options, fingerprint: None }
    }
}

fn dump(moment: &str, pass: &PassDef, outcome: &str, text: &str) {
    let title = format!("IR Dump {moment} {}{outcome} ({})", pass.name(), pass.flag());
    show(format_args!("// -----// {title} //----- //\n{text}\n"));
}

/// A hash of all that a pass can change. A blob never changes, so its name stands for it.
fn fingerprint(ir: &Ir, root: Op) -> u64 {
    let mut options = PrintOptions::default();
    options.debug_info = true;
    options.elide_resources_larger_than = Some(0);
    BuildHasherDefault::<DefaultHasher>::default().hash_one(ir.print(root, &options))
}

impl Observer for Dumper<'_> {
    fn before(&mut self, pass: &PassDef, ir: &Ir, root: Op, _log: &mut Log) -> Result {
        if self.flags.are_wanted_before(pass) {
            dump("Before", pass, "", &ir.print(root, &self.options));
        }
        self.fingerprint =
            (self.flags.after_change && self.flags.are_wanted_after(pass)).then(|| fingerprint(ir, root));
        Ok(())
    }

    fn after(&mut self, pass: &PassDef, ir: &Ir, root: Op, _log: &mut Log) -> Result {
        if self.flags.are_wanted_after(pass) && self.fingerprint.is_none_or(|before| before != fingerprint(ir, root)) {
            dump("After", pass, "", &ir.print(root, &self.options));
        }
        Ok(())
    }

    fn after_failure(&mut self, pass: &PassDef, ir: &Ir, root: Op) {
        if self.flags.are_wanted_after_failure(pass) {
            // The custom forms rely on valid IR.
            self.options.generic |= ir.verify(root).is_err();
            dump("After", pass, " Failed", &ir.print(root, &self.options));
        }
    }
}
