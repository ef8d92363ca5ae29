//! Which values are live where a block starts.
//!
//! This is liveness by path exploration: from each use, it marks the blocks backwards until it meets the definition or
//! a block that is marked already. The entry of a region leads back to the block of its op.

use hashbrown::{HashMap, HashSet};
use tessir_ir_core::{Block, Ir, Op, Predecessors, Region, Value};

/// For each block, the values from elsewhere that it, an op within it, or a later block of its region uses.
///
/// It costs the number of uses plus the sizes of the sets, so follow only the values that matter.
#[derive(Clone, Debug, Default)]
pub struct Liveness {
    live_in: HashMap<Block, Vec<Value>>,
}

impl Liveness {
    /// Follows the uses within `root`. A use of a value counts as one of `subject(value)`, which must dominate it,
    /// or is ignored if that is `None`.
    pub fn new(ir: &Ir, root: Op, subject: impl Fn(Value) -> Option<Value>) -> Self {
        let mut search = Search { ir, root, liveness: Self::default(), marked: HashSet::new(), graphs: HashMap::new() };
        for op in root.walk(ir).skip(1) {
            for value in op.operands(ir).iter().filter_map(|&operand| subject(operand)) {
                search.mark_up_to_definition(value, op.block(ir));
            }
        }
        search.liveness
    }

    /// The values that are live where `block` starts, in the order of their first uses. Its arguments are not.
    pub fn live_in(&self, block: Block) -> &[Value] {
        self.live_in.get(&block).map_or(&[], Vec::as_slice)
    }

    /// The values from outside `op` that its regions use, each once.
    pub fn captured(&self, ir: &Ir, op: Op) -> Vec<Value> {
        let entries = op.regions(ir).iter().filter_map(|region| region.entry(ir));
        let mut seen = HashSet::new();
        entries.flat_map(|entry| self.live_in(entry)).copied().filter(|&value| seen.insert(value)).collect()
    }
}

struct Search<'a> {
    ir: &'a Ir,
    root: Op,
    liveness: Liveness,
    marked: HashSet<(Block, Value)>,
    graphs: HashMap<Region, Predecessors>,
}

impl Search<'_> {
    fn mark_up_to_definition(&mut self, value: Value, user: Option<Block>) {
        let ir = self.ir;
        let home = value.block(ir);
        let mut pending = smallvec::SmallVec::<[Block; 4]>::from_iter(user);
        while let Some(block) = pending.pop() {
            if Some(block) == home || !self.marked.insert((block, value)) {
                continue;
            }
            self.liveness.live_in.entry(block).or_default().push(value);
            if block.is_entry(ir) {
                if let Some(parent) = block.parent(ir)
                    && parent != self.root
                {
                    pending.extend(parent.block(ir));
                }
            } else if let Some(region) = block.region(ir) {
                let predecessors = self.graphs.entry(region).or_insert_with(|| Predecessors::new(ir, region));
                pending.extend(predecessors.of(block).iter().map(|edge| edge.from()));
            }
        }
    }
}
