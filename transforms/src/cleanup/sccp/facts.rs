//! What is known of each value, and what an op gives for such operands.

use hashbrown::HashMap;
use tessir_dialects::ub::Poison;
use tessir_ir_core::{Attr, Block, Builder, InsertPoint, Ir, Location, Op, OpState, Trait, Value};

#[derive(Clone, Copy, Debug)]
pub(super) enum Fact {
    /// No path that can run has been found to define the value.
    NotReached,
    /// The attribute, and an op of the scratch IR that gives it.
    Constant(Attr, Op),
    Varies,
}

/// The facts so far. Ops are folded as copies in a scratch IR, so a guess that is given up leaves no trace.
pub(super) struct Facts {
    facts: HashMap<Value, Fact>,
    scratch: Ir,
    block: Block,
}

impl Facts {
    pub(super) fn new(ir: &Ir) -> Self {
        let mut scratch = Ir::new(ir);
        Self { facts: HashMap::new(), block: scratch.new_block(), scratch }
    }

    pub(super) fn of(&self, value: Value) -> Fact {
        self.facts.get(&value).copied().unwrap_or(Fact::NotReached)
    }

    /// Adds that `value` may be as `fact` says, and says whether that is news.
    pub(super) fn join(&mut self, value: Value, fact: Fact) -> bool {
        let joined = match (self.of(value), fact) {
            (Fact::Varies, _) | (_, Fact::NotReached) => return false,
            (Fact::Constant(known, _), Fact::Constant(other, _)) if known == other => return false,
            (Fact::NotReached, fact) => fact,
            _ => Fact::Varies,
        };
        self.facts.insert(value, joined);
        true
    }

    /// A new op of `ir`, in no block, that gives the constant which `value` is.
    pub(super) fn copy_constant(&self, ir: &mut Ir, value: Value) -> Option<Op> {
        if let Fact::Constant(_, op) = self.of(value) { Some(ir.import(&self.scratch, op)) } else { None }
    }

    /// What the results of `op`, which hands no values on, are for the operands that are known.
    pub(super) fn evaluate(&mut self, ir: &Ir, op: Op) -> Fact {
        let &[result] = op.results(ir) else { return Fact::Varies };
        if op.has(ir, Trait::ConstantLike) {
            let copy = self.scratch.import(ir, op);
            return self.fact_of_copy(copy.results(&self.scratch)[0]);
        }
        // The bound keeps an op with many operands from being tried once for each.
        const MAX_OPERANDS: usize = 16;
        let is_plain = op.regions(ir).is_empty() && !op.depends_on_parent(ir) && op.is_effect_free(ir);
        if !is_plain || op.operands(ir).len() > MAX_OPERANDS {
            return Fact::Varies;
        }
        let facts: Vec<_> = op.operands(ir).iter().map(|&operand| self.of(operand)).collect();
        if facts.iter().any(|fact| matches!(fact, Fact::NotReached)) {
            return Fact::NotReached;
        }
        if facts.iter().all(|fact| matches!(fact, Fact::Varies)) {
            return Fact::Varies;
        }
        let mut state = OpState::of(ir, op);
        for (operand, fact) in state.operands_mut().iter_mut().zip(facts) {
            *operand = match fact {
                Fact::Constant(_, constant) => constant.results(&self.scratch)[0],
                _ => self.scratch.add_argument(self.block, operand.ty(ir), Location::UNKNOWN),
            };
        }
        let builder = &mut Builder::new(&mut self.scratch, InsertPoint::End(self.block), result.location(ir));
        let copy = builder.create(&state);
        let folded = builder.fold(copy);
        self.fact_of_copy(folded)
    }

    /// Poison may be another value at each use, so it is no constant.
    fn fact_of_copy(&self, value: Value) -> Fact {
        match (value.constant(&self.scratch), value.defining_op(&self.scratch)) {
            (Some(attr), Some(op)) if op.def(&self.scratch) != Poison::DEF => Fact::Constant(attr, op),
            _ => Fact::Varies,
        }
    }
}
