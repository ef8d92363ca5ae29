//! Compares two ops by their structure.

use hashbrown::HashMap;
use tessir_ir_core::{Block, Ir, Op, Value};

/// Whether the isolated ops `one` and `other` differ in nothing but their locations.
pub(super) fn are_same_code(ir: &Ir, one: Op, other: Op) -> bool {
    let mut twins = Twins::default();
    let pairs = || one.walk(ir).zip(other.walk(ir));
    // A use may come before its definition, so all is paired before any use is compared.
    pairs().all(|(one, other)| twins.pair_ops(ir, one, other))
        && pairs().all(|(one, other)| twins.have_same_uses(ir, one, other))
}

/// The values and blocks of one op, each with what stands in its place in the other.
#[derive(Default)]
struct Twins {
    values: HashMap<Value, Value>,
    blocks: HashMap<Block, Block>,
}

impl Twins {
    /// Pairs what the two ops define, and returns whether they are alike apart from what they use and hold.
    fn pair_ops(&mut self, ir: &Ir, one: Op, other: Op) -> bool {
        let blocks = |op: Op| op.regions(ir).iter().flat_map(|region| region.blocks(ir));
        let block_counts = |op: Op| op.regions(ir).iter().map(|region| region.blocks(ir).count());
        one.name(ir) == other.name(ir)
            && one.properties(ir) == other.properties(ir)
            && one.discardable_attrs(ir) == other.discardable_attrs(ir)
            && one.operand_group_sizes(ir).eq(other.operand_group_sizes(ir))
            && block_counts(one).eq(block_counts(other))
            && self.pair_values(ir, one.results(ir), other.results(ir))
            && blocks(one).zip(blocks(other)).all(|(one, other)| self.pair_blocks(ir, one, other))
    }

    fn pair_blocks(&mut self, ir: &Ir, one: Block, other: Block) -> bool {
        self.blocks.insert(one, other);
        one.ops(ir).count() == other.ops(ir).count() && self.pair_values(ir, one.arguments(ir), other.arguments(ir))
    }

    fn pair_values(&mut self, ir: &Ir, ones: &[Value], others: &[Value]) -> bool {
        self.values.extend(ones.iter().copied().zip(others.iter().copied()));
        ones.iter().map(|value| value.ty(ir)).eq(others.iter().map(|value| value.ty(ir)))
    }

    fn have_same_uses(&self, ir: &Ir, one: Op, other: Op) -> bool {
        let operands = one.operands(ir).iter().map(|operand| self.values.get(operand));
        let successors = one.successors(ir).iter().map(|successor| self.blocks.get(successor));
        operands.eq(other.operands(ir).iter().map(Some)) && successors.eq(other.successors(ir).iter().map(Some))
    }
}
