//! Finds the blocks that can run and the facts of their values, together.

use hashbrown::{HashMap, HashSet};
use tessir_dialects::interfaces::{Target, Transfer};
use tessir_ir_core::{Block, Ir, Op, Use, Value};

use super::edges::{Edge, Edges, Guard};
use super::facts::{Fact, Facts};

pub(super) fn solve(ir: &Ir, root: Op) -> Facts {
    let edges = Edges::new(ir, root);
    let mut solver = Solver {
        ir,
        edges: &edges,
        facts: Facts::new(ir),
        live: HashSet::new(),
        taken: HashSet::new(),
        receivers: HashMap::new(),
        new_blocks: Vec::new(),
        changed: Vec::new(),
    };
    solver.enter_regions(root);
    loop {
        if let Some(block) = solver.new_blocks.pop() {
            block.ops(ir).for_each(|op| solver.reach(op));
        } else if let Some(value) = solver.changed.pop() {
            value.uses(ir).for_each(|operand| solver.revisit(operand));
        } else {
            return solver.facts;
        }
    }
}

struct Solver<'a> {
    ir: &'a Ir,
    edges: &'a Edges,
    facts: Facts,
    live: HashSet<Block>,
    /// The edges that control can take, by their sender and their position among its edges.
    taken: HashSet<(Op, usize)>,
    /// The values that take an operand over such edges.
    receivers: HashMap<Use, Vec<Value>>,
    new_blocks: Vec<Block>,
    changed: Vec<Value>,
}

impl Solver<'_> {
    /// Takes note that `op` can run.
    fn reach(&mut self, op: Op) {
        if !self.edges.is_transparent(op) {
            self.enter_regions(op);
            self.evaluate(op);
        }
        self.take_edges(op);
    }

    /// Passes on a new fact about `operand`, at a cost that does not grow with the other operands.
    fn revisit(&mut self, operand: Use) {
        let user = operand.user();
        let value = operand.value(self.ir);
        if !user.block(self.ir).is_some_and(|block| self.live.contains(&block)) {
            return;
        }
        for receiver in self.receivers.get(&operand).cloned().unwrap_or_default() {
            self.hand_on(value, receiver);
        }
        if !self.edges.is_transparent(user) && user.results(self.ir).len() == 1 {
            self.evaluate(user);
        }
        let decides =
            |edge: &Edge| matches!(edge.guard, Guard::Equals(tested, _) | Guard::Default(tested) if tested == value);
        if self.edges.from(user).first().is_some_and(decides) {
            self.take_edges(user);
        }
    }

    /// Lets the regions of an op that we cannot see through run, with any arguments.
    fn enter_regions(&mut self, op: Op) {
        let ir = self.ir;
        for entry in op.regions(ir).iter().filter_map(|region| region.entry(ir)) {
            entry.arguments(ir).iter().for_each(|&argument| self.learn(argument, Fact::Varies));
            self.enter(entry);
        }
    }

    fn enter(&mut self, block: Block) {
        if self.live.insert(block) {
            self.new_blocks.push(block);
        }
    }

    fn evaluate(&mut self, op: Op) {
        let fact = self.facts.evaluate(self.ir, op);
        op.results(self.ir).iter().for_each(|&result| self.learn(result, fact));
    }

    fn take_edges(&mut self, sender: Op) {
        let edges = self.edges.from(sender);
        let is_sure = |facts: &Facts, guard: Guard| {
            let Guard::Equals(tested, wanted) = guard else { return false };
            matches!(facts.of(tested), Fact::Constant(known, _) if known == wanted)
        };
        let has_sure_edge = edges.iter().any(|edge| is_sure(&self.facts, edge.guard));
        for (position, edge) in edges.iter().enumerate() {
            let is_open = match edge.guard {
                Guard::Always => true,
                Guard::Equals(tested, _) => {
                    matches!(self.facts.of(tested), Fact::Varies) || is_sure(&self.facts, edge.guard)
                }
                Guard::Default(tested) => !matches!(self.facts.of(tested), Fact::NotReached) && !has_sure_edge,
            };
            if is_open && self.taken.insert((sender, position)) {
                self.take(&edge.transfer);
            }
        }
    }

    fn take(&mut self, transfer: &Transfer) {
        let ir = self.ir;
        let values = transfer.target().values(ir);
        // What takes no operand, such as an induction variable, is computed by the op.
        for &computed in &values[..values.len() - transfer.receivers(ir).len()] {
            self.learn(computed, Fact::Varies);
        }
        for (operand, receiver) in transfer.pairs(ir) {
            self.receivers.entry(operand).or_default().push(receiver);
            self.hand_on(operand.value(ir), receiver);
        }
        if let Target::Entry(block) = transfer.target() {
            self.enter(block);
        }
    }

    /// A tensor that is handed on may be updated in place, which a constant could not be.
    fn hand_on(&mut self, value: Value, receiver: Value) {
        let fact = if receiver.ty(self.ir).is_tensor(self.ir) { Fact::Varies } else { self.facts.of(value) };
        self.learn(receiver, fact);
    }

    fn learn(&mut self, value: Value, fact: Fact) {
        if self.facts.join(value, fact) {
            self.changed.push(value);
        }
    }
}
