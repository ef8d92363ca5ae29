//! Moves small buffers from the heap to the stack.

use hashbrown::{HashMap, HashSet};
use tessir_dialects::interfaces::{Recurrence, RegionFlow};
use tessir_dialects::memref;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Ir, Op, Region, Result, Trait, pass};

use super::mentions::{Mention, Mentions, Role};

pass! {
    /// Turns small allocations into `memref.alloca`, unless they are in a loop or outlive their allocation scope.
    pub struct PromoteBuffersToStack("promote-buffers-to-stack", Function) {
        /// The largest buffer of static size to promote.
        max_alloc_size_in_bytes: u64 = 1024,
        /// The highest rank at which a buffer is promoted whose dynamic sizes are all results of `memref.rank`.
        max_rank_of_allocated_memref: usize = 1,
    }
}

impl Pass for PromoteBuffersToStack {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let mentions = Mentions::new(ir, root);
        let leaves_scope = |Mention { op, role }| {
            role == Role::HandsOn
                && op.has(ir, Trait::ReturnLike)
                && op.parent(ir).is_some_and(|parent| parent.has(ir, Trait::AllocationScope))
        };
        let (outliving, mut cyclic) = (mentions.unconfined(ir, leaves_scope), HashMap::new());
        let mut allocs: Vec<_> = root.walk(ir).filter_map(|op| memref::Alloc::cast(ir, op)).collect();
        allocs.retain(|&alloc| {
            self.is_small(ir, alloc)
                && !outliving.contains(&alloc.result(ir))
                && runs_once_in_scope(ir, *alloc, &mut cyclic)
        });
        log.count("promoted-allocations", allocs.len());
        for alloc in allocs {
            let frees = mentions.of(alloc.result(ir)).iter().filter(|mention| mention.role == Role::Frees);
            frees.for_each(|free| ir.erase(free.op));
            let (sizes, symbols) = (alloc.dynamic_sizes(ir).to_vec(), alloc.symbols(ir).to_vec());
            let (ty, alignment) = (alloc.result(ir).ty(ir), alloc.attr(ir, "alignment"));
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
        let (ty, dynamic_sizes) = (alloc.result(ir).ty(ir), alloc.dynamic_sizes(ir));
        if !dynamic_sizes.is_empty() {
            return ty.rank(ir) <= Some(self.max_rank_of_allocated_memref)
                && dynamic_sizes.iter().all(|&size| memref::Rank::defining(ir, size).is_some());
        }
        let element = ty.element_or_self(ir);
        let counts = [ty.element_count(ir), if element.is_vector(ir) { element.element_count(ir) } else { Some(1) }];
        let scalar_bytes = element.element_or_self(ir).byte_size(ir).map(|bytes| bytes as u64);
        let bytes =
            counts.into_iter().fold(scalar_bytes, |bytes, count| bytes?.checked_mul(u64::try_from(count?).ok()?));
        bytes.is_some_and(|bytes| bytes <= self.max_alloc_size_in_bytes)
    }
}

/// Whether `op` runs at most once until its stack is released. Loops do not release it once they are lowered.
fn runs_once_in_scope(ir: &Ir, op: Op, cyclic: &mut HashMap<Region, bool>) -> bool {
    for inner in op.ancestors(ir) {
        let (Some(region), Some(parent)) = (inner.parent_region(ir), inner.parent(ir)) else { break };
        let recurrence = parent.interface::<dyn RegionFlow>(ir).map(|flow| flow.recurrence(ir, parent));
        let may_repeat =
            inner.block(ir) != region.entry(ir) && *cyclic.entry(region).or_insert_with(|| has_cycle(ir, region));
        match recurrence {
            _ if may_repeat => break,
            Some(Recurrence::AtMostOne) | None if parent.has(ir, Trait::AllocationScope) => return true,
            Some(Recurrence::AtMostOne) => {}
            _ => break,
        }
    }
    false
}

fn has_cycle(ir: &Ir, region: Region) -> bool {
    let mut earlier = HashSet::new();
    region.reverse_post_order(ir).into_iter().any(|block| {
        earlier.insert(block);
        block.successors(ir).iter().any(|successor| earlier.contains(successor))
    })
}
