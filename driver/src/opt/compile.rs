//! Takes one program from its source to its output.

use tessir_ir_core::pass::{Log, Observer, Pipeline, Topic};
use tessir_ir_core::{Context, Excerpt, Ir, ParseOptions, Result};
use tessir_native::Exports;
use tessir_transforms::buffers::ListCopiesAndAllocations;
use tessir_transforms::llvm::request_source_lines;

use super::emit::Product;
use super::flags::Flags;
use super::machine::Backend;
use super::observers::{Dumper, VerifyEach};
use crate::semantics::VerifySemantics;

pub(super) struct Compiler<'a> {
    pub(super) cx: &'a Context,
    pub(super) flags: &'a Flags,
    pub(super) pipeline: &'a Pipeline,
    pub(super) backend: Option<&'a Backend>,
}

impl Compiler<'_> {
    pub(super) fn compile(&self, excerpt: Excerpt, log: &mut Log) -> Result<Product> {
        let mut ir = Ir::new(self.cx);
        let module = phase("parse", || ir.parse_source(excerpt, &self.parse_options()))?;
        let exports = self.flags.emit.is_for_c().then(|| Exports::request(&mut ir, module));
        if self.pipeline.passes().len() > 0 {
            self.pipeline.run_observed(&mut ir, module, log, &mut self.observers())?;
            phase("verify", || ir.verify_if_changed(module)).map_err(|fault| {
                let advice = "the passes made the IR invalid; --verify-each tells which one did";
                fault.with_note(module.location(&ir), advice)
            })?;
        }
        if log.wants(Topic::Remarks) {
            Pipeline::new().add(ListCopiesAndAllocations::default()).run(&mut ir, module, log)?;
        }
        if self.flags.machine.source_lines {
            request_source_lines(&mut ir, module);
        }
        match self.backend.zip(exports) {
            Some((backend, exports)) => backend.compile(&mut ir, module, &exports).map(Product::MachineCode),
            None => phase("print", || self.flags.emit.produce(&mut ir, module, &self.flags.printing.options())),
        }
    }

    fn parse_options(&self) -> ParseOptions {
        let mut options = ParseOptions::default();
        options.allow_unregistered = self.flags.allow_unregistered_dialect;
        options
    }

    /// The verifier comes first, as the others rely on valid IR.
    fn observers(&self) -> Vec<Box<dyn Observer + '_>> {
        let Flags { checks, dumps, limits, printing, .. } = self.flags;
        let mut observers: Vec<Box<dyn Observer>> = Vec::new();
        if checks.verify_each || checks.verify_semantics || dumps.are_wanted() {
            observers.push(Box::new(VerifyEach));
        }
        if dumps.are_wanted() {
            observers.push(Box::new(Dumper::new(dumps, printing.options())));
        }
        if checks.verify_semantics {
            observers.push(Box::new(VerifySemantics::new(limits.limits()).for_pipeline(self.pipeline)));
        }
        observers
    }
}

fn phase<T>(name: &str, work: impl FnOnce() -> T) -> T {
    tracing::info_span!("phase", name = %name).in_scope(work)
}
