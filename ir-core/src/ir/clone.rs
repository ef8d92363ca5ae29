//! Deep copies of ops and regions.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::{Block, InsertPoint, Ir, Op, OpState, Region, Value};

/// Says which values and blocks a copy uses in place of the original's. Copying adds what it defines.
#[derive(Clone, Debug, Default)]
pub struct Mapping {
    values: HashMap<Value, Value>,
    blocks: HashMap<Block, Block>,
}

impl Mapping {
    /// Makes copies use `new` in place of `old`.
    pub fn insert(&mut self, old: Value, new: Value) {
        self.values.insert(old, new);
    }

    /// Maps each of `old` to the value at its position in `new`.
    pub fn insert_all(&mut self, old: &[Value], new: &[Value]) {
        self.values.extend(old.iter().copied().zip(new.iter().copied()));
    }

    /// What stands for `old`, if anything does.
    pub fn get(&self, old: Value) -> Option<Value> {
        self.values.get(&old).copied()
    }

    /// What stands for `old`, or else `old` itself.
    pub fn apply(&self, old: Value) -> Value {
        self.get(old).unwrap_or(old)
    }

    /// The copy of `old`, or else `old` itself.
    pub fn block(&self, old: Block) -> Block {
        self.blocks.get(&old).copied().unwrap_or(old)
    }
}

impl Ir {
    /// A deep copy of `op`, in no block.
    pub fn clone_op(&mut self, op: impl Into<Op>, mapping: &mut Mapping) -> Op {
        Copier::run(self, None, mapping, |copier| copier.copy_op(op.into()))
    }

    /// Appends deep copies of the blocks of `from` to `to`.
    pub fn clone_region(&mut self, from: Region, to: Region, mapping: &mut Mapping) {
        Copier::run(self, None, mapping, |copier| copier.copy_region(from, to));
    }

    /// A deep copy, in no block, of an op of another IR with the same context. The op uses no value from outside it.
    pub fn import(&mut self, source: &Ir, op: Op) -> Op {
        let copy = Copier::run(self, Some(source), &mut Mapping::default(), |copier| copier.copy_op(op));
        self.hold_blobs_of(copy);
        copy
    }
}

struct Copier<'a> {
    target: &'a mut Ir,
    /// `None` if the originals are in `target`.
    source: Option<&'a Ir>,
    mapping: &'a mut Mapping,
    /// Originals and their copies. Operands are filled in last, as a use may come before its definition.
    copied: SmallVec<[(Op, Op); 8]>,
}

impl<'a> Copier<'a> {
    fn run<T>(
        target: &'a mut Ir,
        source: Option<&'a Ir>,
        mapping: &'a mut Mapping,
        copy: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let mut copier = Self { target, source, mapping, copied: SmallVec::new() };
        let result = copy(&mut copier);
        for (original, copy) in std::mem::take(&mut copier.copied) {
            let operands = original.operands(copier.source()).iter().map(|&operand| copier.mapping.apply(operand));
            let operands: SmallVec<[Value; 8]> = operands.collect();
            copier.target.link_operands(copy, &operands);
        }
        result
    }

    fn source(&self) -> &Ir {
        self.source.unwrap_or(self.target)
    }

    fn copy_op(&mut self, op: Op) -> Op {
        let mut state = OpState::of(self.source(), op);
        for successor in &mut state.successors {
            *successor = self.mapping.block(*successor);
        }
        for position in 0..op.regions(self.source()).len() {
            let region = self.target.new_region();
            self.copy_region(op.regions(self.source())[position], region);
            state.add_region(region);
        }
        let copy = self.target.create_without_operands(&state, op.location(self.source()));
        self.mapping.insert_all(op.results(self.source.unwrap_or(self.target)), copy.results(self.target));
        self.copied.push((op, copy));
        copy
    }

    fn copy_region(&mut self, from: Region, to: Region) {
        let blocks: SmallVec<[Block; 4]> = from.blocks(self.source()).collect();
        for &block in &blocks {
            let copy = self.target.new_block();
            self.target.move_block_to_end(copy, to);
            self.mapping.blocks.insert(block, copy);
            for position in 0..block.arguments(self.source()).len() {
                let source = self.source();
                let argument = block.arguments(self.source())[position];
                let ty = argument.ty(source);
                let location = argument.location(source);
                self.mapping.insert(argument, self.target.add_argument(copy, ty, location));
            }
        }
        for block in blocks {
            let mut next = block.first_op(self.source());
            while let Some(op) = next {
                let copy = self.copy_op(op);
                self.target.link_op(copy, InsertPoint::End(self.mapping.block(block)));
                next = op.next(self.source());
            }
        }
    }
}
