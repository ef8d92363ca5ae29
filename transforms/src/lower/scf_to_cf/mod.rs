//! Turns structured control flow into blocks and branches.

mod blocks;
mod sequential;

pub(crate) use sequential::replace_parallel_loop;
use tessir_dialects::scf::{ExecuteRegion, For, Forall, If, IndexSwitch, Parallel, Reduce, While};
use tessir_ir_core::pass::{Log, Only, Pass};
use tessir_ir_core::{Ir, Op, Region, Result, Trait, pass};

use super::threads::TaskLoop;

pass! {
    /// Lowers the ops of `scf` to blocks and the branches of `cf`. Parallel loops become sequential ones.
    pub struct ConvertScfToCf("convert-scf-to-cf", Function) {
        /// Keeps the loops that `--outline-parallel-loops` has left for threads.
        keep_tasks: bool = false,
        /// Always true: a function that cannot be lowered is left as it is.
        allow_pattern_rollback: Only<true> = Only,
    }
}

impl Pass for ConvertScfToCf {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let is_kept = |op: Op| self.keep_tasks && TaskLoop::cast(ir, op).is_some();
        let structured: Vec<Op> = root.walk(ir).filter(|&op| is_structured(ir, op) && !is_kept(op)).collect();
        structured.iter().try_for_each(|&op| require_lowerable(ir, op))?;
        let mut hosts: Vec<Region> = structured.iter().filter_map(|&op| host_of(ir, op)).collect();
        hosts.sort_unstable();
        hosts.dedup();
        structured.iter().for_each(|&op| replace_parallel_loop(ir, op));
        hosts.into_iter().for_each(|region| blocks::flatten_region(ir, region));
        log.count("lowered-ops", structured.len());
        Ok(())
    }
}

fn is_structured(ir: &Ir, op: Op) -> bool {
    let kinds = [For::DEF, If::DEF, While::DEF, IndexSwitch::DEF, ExecuteRegion::DEF, Parallel::DEF, Forall::DEF];
    kinds.contains(&op.def(ir))
}

/// The region that holds `op`, if it outlasts the pass and so is to get the new blocks.
fn host_of(ir: &Ir, op: Op) -> Option<Region> {
    let dissolves = |parent: Op| is_structured(ir, parent) || Reduce::cast(ir, parent).is_some();
    if op.parent(ir).is_some_and(dissolves) { None } else { op.parent_region(ir) }
}

fn require_lowerable(ir: &Ir, op: Op) -> Result {
    let has_tensors = Forall::cast(ir, op).is_some_and(|forall| !forall.inits(ir).is_empty());
    op.require(ir, !has_tensors, "cannot be lowered while it shares tensors; run --one-shot-bufferize first")?;
    let Some((host, parent)) = host_of(ir, op).zip(op.parent(ir)) else { return Ok(()) };
    let refusal = |reason: &str| {
        let error = op.error(ir, format_args!("cannot be lowered to blocks, because '{}' {reason}", parent.name(ir)));
        Err(error.with_note(parent.location(ir), "the op around it is here"))
    };
    if !host.admits_branches(ir) {
        return refusal("may hold only one; lower that op first");
    }
    let ends = |last: Op| last.has(ir, Trait::Terminator) || !last.is_registered(ir);
    if op.block(ir).and_then(|block| block.last_op(ir)).is_some_and(ends) {
        Ok(())
    } else {
        refusal("has no terminator")
    }
}
