//! How control and values move into, between and out of an op's regions.

use std::ops::Range;

use tessir_ir_core::{Attr, Block, Builder, Definition, Ir, Op, OpState, Region, Trait, Type, Use, Value};

/// An op that runs its regions itself, and hands values to them and takes values from them unchanged.
///
/// A result or region argument that no [`Transfer`] reaches is computed by the op, as an induction variable or the
/// result of a reduction is. Nothing is known of what it aliases.
pub trait RegionFlow: Sync {
    /// Every way in which control may pass from the op or from a terminator of its regions.
    fn transfers(&self, ir: &Ir, op: Op) -> Vec<Transfer>;

    /// How often the regions run each time the op does.
    fn recurrence(&self, ir: &Ir, op: Op) -> Recurrence;

    /// An operand of the sender, and the constant that it equals whenever `transfer` is taken.
    fn implied_constant(&self, _ir: &Ir, _op: Op, _transfer: &Transfer) -> Option<(Value, Attr)> {
        None
    }
}

/// How often an op's regions run each time the op does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Recurrence {
    /// At most one of the regions runs, once: they exclude each other.
    AtMostOne,
    /// Each region may run any number of times.
    Repeated,
}

/// Where a [`Transfer`] leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// Into the region that starts with this block.
    Entry(Block),
    /// Out of this op, to its results.
    Exit(Op),
}

impl Target {
    /// The block's arguments, or the op's results.
    pub fn values(self, ir: &Ir) -> &[Value] {
        match self {
            Self::Entry(block) => block.arguments(ir),
            Self::Exit(op) => op.results(ir),
        }
    }
}

/// One way in which control may pass, with the operands that become the last values of the target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transfer {
    sender: Op,
    operands: Range<usize>,
    target: Target,
}

impl Transfer {
    /// A transfer of the operands of `sender` at these positions.
    pub fn new(sender: Op, operands: Range<usize>, target: Target) -> Self {
        Self { sender, operands, target }
    }

    /// A transfer of all operands of `sender`.
    pub fn of_all(ir: &Ir, sender: Op, target: Target) -> Self {
        Self::new(sender, 0..sender.operands(ir).len(), target)
    }

    /// The transfers of a loop with one block, whose terminator yields the next values of the operands at `inits`.
    pub fn of_loop(ir: &Ir, op: Op, inits: Range<usize>, body: Block) -> Vec<Self> {
        let targets = [Target::Entry(body), Target::Exit(op)];
        let yields = body.last_op(ir).into_iter().flat_map(|last| targets.map(|target| Self::of_all(ir, last, target)));
        targets.map(|target| Self::new(op, inits.clone(), target)).into_iter().chain(yields).collect()
    }

    /// The transfers of a loop that combines what its iterations give, so that no value passes through it unchanged.
    pub fn of_parallel_loop(ir: &Ir, op: Op) -> Vec<Self> {
        let Some(body) = op.regions(ir)[0].entry(ir) else { return Vec::new() };
        let from = |sender| [Target::Entry(body), Target::Exit(op)].map(|target| Self::new(sender, 0..0, target));
        [op].into_iter().chain(body.last_op(ir)).flat_map(from).collect()
    }

    /// The transfers of an op that runs one of its regions, which yields the results. An empty region does nothing.
    pub fn of_alternatives(ir: &Ir, op: Op) -> Vec<Self> {
        let regions = op.regions(ir).iter();
        let entries = regions.clone().map(|region| region.entry(ir).map_or(Target::Exit(op), Target::Entry));
        let yields = regions.flat_map(|&region| returns(ir, region));
        let entries = entries.map(|target| Self::new(op, 0..0, target));
        entries.chain(yields.map(|last| Self::of_all(ir, last, Target::Exit(op)))).collect()
    }

    /// The op with the regions, or a terminator in one of them.
    pub fn sender(&self) -> Op {
        self.sender
    }

    /// The positions of the sender's operands that are handed on.
    pub fn operands(&self) -> Range<usize> {
        self.operands.clone()
    }

    /// Where control goes.
    pub fn target(&self) -> Target {
        self.target
    }

