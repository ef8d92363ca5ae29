//! Keeps LLVM's vectoriser to the loops that the passes have made innermost.
//!
//! LLVM unrolls a short inner loop before it looks for loops to vectorise, and then takes the loop around it. That
//! one strides across rows, so every access becomes a gather or a scatter. Told to leave it, LLVM packs the unrolled
//! code into vectors instead.

use hashbrown::{HashMap, HashSet};
use tessir_ir_core::{Block, Ir, Op, Region};

/// A loop with a lower bound than this cannot fill a vector, so the one around it is the better choice.
const FULL_VECTOR: i64 = 8;

/// The branches that close a loop around another, long one.
///
/// It takes a loop's blocks to stand together, as the lowerings leave them. Where they do not, only speed can suffer.
pub(super) fn outer_back_edges(ir: &Ir, body: Region) -> HashSet<Op> {
    let (mut positions, mut last_long_header, mut outer) = (HashMap::new(), None, HashSet::new());
    for (position, block) in body.blocks(ir).enumerate() {
        positions.insert(block, position);
        let Some(branch) = block.last_op(ir) else { continue };
        let Some((&header, &start)) = branch.successors(ir).iter().find_map(|it| positions.get_key_value(it)) else {
            continue;
        };
        if last_long_header > Some(start) {
            outer.insert(branch);
        } else if bound(ir, header).is_none_or(|bound| bound >= FULL_VECTOR) {
            last_long_header = Some(start);
        }
    }
    outer
}

/// The constant that the header of a loop compares its counter with.
fn bound(ir: &Ir, header: Block) -> Option<i64> {
    let comparison = header.last_op(ir)?.operands(ir).first()?.defining_op(ir)?;
    comparison.operands(ir).get(1)?.constant_int(ir)
}
