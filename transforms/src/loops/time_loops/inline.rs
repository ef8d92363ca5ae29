//! Inlines the helpers of a program that iterates on tensors.

use tessir_dialects::interfaces::{Call, Recurrence, RegionFlow};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Ir, Op, Result, Value, pass};

use crate::cleanup::Inline;

pass! {
    /// Runs `inline` if a loop that carries tensors calls a function that gives one. Each such call would otherwise
    /// allocate its result, and keep its loops from fusing with the others.
    pub struct InlineTimeLoops("inline-time-loops", Module) {}
}

impl Pass for InlineTimeLoops {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let gives_tensor = |op: Op| op.results(ir).iter().any(|result: &Value| result.ty(ir).is_tensor(ir));
        let is_time_loop = |op: Op| {
            gives_tensor(op)
                && op
                    .interface::<dyn RegionFlow>(ir)
                    .is_some_and(|flow| flow.recurrence(ir, op) == Recurrence::Repeated)
        };
        let is_helper_call = |op: Op| op.interface::<dyn Call>(ir).is_some() && gives_tensor(op);
        let mut time_loops = root.walk_where(ir, |op| !is_time_loop(op)).filter(|&op| is_time_loop(op));
        if !time_loops.any(|time_loop| time_loop.walk(ir).any(is_helper_call)) {
            return Ok(());
        }
        drop(time_loops);
        Inline { default_pipeline: String::new(), ..Default::default() }.run(ir, root, log)
    }
}
