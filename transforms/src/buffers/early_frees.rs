//! Shortens the lives of buffers that a program frees itself.

use tessir_analysis::escape::{Escapes, Summaries};
use tessir_dialects::memref;
use tessir_ir_core::pass::Log;
use tessir_ir_core::{InsertPoint, Ir, Op, Result, pass};

use super::{EscapePass, escape_pass};

pass! {
    /// Moves each `memref.dealloc` to right after the last use of its buffer, where one block has all its uses.
    pub struct OptimizeAllocationLiveness("optimize-allocation-liveness", SurveyedFunction);
}

escape_pass!(OptimizeAllocationLiveness);

impl EscapePass for OptimizeAllocationLiveness {
    fn transform(&self, ir: &mut Ir, root: Op, summaries: &Summaries, log: &mut Log) -> Result {
        let escapes = Escapes::new(ir, root, summaries);
        for alloc in root.walk(ir).filter_map(|op| memref::Alloc::cast(ir, op)).collect::<Vec<_>>() {
            if let Some((free, last_use)) = late_free(ir, alloc, &escapes) {
                ir.move_op(free, InsertPoint::after(ir, last_use));
                log.count("moved-frees", 1);
            }
        }
        Ok(())
    }
}

/// The only free of the buffer, and the earlier op of its block that it could follow.
fn late_free(ir: &Ir, alloc: memref::Alloc, escapes: &Escapes) -> Option<(Op, Op)> {
    let buffer = alloc.result(ir);
    let block = alloc.block(ir)?;
    let &[free] = &escapes.frees(buffer).collect::<Vec<_>>()[..] else { return None };
    if !escapes.fate(buffer).is_confined() || free.block(ir) != Some(block) {
        return None;
    }
    let mut last_use = *alloc;
    for mention in escapes.mentions(buffer).iter().filter(|mention| mention.op != free) {
        let user = mention.op.ancestor_in(ir, block)?;
        if last_use.is_before(ir, user) {
            last_use = user;
        }
    }
    (last_use.is_before(ir, free) && last_use.next(ir) != Some(free)).then_some((free, last_use))
}
