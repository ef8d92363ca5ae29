//! Removes the stores of a nest whose elements a later nest overwrites before anything reads them.
//!
//! ```mlir
//! affine.for %i = 0 to 8 { affine.store %zero, %a[%i] : memref<16xf32> }
//! affine.for %i = 0 to 16 { affine.store %x, %a[%i] : memref<16xf32> }
//! ```
//!
//! The second store covers the first, so the first loop goes.

use hashbrown::{HashMap, HashSet};
use tessir_analysis::access::{Access, AccessKind, Accesses};
use tessir_analysis::storage::{StorageId, StorageMap};
use tessir_dialects::affine::{self, For};
use tessir_ir_core::{Block, Ir, Op};

use crate::loops::rewrite::edit;

/// How many unread stores of one storage are remembered.
const MAX_PENDING: usize = 4;

/// Gives the number of stores that were removed. Loops that are left with nothing to do go too.
pub(super) fn erase_overwritten_nests(ir: &mut Ir, storage: &StorageMap, root: Op) -> usize {
    let mut blocks: Vec<Block> =
        edit::outermost_loops(ir, root).into_iter().filter_map(|nest| nest.block(ir)).collect();
    blocks.sort_unstable();
    let shared = blocks.chunk_by(|a, b| a == b).filter(|nests| nests.len() > 1);
    let stores: Vec<Op> = shared.flat_map(|nests| overwritten_stores(ir, storage, nests[0])).collect();
    for &store in &stores {
        let mut holder = edit::parent_loop(ir, store);
        ir.erase(store);
        while let Some(idle) = holder.filter(|for_loop| for_loop.is_dead(ir)) {
            holder = edit::parent_loop(ir, *idle);
            ir.erase(idle);
        }
    }
    stores.len()
}

fn overwritten_stores(ir: &Ir, storage: &StorageMap, block: Block) -> Vec<Op> {
    let mut unread = HashMap::<StorageId, Vec<Access>>::new();
    let mut overwritten = Vec::new();
    for op in block.ops(ir) {
        if !op.regions(ir).is_empty() && For::cast(ir, op).is_none() {
            unread.clear();
            continue;
        }
        let accesses = Accesses::of(ir, storage, op);
        // Such an op may read anything, or stop the program between the two stores.
        if accesses.ordered_op().is_some() {
            unread.clear();
            continue;
        }
        let reads = accesses.iter().filter(|access| access.kind() != AccessKind::Write);
        let read: HashSet<StorageId> = reads.map(Access::storage).collect();
        for id in &read {
            unread.remove(id);
        }
        let is_unread_store =
            |access: &&Access| affine::Store::cast(ir, access.op()).is_some() && !read.contains(&access.storage());
        let stores: Vec<&Access> = accesses.iter().filter(is_unread_store).collect();
        for store in &stores {
            let earlier = unread.entry(store.storage()).or_default();
            overwritten.extend(earlier.extract_if(.., |earlier| store.covers(earlier)).map(|earlier| earlier.op()));
        }
        // Only now, as the stores of one nest need not run in the order of their ops.
        for store in stores {
            let pending = unread.entry(store.storage()).or_default();
            if pending.len() < MAX_PENDING {
                pending.push(store.clone());
            }
        }
    }
    overwritten
}