    /// The values that take the operands.
    pub fn receivers<'a>(&self, ir: &'a Ir) -> &'a [Value] {
        let values = self.target.values(ir);
        &values[values.len().saturating_sub(self.operands.len())..]
    }

    /// Each operand that is handed on, with the value that takes it.
    pub fn pairs<'a>(&self, ir: &'a Ir) -> impl Iterator<Item = (Use, Value)> + use<'a> {
        let sender = self.sender;
        self.operands().map(move |position| Use::new(sender, position)).zip(self.receivers(ir).iter().copied())
    }
}

/// The terminators that hand their operands to the op around `region`.
pub fn returns(ir: &Ir, region: Region) -> impl Iterator<Item = Op> + use<'_> {
    region.blocks(ir).filter_map(|block| block.last_op(ir)).filter(|last| last.has(ir, Trait::ReturnLike))
}

/// The operands whose values a result or an entry block's argument takes. Empty if [`RegionFlow`] tells of none.
pub fn flow_sources(ir: &Ir, value: Value) -> Vec<Use> {
    let (owner, target) = match value.definition(ir) {
        Definition::Result(op, _) => (Some(op), Target::Exit(op)),
        Definition::Argument(block, _) => (block.parent(ir), Target::Entry(block)),
    };
    let from_end = target.values(ir).len() - value.position(ir);
    let arriving = transfers_of_owner(ir, owner).filter(|it| it.target == target && from_end <= it.operands.len());
    arriving.map(|transfer| Use::new(transfer.sender, transfer.operands.end - from_end)).collect()
}

/// The results and region arguments that take the value of `operand`. Empty if [`RegionFlow`] tells of none.
pub fn flow_receivers(ir: &Ir, operand: Use) -> Vec<Value> {
    let user = operand.user();
    let position = operand.position();
    let owner = if user.has(ir, Trait::Terminator) { user.parent(ir) } else { Some(user) };
    let leaving = transfers_of_owner(ir, owner).filter(|it| it.sender == user && it.operands.contains(&position));
    leaving.map(|transfer| transfer.receivers(ir)[position - transfer.operands.start]).collect()
}

fn transfers_of_owner(ir: &Ir, op: Option<Op>) -> impl Iterator<Item = Transfer> + use<> {
    op.map_or_else(Vec::new, |op| transfers_of(ir, op)).into_iter()
}

/// Replaces `op` with one that has further results, and takes over its regions. The caller makes them yield more.
pub fn append_results(ir: &mut Ir, op: Op, types: &[Type]) -> Op {
    let mut state = OpState::of(ir, op);
    let new = adopt_regions(ir, op, state.add_results(types));
    let values = new.results(ir)[..op.results(ir).len()].to_vec();
    ir.replace(op, &values);
    new
}

/// Replaces `op` with one that has the results whose positions `keeps` accepts, and takes over its regions.
///
/// The other results must be unused. The caller makes the regions yield less.
pub fn retain_results(ir: &mut Ir, op: Op, keeps: impl Fn(usize) -> bool) -> Op {
    let kept: Vec<Value> = op.results(ir).iter().copied().filter(|result| keeps(result.position(ir))).collect();
    let mut state = OpState::of(ir, op);
    let new = adopt_regions(ir, op, state.clear_results().add_results(&ir.types_of(&kept)));
    for (position, old) in kept.into_iter().enumerate() {
        ir.replace_uses(old, new.results(ir)[position]);
    }
    ir.erase(op);
    new
}

/// Makes the op of `state` before `op`, with the blocks of `op`.
fn adopt_regions(ir: &mut Ir, op: Op, state: &mut OpState) -> Op {
    for position in 0..op.regions(ir).len() {
        let region = ir.new_region();
        ir.move_blocks(op.regions(ir)[position], region);
        state.add_region(region);
    }
    Builder::before(ir, op).create(state)
}

/// How often the regions of `op` may run, if it has a [`RegionFlow`] model.
pub fn recurrence_of(ir: &Ir, op: Op) -> Option<Recurrence> {
    Some(op.interface::<dyn RegionFlow>(ir)?.recurrence(ir, op))
}

/// The transfers into, between and out of the regions of `op`. There are none if it has no [`RegionFlow`] model.
pub fn transfers_of(ir: &Ir, op: Op) -> Vec<Transfer> {
    op.interface::<dyn RegionFlow>(ir).map_or_else(Vec::new, |flow| flow.transfers(ir, op))
}
