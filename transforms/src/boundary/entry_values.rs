//! Computes at a function's entry the numbers that its body will come to.
//!
//! A loop's counter counts as its last value. What must hold in every iteration must hold in that one, and it is where
//! a subscript that grows with the counter is greatest.
//!
//! ```mlir
//! scf.for %i = %c0 to %n step %c1 { %j = arith.addi %i, %c2 : index }
//! ```
//!
//! The forecast of `%j` is `(%n - 1) + 2`, and the body is reached if `0 < %n`.

use hashbrown::HashMap;
use tessir_dialects::arith::{self, IntPredicate};
use tessir_dialects::interfaces::{Recurrence, recurrence_of};
use tessir_dialects::shaped::{Mixed, SizeResolver};
use tessir_dialects::{affine, memref, scf, tensor};
use tessir_ir_core::{Block, Builder, Ir, Mapping, Op, Trait, Type, Value};

use super::index_ops::compare;

/// What the entry knows of a value.
#[derive(Clone, Copy, Default)]
pub(super) struct Forecast {
    /// The same number, computed at the entry; `None` if it depends on what happens later.
    pub value: Option<Value>,
    /// The first of the function's arguments that it depends on.
    pub argument: Option<Value>,
    /// Whether it may differ from one iteration of a loop to the next.
    pub varies: bool,
}

/// What the entry knows of whether a block runs, in the last iteration of each loop around it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    Always,
    /// If this `i1` of the entry is true.
    If(Value),
    Unknown,
}

/// A loop's counter, with its bounds as values from before the loop.
#[derive(Clone, Copy)]
struct Counter {
    value: Value,
    bounds: [Value; 3],
}

/// Where a value comes from.
enum Source {
    /// It is a `dim`, and equals this size of an earlier value.
    Size(Value),
    Counter(Counter),
    /// An op that can run anywhere.
    Op(Op),
    Opaque,
}

pub(super) struct EntryValues {
    entry: Block,
    /// The op before which all is computed.
    start: Op,
    resolver: SizeResolver,
    forecasts: HashMap<Value, Forecast>,
    reaches: HashMap<Block, Reach>,
    counters: HashMap<Op, Vec<Counter>>,
}

impl EntryValues {
    pub fn new(ir: &Ir, entry: Block) -> Self {
        Self {
            entry,
            start: entry.first_op(ir).expect("a block has a terminator"),
            resolver: SizeResolver::default(),
            forecasts: HashMap::new(),
            reaches: HashMap::from([(entry, Reach::Always)]),
            counters: HashMap::new(),
        }
    }

