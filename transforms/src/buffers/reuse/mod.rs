//! Lowers the peak heap of a function that has no frees yet.

mod lives;
mod share;
mod sink;

use tessir_analysis::escape::Summaries;
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Ir, Op, Result, pass};

use super::{EscapePass, escape_pass};

pass! {
    /// Allocates late, removes copies that need no second buffer, and lets results overwrite buffers that are dead.
    ///
    /// It leaves alone a buffer that is freed, so run it before deallocation. It never makes the peak heap higher.
    pub struct ReuseBuffers("reuse-buffers", SurveyedFunction) {
        /// Also replace an allocation with a buffer of its type that has just died. That saves the allocator's time,
        /// but ties together loops that were independent.
        dead_buffers: bool = true,
    }
}

escape_pass!(ReuseBuffers);

impl EscapePass for ReuseBuffers {
    fn transform(&self, ir: &mut Ir, root: Op, summaries: &Summaries, log: &mut Log) -> Result {
        sink::allocate_late(ir, root);
        share::share_buffers(ir, root, self, summaries, log);
        Ok(())
    }
}
