//! Frees each buffer on the heap once, right after its last use.
//!
//! At any time one memref *owns* a buffer, and all others that lie in it borrow. An owner that is handed on at its
//! last use gives its ownership away; any other lives as long as its borrowers, and is then freed. `scan` turns a
//! function into a `Plan` of such handovers, `decide` settles what each block moves and frees,
//! `ownership` finds where the path that is taken matters, and `emit` writes the result. See `docs/deallocation.md`.

mod convention;
mod decide;
mod emit;
mod manual;
mod ownership;
mod plan;
mod prepare;
mod scan;
mod summary;

use tessir_analysis::{CallGraph, Component};
use tessir_dialects::interfaces::Function;
use tessir_ir_core::pass::{Declared, PassDef};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Ir, Op, Result, pass};

use self::convention::{Convention, Signatures};
use self::manual::Manual;
use self::plan::Plan;

pass! {
    /// Frees each buffer on the heap once, right after its last use.
    ///
    /// A function that others may call frees none of its arguments, and returns buffers that the caller must free.
    pub struct BufferDeallocationPipeline("buffer-deallocation-pipeline", Module) {
        /// Let a private function tell by a further result whether its caller is to free a buffer, where it would
        /// otherwise return a copy.
        private_function_dynamic_ownership: bool = false,
    }
}

impl Pass for BufferDeallocationPipeline {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        prepare::simplify_ops(ir, root)?;
        let calls = CallGraph::new(ir, root);
        let manual = Manual::find(ir, &calls, log);
        let mut signatures = Signatures::new(&calls);
        for component in calls.components() {
            for &function in component.functions() {
                if function.interface::<dyn Function>(ir).and_then(|model| model.body(ir, function)).is_none() {
                    continue;
                }
                prepare::erase_frees(ir, function, &manual);
                let plan = Plan::new(ir, function, &manual, &signatures);
                let ownership = plan.ownership();
                let signature = self.convention(ir, &calls, component, function).signature(&plan, &ownership);
                emit::emit(ir, &plan, &ownership, &signature, log)?;
                signatures.insert(function, signature);
            }
        }
        Ok(())
    }
}

impl BufferDeallocationPipeline {
    /// A function has a convention of its own only if all its calls are planned, and after it.
    fn convention(&self, ir: &Ir, calls: &CallGraph, component: &Component, function: Op) -> Convention {
        let is_planned = |call: &Op| {
            let boundary = call.ancestors(ir).find(|&around| manual::is_sealed(ir, around));
            boundary.is_some_and(|boundary| boundary.interface::<dyn Function>(ir).is_some())
        };
        if calls.has_unseen_callers(function)
            || component.is_recursive()
            || !calls.calls_to(function).iter().all(is_planned)
        {
            Convention::CallerOwns
        } else if self.private_function_dynamic_ownership {
            Convention::Flagged
        } else {
            Convention::Uniform
        }
    }
}

pub(crate) const PASSES: &[&PassDef] = &[BufferDeallocationPipeline::DEF];
