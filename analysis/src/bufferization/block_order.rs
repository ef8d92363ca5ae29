//! The order of a region's blocks on the timeline.

use hashbrown::{HashMap, HashSet};
use smallvec::{SmallVec, smallvec};
use tessir_ir_core::{Block, Ir, Region};

/// A block, and how control gets to it. A block's rank is its position in the order.
pub(super) struct OrderedBlock {
    pub(super) block: Block,
    /// The rank of an earlier block, if control comes from that alone.
    pub(super) only_predecessor: Option<usize>,
    /// Whether a cycle starts with the block.
    pub(super) opens_cycle: bool,
    /// How many cycles end with the block.
    pub(super) closed_cycles: usize,
}

/// The blocks of `region` in an order that respects dominance, with properly nested cycles over all backward edges.
pub(super) fn ordered_blocks(ir: &Ir, region: Region) -> SmallVec<[OrderedBlock; 1]> {
    let plain = |block| OrderedBlock { block, only_predecessor: None, opens_cycle: false, closed_cycles: 0 };
    if let Some(block) = region.single_block(ir).filter(|block| block.successors(ir).is_empty()) {
        return [plain(block)].into();
    }
    let order = block_order(ir, region);
    let ranks: HashMap<Block, usize> = order.iter().copied().zip(0..).collect();
    let mut blocks: SmallVec<[OrderedBlock; 1]> = order.iter().copied().map(plain).collect();
    let mut latches = vec![None; order.len()];
    let mut edge_counts = vec![0; order.len()];
    for (rank, block) in order.iter().enumerate() {
        for target in block.successors(ir).iter().map(|successor| ranks[successor]) {
            edge_counts[target] += 1;
            blocks[target].only_predecessor = (edge_counts[target] == 1 && rank < target).then_some(rank);
            if target <= rank {
                latches[target] = Some(rank);
            }
        }
    }
    mark_cycles(&mut blocks, &latches);
    blocks
}

/// `latches` has, for each block, the last that branches back to it. A cycle grows to hold those that start within it.
fn mark_cycles(blocks: &mut [OrderedBlock], latches: &[Option<usize>]) {
    let mut later_cycles: Vec<(usize, usize)> = Vec::new();
    for (header, latch) in latches.iter().copied().enumerate().rev() {
        let Some(mut last) = latch else { continue };
        while let Some((_, inner_last)) = later_cycles.pop_if(|&mut (inner_header, _)| inner_header <= last) {
            last = last.max(inner_last);
        }
        later_cycles.push((header, last));
        blocks[header].opens_cycle = true;
        blocks[last].closed_cycles += 1;
    }
}

/// The order in which the blocks of `region` are analysed: reverse post-order, with unreachable blocks last.
///
/// It follows the text where it can, as a loop's body is usually written before its exit, and an exit that came first
/// would seem to be part of the loop.
#[doc(hidden)]
pub fn block_order(ir: &Ir, region: Region) -> SmallVec<[Block; 4]> {
    if let Some(block) = region.single_block(ir) {
        return smallvec![block];
    }
    let ranks: HashMap<Block, usize> = region.blocks(ir).zip(0..).collect();
    let in_text_order = |block: Block| {
        let mut successors = SmallVec::<[Block; 2]>::from_slice(block.successors(ir));
        successors.sort_unstable_by_key(|successor| ranks[successor]);
        (block, successors)
    };
    let mut order = SmallVec::new();
    let mut seen = HashSet::new();
    for start in region.blocks(ir) {
        let earlier = order.len();
        let mut path = Vec::from_iter(seen.insert(start).then(|| in_text_order(start)));
        while let Some((block, successors)) = path.last_mut() {
            match successors.pop() {
                Some(next) => path.extend(seen.insert(next).then(|| in_text_order(next))),
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order[earlier..].reverse();
    }
    order
}
