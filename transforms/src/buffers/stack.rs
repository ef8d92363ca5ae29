//! Moves small buffers from the heap to the stack.
//!
//! A `memref.alloc` becomes a `memref.alloca`, and its frees go. The invariant is that the buffer is not used after its
//! allocation scope ends, and that it is allocated at most once in that scope, so that the stack cannot grow in a loop.

use hashbrown::HashMap;
use tessir_analysis::escape::{Escapes, Summaries};
use tessir_dialects::interfaces::{Recurrence, recurrence_of};
use tessir_dialects::memref;
use tessir_dialects::memref::static_bytes;
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Builder, Ir, Op, Region, Result, Trait, pass};

use super::hoist::{ends_life, has_cycle};
use super::{EscapePass, escape_pass};

/// A frame takes at most as many bytes as this many of the largest buffers.
const LARGEST_PER_FRAME: u64 = 256;

pass! {
    /// Turns small allocations into `memref.alloca`, unless they are in a loop or outlive their allocation scope.
    ///
    /// So that the stack stays small, it leaves recursive functions alone, and gives no frame more than 256 times the
    /// largest size.
    pub struct PromoteBuffersToStack("promote-buffers-to-stack", SurveyedFunction) {
        /// The largest buffer of static size to promote.
        max_alloc_size_in_bytes: u64 = 1024,
        /// The highest rank at which a buffer is promoted whose dynamic sizes are all results of `memref.rank`.
        max_rank_of_allocated_memref: usize = 1,
    }
}

escape_pass!(PromoteBuffersToStack);

impl EscapePass for PromoteBuffersToStack {
    fn transform(&self, ir: &mut Ir, root: Op, summaries: &Summaries, log: &mut Log) -> Result {
        if summaries.is_recursive(ir, root) {
            return Ok(());
        }
        let escapes = Escapes::new(ir, root, summaries);
        let ends_scope = |op: &Op| {
            op.has(ir, Trait::ReturnLike) && op.parent(ir).is_some_and(|parent| parent.has(ir, Trait::AllocationScope))
        };
        let leaving = root.walk(ir).filter(ends_scope).flat_map(|end| end.operands(ir)).copied();
        let outliving = escapes.leading_to(leaving.filter(|value| value.ty(ir).is_memref(ir)), |_| true);
        let mut cyclic = HashMap::new();
        let mut room = self.max_alloc_size_in_bytes.saturating_mul(LARGEST_PER_FRAME);
        let mut allocs = Vec::new();
        for alloc in root.walk(ir).filter_map(|op| memref::Alloc::cast(ir, op)) {
            let buffer = alloc.result(ir);
            let is_freed_in_block = escapes.frees(buffer).map(|free| ends_life(ir, free, *alloc)).eq([true]);
            let stays_in_scope = is_freed_in_block || escapes.fate(buffer).is_local() && !outliving.contains(&buffer);
            if stays_in_scope
                && self.is_small(ir, alloc)
                && runs_once_in_scope(ir, *alloc, &mut cyclic)
                && let Some(left) = room.checked_sub(static_bytes(ir, buffer.ty(ir)).unwrap_or(0))
            {
                room = left;
                allocs.push(alloc);
            }
        }
        log.count("promoted-allocations", allocs.len());
        for alloc in allocs {
            escapes.frees(alloc.result(ir)).for_each(|free| ir.erase(free));
            let sizes = alloc.dynamic_sizes(ir).to_vec();
            let symbols = alloc.symbols(ir).to_vec();
            let ty = alloc.result(ir).ty(ir);
            let alignment = alloc.attr(ir, "alignment");
            let alloca = memref::Alloca::build(&mut Builder::before(ir, alloc), &sizes, &symbols, ty);
            ir.set_attr(alloca, "alignment", alignment);
            ir.copy_discardable_attrs(alloc, alloca);
            ir.replace_with_op(alloc, alloca);
        }
        Ok(())
    }
}

impl PromoteBuffersToStack {
    fn is_small(&self, ir: &Ir, alloc: memref::Alloc) -> bool {
        let ty = alloc.result(ir).ty(ir);
        let dynamic_sizes = alloc.dynamic_sizes(ir);
        if !dynamic_sizes.is_empty() {
            return ty.rank(ir) <= Some(self.max_rank_of_allocated_memref)
                && dynamic_sizes.iter().all(|&size| memref::Rank::defining(ir, size).is_some());
        }
        static_bytes(ir, ty).is_some_and(|bytes| bytes <= self.max_alloc_size_in_bytes)
    }
}

/// Whether `op` runs at most once until its stack is released. Loops do not release it once they are lowered.
fn runs_once_in_scope(ir: &Ir, op: Op, cyclic: &mut HashMap<Region, bool>) -> bool {
    for inner in op.ancestors(ir) {
        let (Some(region), Some(parent)) = (inner.parent_region(ir), inner.parent(ir)) else { break };
        let recurrence = recurrence_of(ir, parent);
        let may_repeat =
            inner.block(ir) != region.entry(ir) && *cyclic.entry(region).or_insert_with(|| has_cycle(ir, region));
        if may_repeat {
            break;
        }
        match recurrence {
            Some(Recurrence::AtMostOne) | None if parent.has(ir, Trait::AllocationScope) => return true,
            Some(Recurrence::AtMostOne) => {}
            _ => break,
        }
    }
    false
}