    /// Builds after all that has been computed so far.
    pub fn builder<'a>(&self, ir: &'a mut Ir) -> Builder<'a> {
        Builder::before(ir, self.start)
    }

    pub fn forecast(&mut self, ir: &mut Ir, value: Value) -> Forecast {
        let mut pending = vec![value];
        let mut entered = HashMap::new();
        while let Some(&next) = pending.last() {
            if self.forecasts.contains_key(&next) {
                pending.pop();
                continue;
            }
            let Some(source) = entered.remove(&next) else {
                let source = self.source(ir, next);
                pending.extend(source.inputs(ir));
                entered.insert(next, source);
                continue;
            };
            let inputs = source.inputs(ir);
            // An input is still missing only on a cycle through unreachable blocks.
            let inputs: Vec<_> = inputs.iter().map(|it| self.forecasts.get(it).copied().unwrap_or_default()).collect();
            let forecast = self.settle(ir, next, &source, &inputs);
            self.forecasts.insert(next, forecast);
        }
        self.forecasts[&value]
    }

    fn source(&mut self, ir: &mut Ir, value: Value) -> Source {
        let Some(op) = value.defining_op(ir) else {
            let counters = value.block(ir).and_then(|block| block.parent(ir)).map(|owner| self.counters(ir, owner));
            let counter = counters.into_iter().flatten().find(|counter| counter.value == value);
            return counter.map_or(Source::Opaque, Source::Counter);
        };
        if let Some(dimension) = measured_dimension(ir, op) {
            let shaped = op.operands(ir)[0];
            let size = self.resolver.size(ir, shaped, dimension).to_value(&mut Builder::before(ir, op));
            return if size == value { Source::Op(op) } else { Source::Size(size) };
        }
        if can_run_anywhere(ir, op) { Source::Op(op) } else { Source::Opaque }
    }

    fn settle(&mut self, ir: &mut Ir, value: Value, source: &Source, inputs: &[Forecast]) -> Forecast {
        let argument = inputs.iter().find_map(|input| input.argument);
        let varies = inputs.iter().any(|input| input.varies);
        let known: Option<Vec<Value>> = inputs.iter().map(|input| input.value).collect();
        match *source {
            Source::Opaque if self.is_argument(ir, value) => {
                Forecast { value: Some(value), argument: Some(value), varies: false }
            }
            Source::Opaque => {
                let varies = value.block(ir).is_some_and(|block| is_repeated(ir, block));
                Forecast { value: None, argument: None, varies }
            }
            Source::Size(_) => inputs[0],
            Source::Counter(_) => {
                let last = known.map(|bounds| last_value(&mut self.builder(ir), bounds[0], bounds[1], bounds[2]));
                Forecast { value: last, argument, varies: true }
            }
            Source::Op(op) => {
                let copy = known.map(|operands| {
                    let mut mapping = Mapping::default();
                    mapping.insert_all(op.operands(ir), &operands);
                    self.builder(ir).insert_clone(op, &mut mapping);
                    mapping.apply(value)
                });
                Forecast { value: copy, argument, varies }
            }
        }
    }

    fn is_argument(&self, ir: &Ir, value: Value) -> bool {
        value.defining_op(ir).is_none() && value.block(ir) == Some(self.entry)
    }

    fn counters(&mut self, ir: &mut Ir, op: Op) -> Vec<Counter> {
        self.counters.entry(op).or_insert_with(|| counters_of(ir, op)).clone()
    }

    pub fn reach(&mut self, ir: &mut Ir, block: Block) -> Reach {
        if let Some(&reach) = self.reaches.get(&block) {
            return reach;
        }
        let reach = self.find_reach(ir, block).unwrap_or(Reach::Unknown);
        self.reaches.insert(block, reach);
        reach
    }

    fn find_reach(&mut self, ir: &mut Ir, block: Block) -> Option<Reach> {
        if !block.is_entry(ir) {
            return None;
        }
        let owner = block.parent(ir)?;
        let outer = self.reach(ir, owner.block(ir)?);
        if outer == Reach::Unknown {
            return None;
        }
        let conditions = self.conditions_to_enter(ir, owner, block)?;
        let builder = &mut self.builder(ir);
        Some(conditions.into_iter().fold(outer, |reach, condition| match reach {
            _ if condition.constant_int(builder).is_some_and(|holds| holds != 0) => reach,
            // Unlike `arith.andi`, this hides a condition that is poison where it is not reached.
            Reach::If(outer) => Reach::If(arith::Select::build(builder, outer, condition, outer).result(builder)),
            _ => Reach::If(condition),
        }))
    }

    /// What must all hold for `owner` to run `block`.
    fn conditions_to_enter(&mut self, ir: &mut Ir, owner: Op, block: Block) -> Option<Vec<Value>> {
        let is_first = block.region(ir) == owner.regions(ir).first().copied();
        if let Some(branch) = scf::If::cast(ir, owner) {
            let condition = self.forecast(ir, branch.condition(ir)).value?;
            let builder = &mut self.builder(ir);
            let wanted = arith::bool_constant(builder, is_first);
            return Some(vec![arith::CmpI::build(builder, condition, wanted, IntPredicate::Eq).result(builder)]);
        }
        if [scf::While::DEF, scf::ExecuteRegion::DEF, memref::AllocaScope::DEF].contains(&owner.def(ir)) {
            return is_first.then(Vec::new);
        }
        let counters = self.counters(ir, owner);
        if counters.is_empty() {
            return None;
        }
        let runs = |Counter { bounds: [lower, upper, _], .. }| {
            let lower = self.forecast(ir, lower).value?;
            let upper = self.forecast(ir, upper).value?;
            let builder = &mut self.builder(ir);
            let runs = compare(builder, lower.into(), IntPredicate::Slt, upper.into());
            Some(builder.fold(runs.defining_op(builder)?))
        };
        counters.into_iter().map(runs).collect()
    }
}

