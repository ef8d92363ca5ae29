//! Makes one buffer serve all iterations of a loop.
//!
//! That is right if no iteration's buffer is still in use when the next allocates: the loop does not carry it, and
//! nothing else keeps it. The allocation moves before the outermost such loop, and its free after that loop.
//!
//! ```mlir
//! %scratch = memref.alloc() : memref<8xf32>  // This stood at the start of the body.
//! scf.for %i = %c0 to %n step %c1 { ... }
//! memref.dealloc %scratch : memref<8xf32>    // This stood at its end.
//! ```

use hashbrown::{HashMap, HashSet};
use tessir_analysis::escape::{Escapes, Summaries};
use tessir_dialects::interfaces::{Loop, Recurrence, recurrence_of};
use tessir_dialects::memref;
use tessir_ir_core::pass::Log;
use tessir_ir_core::{InsertPoint, Ir, Op, Region, Result, Trait, Value, pass};

use super::step::{Hoist, ends_life, has_cycle};
use crate::buffers::{EscapePass, escape_pass};

pass! {
    /// Moves allocations out of the sequential loops that do not carry their buffers to another iteration.
    pub struct BufferLoopHoisting("buffer-loop-hoisting", SurveyedFunction);
}

escape_pass!(BufferLoopHoisting);

impl EscapePass for BufferLoopHoisting {
    fn transform(&self, ir: &mut Ir, root: Op, summaries: &Summaries, log: &mut Log) -> Result {
        let is_allocation = |op: &Op| memref::Alloc::cast(ir, *op).is_some() || memref::Alloca::cast(ir, *op).is_some();
        let is_nested = |op: &Op| op.parent(ir) != Some(root);
        let allocations: Vec<_> = root.walk(ir).filter(is_allocation).filter(is_nested).collect();
        if allocations.is_empty() {
            return Ok(());
        }
        let escapes = Escapes::new(ir, root, summaries);
        let mut hoister = Hoister { root, escapes: &escapes, carried: HashMap::new(), cyclic: HashMap::new() };
        for allocation in allocations {
            log.count("hoisted-allocations", usize::from(hoister.hoist(ir, allocation)));
        }
        Ok(())
    }
}

struct Hoister<'a> {
    root: Op,
    escapes: &'a Escapes,
    /// For a region of a loop, the bases whose buffers a later run of it may use.
    carried: HashMap<Region, HashSet<Value>>,
    cyclic: HashMap<Region, bool>,
}

impl Hoister<'_> {
    /// Returns whether the allocation has moved.
    fn hoist(&mut self, ir: &mut Ir, allocation: Op) -> bool {
        let buffer = allocation.results(ir)[0];
        let frees: Vec<_> = self.escapes.frees(buffer).collect();
        if !frees.iter().all(|&free| ends_life(ir, free, allocation)) {
            return false;
        }
        // A buffer that its block frees is dead after that, however far it has escaped.
        let is_scoped = !frees.is_empty();
        if !is_scoped && !self.escapes.fate(buffer).is_local() {
            return false;
        }
        let home = allocation.block(ir);
        for around in self.ops_to_leave(ir, allocation) {
            let Some(hoist) = Hoist::new(ir, allocation) else { break };
            hoist.apply(ir);
            frees.iter().for_each(|&free| ir.move_op(free, InsertPoint::after(ir, around)));
        }
        allocation.block(ir) != home
    }

    /// The ops around `allocation` that one buffer can serve, from the inside to the outermost such loop.
    fn ops_to_leave(&mut self, ir: &Ir, allocation: Op) -> Vec<Op> {
        let buffer = allocation.results(ir)[0];
        let is_stack = memref::Alloca::cast(ir, allocation).is_some();
        let mut ops = Vec::new();
        let mut length_to_last_loop = 0;
        for inner in allocation.ancestors(ir) {
            let Some(region) = inner.parent_region(ir) else { break };
            let Some(around) = region.parent(ir).filter(|&around| around != self.root) else { break };
            if *self.cyclic.entry(region).or_insert_with(|| has_cycle(ir, region)) {
                break;
            }
            let recurrence = recurrence_of(ir, around);
            let is_sequential = around.interface::<dyn Loop>(ir).is_some_and(|model| !model.is_parallel(ir, around));
            let releases_it = is_stack && around.has(ir, Trait::AllocationScope);
            if is_sequential && recurrence.is_some() && !self.is_carried(ir, buffer, region, around) {
                length_to_last_loop = ops.len() + 1;
            } else if recurrence != Some(Recurrence::AtMostOne) || releases_it {
                break;
            }
            ops.push(around);
        }
        ops.truncate(length_to_last_loop);
        ops
    }

    /// Whether the buffer that one run of `region` makes may be in use when the next makes its own.
    fn is_carried(&mut self, ir: &Ir, buffer: Value, region: Region, around: Op) -> bool {
        let carried = self.carried.entry(region).or_insert_with(|| {
            let arguments = region.arguments(ir).iter().filter(|it| it.ty(ir).is_memref(ir) && it.is_used(ir));
            self.escapes.leading_to(arguments.copied(), |base| base.is_defined_within(ir, around))
        });
        carried.contains(&buffer)
    }
}
