//! Keeps LLVM's vectoriser and unroller to the loops that the passes have made innermost.
//!
//! LLVM fully unrolls a short inner loop before it looks for loops to vectorise, and then vectorises the loop around it:
//!
//! ```mlir
//! scf.for %i = %c0 to %n step %c1 {
//!   scf.for %j = %c0 to %c16 step %c1 {
//!     memref.store %x, %m[%i, %j] : memref<?x16xf32>
//!   }
//! }
//! ```
//!
//! The loop over `%i` strides across rows, so every access would become a gather or a scatter. If it is told not to
//! vectorise that loop, LLVM packs the unrolled body into vectors instead. It must not unroll the outer loop either,
//! because merging the stores of a whole nest takes it minutes.

use hashbrown::{HashMap, HashSet};
use tessir_ir_core::{Block, Ir, Op, Region};

/// Fewer iterations than this cannot fill a vector, so the loop around them is the better choice.
const FULL_VECTOR: i64 = 8;

/// A loop whose back edge has been seen, and that is not within another such loop.
struct Nest {
    /// The position of its header among the blocks.
    start: usize,
    /// At most how often its innermost body runs.
    iterations: i64,
}

/// The branches that close a loop around enough iterations of other loops to fill a vector.
///
/// It assumes that the blocks of a loop are consecutive, as the lowerings leave them. If they are not, a hint is
/// misplaced, which changes no result.
pub(super) fn outer_back_edges(ir: &Ir, body: Region) -> HashSet<Op> {
    let mut positions = HashMap::new();
    let mut nests = Vec::<Nest>::new();
    let mut outer = HashSet::new();
    for (position, block) in body.blocks(ir).enumerate() {
        positions.insert(block, position);
        let Some(branch) = block.last_op(ir) else { continue };
        let Some((&header, &start)) = branch.successors(ir).iter().find_map(|it| positions.get_key_value(it)) else {
            continue;
        };
        let inner = std::iter::from_fn(|| nests.pop_if(|nest| nest.start > start));
        let within = inner.map(|nest| nest.iterations).fold(1, i64::max);
        if within >= FULL_VECTOR {
            outer.insert(branch);
        }
        nests.push(Nest { start, iterations: within.saturating_mul(bound(ir, header).unwrap_or(FULL_VECTOR)) });
    }
    outer
}

/// The constant that the header of a loop compares its counter with.
fn bound(ir: &Ir, header: Block) -> Option<i64> {
    let comparison = header.last_op(ir)?.operands(ir).first()?.defining_op(ir)?;
    comparison.operands(ir).get(1)?.constant_int(ir)
}
