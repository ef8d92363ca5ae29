//! Finds the op after which each tensor is dead.
//!
//! That op may move the tensor out of its slot, and so update it in place. Otherwise the tensor is dropped after the
//! op, so that the frame holds only what is still needed.
//!
//! ```mlir
//! %next = scf.if %c -> tensor<8xf32> {
//!   %new = tensor.insert %x into %t[%i] : tensor<8xf32>  // %t dies here,
//!   scf.yield %new : tensor<8xf32>
//! } else {
//!   scf.yield %t : tensor<8xf32>                         // or here
//! }
//! ```

use hashbrown::{HashMap, HashSet};
use tessir_dialects::interfaces::{Recurrence, recurrence_of};
use tessir_ir_core::{Block, Ir, Op, Region, Trait, Value};

use crate::Liveness;

#[derive(Default)]
pub(super) struct LastUses {
    dead_after: HashMap<Op, Vec<Value>>,
    /// The dying operands that their op mentions once, and not in its regions.
    movable: HashSet<(Op, Value)>,
}

impl LastUses {
    pub(super) fn new(ir: &Ir, function: Op, body: Region) -> Self {
        let liveness = Liveness::new(ir, function, |value| value.ty(ir).is_tensor(ir).then_some(value));
        let mut search = Search { ir, liveness, found: Self::default() };
        search.region(body, &HashSet::new());
        search.found
    }

    pub(super) fn dead_after(&self, op: Op) -> &[Value] {
        self.dead_after.get(&op).map_or(&[], Vec::as_slice)
    }

    pub(super) fn may_move(&self, op: Op, operand: Value) -> bool {
        self.movable.contains(&(op, operand))
    }
}

struct Search<'a> {
    ir: &'a Ir,
    liveness: Liveness,
    found: LastUses,
}

impl Search<'_> {
    /// The `inherited` tensors come from outside the region, and nothing reads them once it has run.
    fn region(&mut self, region: Region, inherited: &HashSet<Value>) {
        for block in region.blocks(self.ir) {
            self.block(block, inherited);
        }
    }

    fn block(&mut self, block: Block, inherited: &HashSet<Value>) {
        let ir = self.ir;
        let is_local = |value: Value| value.block(ir).and_then(|home| home.region(ir)) == block.region(ir);
        let successors = block.successors(ir).iter();
        let mut live: HashSet<Value> = successors.flat_map(|&next| self.liveness.live_in(next)).copied().collect();
        for op in block.ops_reversed(ir) {
            let captured = self.liveness.captured(ir, op);
            if op.has(ir, Trait::Terminator) {
                // The parent runs these regions, or reads what they wrote, after the block has ended.
                live.extend(&captured);
            }
            let operands = op.operands(ir).iter().filter(|operand| operand.ty(ir).is_tensor(ir));
            let mut mentions = HashMap::<Value, usize>::new();
            let mut dead = Vec::new();
            for &value in operands.chain(&captured) {
                *mentions.entry(value).or_default() += 1;
                if (is_local(value) || inherited.contains(&value)) && live.insert(value) {
                    dead.push(value);
                }
            }
            let mut passed_on: HashSet<Value> = dead.iter().copied().filter(|value| mentions[value] == 1).collect();
            for &operand in op.operands(ir) {
                if passed_on.remove(&operand) {
                    self.found.movable.insert((op, operand));
                }
            }
            if !runs_one_region_once(ir, op) {
                passed_on.clear();
            }
            for &region in op.regions(ir) {
                self.region(region, &passed_on);
            }
            if !dead.is_empty() {
                self.found.dead_after.insert(op, dead);
            }
        }
    }
}

fn runs_one_region_once(ir: &Ir, op: Op) -> bool {
    recurrence_of(ir, op) == Some(Recurrence::AtMostOne)
}
