//! Resolves each op's model and each value's slot, once per function.

use hashbrown::HashMap;
use tessir_ir_core::{Block, Ident, Ir, Op, Region, Symbols, Value};

use super::code::{BlockCode, Code, Step};
use super::last_uses::LastUses;
use super::{Cause, Interpret, Outcome, Stop, dialects};

/// Where a value lives in the frame of its function.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub(super) index: u32,
    /// Whether the op that was given this slot may move the value out, and so change a tensor in place.
    pub(super) is_last_use: bool,
}

impl Slot {
    /// The same slot, for a reader that moves the value out.
    pub(super) fn consumed(self) -> Self {
        Self { is_last_use: true, ..self }
    }
}

/// Compiles one function.
pub struct Compiler<'ir> {
    ir: &'ir Ir,
    symbols: &'ir Symbols,
    function: Op,
    /// The op whose model is running.
    current: Op,
    slots: HashMap<Value, u32>,
    block_positions: HashMap<Block, usize>,
    last_uses: LastUses,
}

/// A compiled function.
pub(super) struct Function<'ir> {
    pub(super) body: Code<'ir>,
    pub(super) frame_size: usize,
}

impl<'ir> Compiler<'ir> {
    pub(super) fn function(ir: &'ir Ir, symbols: &'ir Symbols, function: Op, body: Region) -> Function<'ir> {
        let mut compiler = Self {
            ir,
            symbols,
            function,
            current: function,
            slots: HashMap::new(),
            block_positions: HashMap::new(),
            last_uses: LastUses::new(ir, function, body),
        };
        Function { body: compiler.region(body), frame_size: compiler.slots.len() }
    }

    /// The IR that is being run.
    pub fn ir(&self) -> &'ir Ir {
        self.ir
    }

    /// The slot of a value.
    pub fn slot(&mut self, value: Value) -> Slot {
        let next = self.slots.len() as u32;
        let is_last_use = self.last_uses.may_move(self.current, value);
        Slot { index: *self.slots.entry(value).or_insert(next), is_last_use }
    }

    /// The slot of each value.
    pub fn slots(&mut self, values: &[Value]) -> Vec<Slot> {
        values.iter().map(|&value| self.slot(value)).collect()
    }

    /// The slots of the operands of the op that is being compiled.
    pub fn operands(&mut self) -> Vec<Slot> {
        self.slots(self.current.operands(self.ir))
    }

    /// The slots of the results of the op that is being compiled.
    pub fn results(&mut self) -> Vec<Slot> {
        self.slots(self.current.results(self.ir))
    }

    /// The slot of the first result of the op that is being compiled, which must have one.
    pub fn result(&mut self) -> Slot {
        self.slot(self.current.results(self.ir)[0])
    }

    /// Compiles a region of the op.
    pub fn region(&mut self, region: Region) -> Code<'ir> {
        let ir = self.ir;
        let owner = self.current;
        self.block_positions.extend(region.blocks(ir).zip(0..));
        let blocks = region.blocks(ir).map(|block| self.block(block)).collect();
        self.current = owner;
        Code { blocks }
    }

    /// Compiles each region of `op`.
    pub fn regions(&mut self, op: Op) -> Vec<Code<'ir>> {
        op.regions(self.ir).iter().map(|&region| self.region(region)).collect()
    }

    fn block(&mut self, block: Block) -> BlockCode<'ir> {
        let mut code = BlockCode::new(self.slots(block.arguments(self.ir)));
        for op in block.ops(self.ir) {
            self.current = op;
            let step = match op.interface::<dyn Interpret>(self.ir) {
                Some(model) => model.compile(self, op),
                None => dialects::compile_by_traits(self, op),
            };
            let step = step.unwrap_or_else(|stop| Step::new(move |_| Err(stop.clone())));
            let dead = self.last_uses.dead_after(op).to_vec();
            code.push(op, step, self.slots(&dead));
        }
        code
    }

    /// The place of a block in its region, which is being compiled.
    pub(super) fn block_position(&self, block: Block) -> usize {
        self.block_positions[&block]
    }

    /// The op that `@name` means at the current op.
    pub fn symbol(&mut self, name: Ident) -> Outcome<Op> {
        let found = self.symbols.get(self.ir, self.function, name);
        found.ok_or_else(|| self.unsupported(format_args!("@{} is not defined", name.as_str(self.ir))))
    }

    /// The refusal to run the current op, for this reason.
    pub fn unsupported(&self, reason: impl std::fmt::Display) -> Stop {
        Stop::new(Cause::Unsupported, self.current.error(self.ir, format_args!("cannot be run: {reason}")))
    }
}