impl Source {
    fn inputs(&self, ir: &Ir) -> Vec<Value> {
        match self {
            Self::Size(size) => vec![*size],
            Self::Counter(counter) => counter.bounds.to_vec(),
            Self::Op(op) => op.operands(ir).to_vec(),
            Self::Opaque => Vec::new(),
        }
    }
}

/// The dimension whose size `op` gives.
pub(super) fn measured_dimension(ir: &Ir, op: Op) -> Option<usize> {
    match tensor::Dim::cast(ir, op) {
        Some(dim) => dim.dimension(ir),
        None => memref::Dim::cast(ir, op)?.dimension(ir),
    }
}

/// Whether `block` may run several times in one call of its function, by the ops around it.
pub(super) fn is_repeated(ir: &Ir, block: Block) -> bool {
    let runs_once = |op: Op| recurrence_of(ir, op) == Some(Recurrence::AtMostOne);
    let holders = block.parent(ir).into_iter().flat_map(|op| op.ancestors(ir));
    !holders.take_while(|op| !op.has(ir, Trait::IsolatedFromAbove)).all(runs_once)
}

fn can_run_anywhere(ir: &Ir, op: Op) -> bool {
    let is_number = |result: &Value| result.ty(ir).is_int_or_index(ir);
    op.regions(ir).is_empty()
        && op.results(ir).iter().all(is_number)
        && op.is_speculatable(ir)
        && !op.has(ir, Trait::DependsOnParent)
}

/// The counters of `op`, if it is a loop over indices.
fn counters_of(ir: &mut Ir, op: Op) -> Vec<Counter> {
    let Some(region) = op.regions(ir).first() else { return Vec::new() };
    let values = region.arguments(ir).to_vec();
    let b = &mut Builder::before(ir, op);
    let bounds = if let Some(each) = scf::For::cast(b, op) {
        let counts_indices = !each.is_unsigned(b) && each.lower(b).ty(b) == Type::INDEX;
        Vec::from_iter(counts_indices.then(|| [each.lower(b), each.upper(b), each.step(b)]))
    } else if let Some(each) = scf::Parallel::cast(b, op) {
        (0..values.len()).map(|dim| [each.lower(b)[dim], each.upper(b)[dim], each.steps(b)[dim]]).collect()
    } else if let Some(each) = scf::Forall::cast(b, op) {
        let lists = each.bounds(b);
        (0..each.rank(b)).map(|dim| lists.each_ref().map(|list| list[dim].to_value(b))).collect()
    } else {
        let ranges: Vec<_> = values.iter().map_while(|&it| affine::LoopRange::of_induction_variable(b, it)).collect();
        let bounds_of = |range: &affine::LoopRange| {
            let lower = affine::Max::build_folded(b, &range.lower);
            let upper = affine::Min::build_folded(b, &range.upper);
            [lower, upper, arith::index_constant(b, range.step)]
        };
        ranges.iter().map(bounds_of).collect()
    };
    values.into_iter().zip(bounds).map(|(value, bounds)| Counter { value, bounds }).collect()
}

/// The last value of a counter. It is arbitrary if the loop does not run.
fn last_value(builder: &mut Builder, lower: Value, upper: Value, step: Value) -> Value {
    let greatest = Mixed::from(upper).add(builder, Mixed::Static(-1)).to_value(builder);
    if step.constant_int(builder) == Some(1) {
        return greatest;
    }
    // A loop that is not reached may have any step.
    let step = Mixed::from(step).max(builder, Mixed::Static(1)).to_value(builder);
    let span = arith::SubI::build(builder, greatest, lower).result(builder);
    let excess = arith::RemUI::build(builder, span, step).result(builder);
    arith::SubI::build(builder, greatest, excess).result(builder)
}
