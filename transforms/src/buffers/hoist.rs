//! Makes one buffer serve all iterations of a loop.

use tessir_dialects::interfaces::{Loop, Recurrence, RegionFlow};
use tessir_dialects::memref;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{InsertPoint, Ir, Op, Result, Trait, Value, pass};

use super::mentions::{Mention, Mentions, Role};

pass! {
    /// Moves allocations out of the sequential loops that do not carry their buffers to another iteration.
    pub struct BufferLoopHoisting("buffer-loop-hoisting", Function);
}

impl Pass for BufferLoopHoisting {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let mentions = Mentions::new(ir, root);
        let carried = mentions.unconfined(ir, |mention| may_outlast_iteration(ir, mention));
        let is_allocation = |op: &Op| memref::Alloc::cast(ir, *op).is_some() || memref::Alloca::cast(ir, *op).is_some();
        for allocation in root.walk(ir).filter(is_allocation).collect::<Vec<_>>() {
            let buffer = allocation.results(ir)[0];
            let frees: Vec<_> =
                mentions.of(buffer).iter().filter(|mention| mention.role == Role::Frees).map(|free| free.op).collect();
            let is_freed_plainly =
                frees.iter().all(|free| free.block(ir) == allocation.block(ir) && free.operands(ir) == [buffer]);
            let Some(outermost) =
                outermost_loop(ir, root, allocation).filter(|_| is_freed_plainly && !carried.contains(&buffer))
            else {
                continue;
            };
            ir.move_op(allocation, InsertPoint::Before(outermost));
            frees.into_iter().for_each(|free| ir.move_op(free, InsertPoint::after(ir, outermost)));
            log.count("hoisted-allocations", 1);
        }
        Ok(())
    }
}

fn may_outlast_iteration(ir: &Ir, Mention { op, role }: Mention) -> bool {
    let runs_once = |parent: Op| {
        parent.interface::<dyn RegionFlow>(ir).is_some_and(|flow| flow.recurrence(ir, parent) == Recurrence::AtMostOne)
    };
    let leaves_once = || op.successors(ir).is_empty() && op.parent(ir).is_some_and(runs_once);
    role == Role::HandsOn && op.has(ir, Trait::Terminator) && !leaves_once()
}

/// The last of the sequential loops directly around `allocation` that define none of its operands.
fn outermost_loop(ir: &Ir, root: Op, allocation: Op) -> Option<Op> {
    let can_leave = |&around: &Op| {
        let defines = |operand: &Value| operand.block(ir).and_then(|block| block.parent(ir)) == Some(around);
        around != root
            && around.interface::<dyn Loop>(ir).is_some_and(|model| !model.is_parallel(ir, around))
            && !allocation.operands(ir).iter().any(defines)
    };
    allocation.ancestors(ir).skip(1).take_while(can_leave).last()
}
