//! Compiled ops and regions, and the loop that runs them.

use tessir_ir_core::{Block, Op, Value};

use super::{Compiler, Datum, Machine, Outcome, Slot};

type Action<'ir, T = ()> = Box<dyn Fn(&mut Machine<'ir>) -> Outcome<T> + 'ir>;

/// A compiled op.
pub struct Step<'ir>(StepKind<'ir>);

enum StepKind<'ir> {
    Action(Action<'ir>),
    Exit(Exit<'ir>),
}

/// How a block ends.
enum Exit<'ir> {
    /// Leaves the region with these values.
    Yield(Vec<Slot>),
    /// Takes the edge that `choose` picks.
    Branch { op: Op, choose: Action<'ir, usize>, edges: Vec<Edge> },
}

struct Edge {
    target: usize,
    operands: Vec<Slot>,
}

impl<'ir> Step<'ir> {
    /// An op after which the next one runs.
    pub fn new(action: impl Fn(&mut Machine<'ir>) -> Outcome + 'ir) -> Self {
        Self(StepKind::Action(Box::new(action)))
    }

    /// An op whose only effect is to put what `compute` gives in `result`.
    pub fn computing(result: Slot, compute: impl Fn(&mut Machine<'ir>) -> Outcome<Datum> + 'ir) -> Self {
        Self::new(move |m| compute(m).map(|value| m.set(result, value)))
    }

    /// A terminator that leaves its region with these values.
    pub fn yielding(values: Vec<Slot>) -> Self {
        Self(StepKind::Exit(Exit::Yield(values)))
    }

    /// A terminator that takes one of `edges`, each a successor and its arguments; `choose` gives the position.
    pub fn branching<'v>(
        compiler: &mut Compiler,
        op: Op,
        edges: impl IntoIterator<Item = (Block, &'v [Value])>,
        choose: impl Fn(&mut Machine<'ir>) -> Outcome<usize> + 'ir,
    ) -> Self {
        let edge = |(block, values)| Edge { target: compiler.block_position(block), operands: compiler.slots(values) };
        Self(StepKind::Exit(Exit::Branch {
            op,
            choose: Box::new(choose),
            edges: edges.into_iter().map(edge).collect(),
        }))
    }
}

pub(super) struct BlockCode<'ir> {
    arguments: Vec<Slot>,
    actions: Vec<(Op, Action<'ir>)>,
    exit: Exit<'ir>,
    /// The tensors that nothing reads once the exit has taken its operands.
    dead_at_exit: Vec<Slot>,
}

impl<'ir> BlockCode<'ir> {
    pub(super) fn new(arguments: Vec<Slot>) -> Self {
        Self { arguments, actions: Vec::new(), exit: Exit::Yield(Vec::new()), dead_at_exit: Vec::new() }
    }

    /// Appends the step of `op`, after which the `dead` tensors are dropped.
    pub(super) fn push(&mut self, op: Op, step: Step<'ir>, dead: Vec<Slot>) {
        match step.0 {
            StepKind::Action(action) if dead.is_empty() => self.actions.push((op, action)),
            StepKind::Action(action) => self.actions.push((op, Box::new(move |m| action(m).map(|()| m.clear(&dead))))),
            StepKind::Exit(exit) => {
                self.exit = exit;
                self.dead_at_exit = dead;
            }
        }
    }
}

/// A compiled region.
pub struct Code<'ir> {
    pub(super) blocks: Vec<BlockCode<'ir>>,
}

impl<'ir> Code<'ir> {
    /// Runs the region with `values` as its arguments, and leaves what it yields in their place.
    pub fn run(&self, m: &mut Machine<'ir>, values: &mut Vec<Datum>) -> Outcome {
        let Some(mut block) = self.blocks.first() else { return Ok(()) };
        let owner = m.current;
        loop {
            m.spend(block.actions.len() as u64 + 1)?;
            m.set_all(&block.arguments, values);
            for (op, action) in &block.actions {
                m.current = *op;
                action(m)?;
            }
            match &block.exit {
                Exit::Yield(operands) => {
                    m.take_all(operands, values);
                    m.clear(&block.dead_at_exit);
                    m.current = owner;
                    return Ok(());
                }
                Exit::Branch { op, choose, edges } => {
                    m.current = *op;
                    let edge = &edges[choose(m)?];
                    m.take_all(&edge.operands, values);
                    m.clear(&block.dead_at_exit);
                    block = &self.blocks[edge.target];
                }
            }
        }
    }

    /// Runs a region that has no arguments, and puts what it yields in `results`.
    pub fn run_into(&self, m: &mut Machine<'ir>, results: &[Slot]) -> Outcome {
        let mut values = Vec::new();
        self.run(m, &mut values).map(|()| m.set_all(results, &mut values))
    }

    /// Runs a region that yields one value.
    pub fn evaluate(&self, m: &mut Machine<'ir>, arguments: impl IntoIterator<Item = Datum>) -> Outcome<Datum> {
        let mut values = arguments.into_iter().collect();
        self.run(m, &mut values)?;
        values.pop().ok_or_else(|| m.fault("has a region that yields no value"))
    }
}
