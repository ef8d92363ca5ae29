//! The tensors of one function, their uses, and how buffers would flow between them if all were used in place.
//!
//! ```mlir
//! %new = tensor.insert %x into %t[%i] : tensor<8xf32>
//! ```
//!
//! `%t` and `%new` are nodes, and the use of `%t` is an edge between them: `%new` is an alias of that operand, and the
//! operand is a source of `%new`. The graph is built once, and all later steps ask it rather than the ops' models.

use std::cell::OnceCell;
use std::ops::Range;

use smallvec::SmallVec;
use tessir_dialects::interfaces::{BufferFacts, Bufferizable, Execution, Priority, Reading, Relation, Storage};
use tessir_ir_core::{Block, Ir, Op, Region, Trait, Use, Value};

use super::block_order::ordered_blocks;
use super::ids::{OperandId, ScopeId, TensorId};
use super::models::{Models, Unknown};
use super::tables::ValueMap;
use super::timeline::{Interval, ScopeKind, Time, Timeline};
use super::window::Window;

/// A node of the graph: a value of tensor type.
pub(super) struct Tensor {
    pub(super) value: Value,
    pub(super) defined_at: Time,
    pub(super) storage: Storage,
    /// The operands whose buffers it may receive.
    pub(super) sources: SmallVec<[OperandId; 2]>,
    /// Whether it may share a buffer with another result of its op.
    pub(super) has_sibling: bool,
    last_use: Option<OperandId>,
}

/// A use of a tensor, with what the op's [`Bufferizable`] model says of it. It is an edge to each of its aliases.
///
/// Most steps sweep over all operands, so what they seldom need is kept apart, in the [`Graph`].
pub(super) struct Operand {
    pub(super) at: Use,
    pub(super) tensor: TensorId,
    pub(super) reading: Reading,
    pub(super) relation: Relation,
    pub(super) is_write: bool,
    pub(super) is_materialization: bool,
    pub(super) priority: Priority,
    /// Its part of `Graph::aliases`.
    aliases: Range<u32>,
    /// From the start of the op to its end. A write happens at the start.
    pub(super) span: Interval,
    pub(super) scope: Option<ScopeId>,
    /// The tensor that the write copies into the operand, such as the source of a `tensor.insert_slice`.
    pub(super) stored: Option<TensorId>,
}

impl Operand {
    /// Whether giving the op a copy would make any difference.
    pub(super) fn needs_decision(&self) -> bool {
        self.is_write || !self.aliases.is_empty()
    }
}

pub(super) struct Graph<'a> {
    pub(super) ir: &'a Ir,
    pub(super) tensors: Vec<Tensor>,
    pub(super) operands: Vec<Operand>,
    /// The tensors in the order of their definitions.
    pub(super) order: Vec<TensorId>,
    /// Pairs of results of one op that may share a buffer.
    pub(super) siblings: Vec<(TensorId, TensorId)>,
    pub(super) timeline: Timeline,
    models: &'a Models,
    ids: ValueMap<TensorId>,
    aliases: Vec<TensorId>,
    /// One for each operand, found when it is first asked for.
    windows: Vec<OnceCell<Option<Window>>>,
}

/// The operands and the tensors from which a buffer flows to one of some chosen operands.
pub(super) struct Upstream {
    /// It includes the chosen ones.
    pub(super) operands: Vec<bool>,
    pub(super) tensors: Vec<bool>,
}

impl<'a> Graph<'a> {
    /// The graph of the regions of `unit`, without those of the isolated ops in them.
    pub(super) fn new(ir: &'a Ir, unit: Op, models: &'a Models, facts: &dyn BufferFacts) -> Self {
        let graph = Self {
            ir,
            tensors: Vec::new(),
            operands: Vec::new(),
            order: Vec::new(),
            siblings: Vec::new(),
            timeline: Timeline::default(),
            models,
            ids: ValueMap::new(),
            aliases: Vec::new(),
            windows: Vec::new(),
        };
        let mut builder = GraphBuilder { ir, graph, facts };
        for &region in unit.regions(ir) {
            builder.add_region(region, builder.graph.model_of(unit));
        }
        builder.graph
    }

    pub(super) fn id(&self, value: Value) -> Option<TensorId> {
        self.ids.get(value)
    }

    pub(super) fn model_of(&self, op: Op) -> &'static dyn Bufferizable {
        self.models.of(self.ir, op).unwrap_or(&Unknown)
    }

    /// The results and block arguments that get the operand's buffer if it is used in place.
    pub(super) fn aliases(&self, id: OperandId) -> &[TensorId] {
        let Range { start, end } = self.operands[id].aliases;
        &self.aliases.as_slice()[start as usize..end as usize]
    }

    pub(super) fn tensor_ids(&self) -> impl Iterator<Item = TensorId> + use<> {
        (0..self.tensors.len()).map(TensorId::new)
    }

    pub(super) fn operand_ids(&self) -> impl DoubleEndedIterator<Item = OperandId> + use<> {
        (0..self.operands.len()).map(OperandId::new)
    }

    /// For each operand, whether `is_sink` accepts it or its buffer may flow to an operand that `is_sink` accepts.
    pub(super) fn operands_leading_to(&self, is_sink: impl Fn(&Operand) -> bool) -> Vec<bool> {
        self.upstream(|id| is_sink(&self.operands[id]), |_, _| true).operands
    }

    /// Goes against the flow from the operands that `is_sink` accepts, over the edges that `passes` accepts.
    ///
    /// It sweeps over the operands from last to first, which is much kinder to the cache than following each chain.
    /// Only the back edges of loops, which lead to operands that the sweep has left behind, are followed at once.
    pub(super) fn upstream(
        &self,
        is_sink: impl Fn(OperandId) -> bool,
        passes: impl Fn(OperandId, TensorId) -> bool,
    ) -> Upstream {
        let mut operands: Vec<bool> = self.operand_ids().map(is_sink).collect();
        let mut tensors = vec![false; self.tensors.len()];
        let mut pending = Vec::new();
        for current in self.operand_ids().rev() {
            if operands[current] {
                pending.push(current);
            }
            while let Some(id) = pending.pop() {
                let tensor = self.operands[id].tensor;
                if std::mem::replace(&mut tensors[tensor], true) {
                    continue;
                }
                for &source in self.tensors[tensor].sources.iter().filter(|&&source| passes(source, tensor)) {
                    operands[source] = true;
                    if source > current {
                        pending.push(source);
                    }
                }
            }
        }
        Upstream { operands, tensors }
    }

    /// Whether `source` reaches `tensor` only in a later iteration of a loop.
    pub(super) fn is_backward(&self, source: OperandId, tensor: TensorId) -> bool {
        self.operands[source].span.start >= self.tensors[tensor].defined_at
    }

    /// The span of the parallel loop, if `write` inserts a part of that loop's result.
    pub(super) fn parallel_insertion_loop(&self, write: OperandId) -> Option<Interval> {
        let operand = &self.operands[write];
        if !operand.is_write {
            return None;
        }
        let span = self.timeline.parallel_loop(operand.scope)?;
        (self.tensors[*self.aliases(write).first()?].defined_at > span.end).then_some(span)
    }

    /// All insertions into the same result of a parallel loop as `insertion`, itself included.
    pub(super) fn insertions_into_same_result(&self, insertion: OperandId) -> impl Iterator<Item = OperandId> {
        let result = &self.tensors[self.aliases(insertion)[0]];
        result.sources.iter().copied().filter(|&source| self.operands[source].is_write)
    }

    /// The write that replaces a part of the result of `write` and hands on the rest, if nothing else uses that result.
    pub(super) fn next_update(&self, write: OperandId) -> Option<OperandId> {
        let &[result] = self.aliases(write) else { return None };
        let result = &self.tensors[result];
        result.value.single_use(self.ir)?;
        let id = result.last_use?;
        let next = &self.operands[id];
        let is_update = next.is_write && next.reading == Reading::ThroughAliases && self.window(id).is_some();
        (is_update && next.scope == self.operands[write].scope).then_some(id)
    }

    /// The window to which the op confines its access to the operand, unless that is all of it.
    pub(super) fn window(&self, id: OperandId) -> Option<&Window> {
        let ir = self.ir;
        let at = self.operands[id].at;
        let find = || {
            let window = Window::new(ir, &self.model_of(at.user()).part(ir, at)?);
            let shape = at.value(ir).ty(ir).shape(ir)?;
            (window.rank() == shape.len() && !window.is_whole(shape)).then_some(window)
        };
        self.windows[id].get_or_init(find).as_ref()
    }
}

struct GraphBuilder<'a, 'b> {
    ir: &'a Ir,
    graph: Graph<'a>,
    facts: &'b dyn BufferFacts,
}

impl GraphBuilder<'_, '_> {
    fn add_region(&mut self, region: Region, owner: &dyn Bufferizable) {
        // For each block so far, when it ends and in which scope.
        let mut ends: SmallVec<[(Time, Option<ScopeId>); 1]> = SmallVec::new();
        for next in ordered_blocks(self.ir, region) {
            let timeline = &mut self.graph.timeline;
            // The blocks between a block and its only predecessor do not run. That does not hold for a jump out of a
            // cycle, which may come after any block of that cycle, so the two must be in one scope.
            let predecessor_end = next.only_predecessor.map(|rank| ends[rank]);
            let jump = predecessor_end.filter(|&(_, scope)| scope == timeline.current_scope());
            if next.opens_cycle {
                timeline.enter(ScopeKind::Cycle);
            }
            let scope = timeline.current_scope();
            if let Some((from, _)) = jump {
                timeline.enter(ScopeKind::Alternative { from });
            }
            self.add_block(next.block, owner);
            ends.push((self.graph.timeline.tick(), scope));
            for _ in 0..usize::from(jump.is_some()) + next.closed_cycles {
                self.graph.timeline.leave();
            }
        }
    }

    fn add_block(&mut self, block: Block, owner: &dyn Bufferizable) {
        let ir = self.ir;
        let start = self.graph.timeline.tick();
        for &argument in block.arguments(ir).iter().filter(|argument| argument.ty(ir).is_tensor(ir)) {
            let storage = if block.is_entry(ir) {
                owner.storage(ir, argument, self.facts)
            } else if self.graph.models.converts(ir, argument) {
                Storage::Owned
            } else {
                Storage::ReadOnly
            };
            self.define(argument, start, storage);
        }
        block.ops(ir).for_each(|op| self.add_op(op));
    }

    fn add_op(&mut self, op: Op) {
        let ir = self.ir;
        let is_tensor = |value: &Value| value.ty(ir).is_tensor(ir);
        if op.regions(ir).is_empty() && !op.operands(ir).iter().chain(op.results(ir)).any(is_tensor) {
            return;
        }
        let model = self.graph.model_of(op);
        let start = self.graph.timeline.tick();
        let first = self.graph.operands.len();
        for operand in op.operand_uses(ir).filter(|operand| is_tensor(&operand.value(ir))) {
            self.add_operand(operand, model, start);
        }
        let own_operands = first..self.graph.operands.len();
        if !op.regions(ir).is_empty() && !op.has(ir, Trait::IsolatedFromAbove) {
            self.add_regions(op, model, start);
        }
        let end = self.graph.timeline.tick();
        self.graph.operands[own_operands].iter_mut().for_each(|operand| operand.span.end = end);
        for &result in op.results(ir).iter().filter(|result| is_tensor(result)) {
            self.add_result(result, model, Interval { start, end });
        }
    }

    fn add_regions(&mut self, op: Op, model: &dyn Bufferizable, op_start: Time) {
        let regions = op.regions(self.ir);
        match model.execution(self.ir, op) {
            Execution::OneRegion => {
                for &region in regions {
                    self.add_scope(ScopeKind::Alternative { from: op_start }, &[region], model);
                }
            }
            Execution::Parallel => self.add_scope(ScopeKind::Parallel(op), regions, model),
            _ => self.add_scope(ScopeKind::Loop(op), regions, model),
        }
    }

    fn add_scope(&mut self, kind: ScopeKind, regions: &[Region], owner: &dyn Bufferizable) {
        self.graph.timeline.enter(kind);
        regions.iter().for_each(|&region| self.add_region(region, owner));
        self.graph.timeline.leave();
    }

    fn add_operand(&mut self, at: Use, model: &dyn Bufferizable, start: Time) {
        let access = model.access(self.ir, at, self.facts);
        let id = OperandId::new(self.graph.operands.len());
        let first_alias = self.graph.aliases.len() as u32;
        for &alias in access.aliases() {
            let alias = self.id(alias);
            self.graph.tensors[alias].sources.push(id);
            self.graph.aliases.push(alias);
        }
        let stored_operand = if access.is_write() { model.stored_operand(self.ir, at) } else { None };
        let stored = stored_operand.map(|stored| stored.value(self.ir));
        let operand = Operand {
            at,
            tensor: self.id(at.value(self.ir)),
            reading: access.reading(),
            relation: access.relation(),
            is_write: access.is_write(),
            is_materialization: access.is_materialization(),
            priority: access.priority(),
            aliases: first_alias..self.graph.aliases.len() as u32,
            span: Interval::at(start),
            scope: self.graph.timeline.current_scope(),
            stored: stored.filter(|stored| stored.ty(self.ir).is_tensor(self.ir)).map(|stored| self.id(stored)),
        };
        self.graph.tensors[operand.tensor].last_use = Some(id);
        self.graph.operands.push(operand);
        self.graph.windows.push(OnceCell::new());
    }

    fn add_result(&mut self, result: Value, model: &dyn Bufferizable, op: Interval) {
        let id = self.define(result, op.end, model.storage(self.ir, result, self.facts));
        let Graph { tensors, operands, .. } = &mut self.graph;
        // An op may write its result piece by piece while its regions run, so that result is live from the op's start.
        if tensors[id].sources.first().is_some_and(|&source| operands[source].is_write && operands[source].span == op) {
            tensors[id].defined_at = op.start + 1;
        }
        if let Some(sibling) = model.sibling(self.ir, result, self.facts).map(|sibling| self.id(sibling)) {
            self.graph.tensors[id].has_sibling = true;
            self.graph.tensors[sibling].has_sibling = true;
            self.graph.siblings.push((sibling, id));
        }
    }

    fn define(&mut self, value: Value, time: Time, storage: Storage) -> TensorId {
        let id = self.id(value);
        let tensor = &mut self.graph.tensors[id];
        tensor.defined_at = time;
        tensor.storage = storage;
        self.graph.order.push(id);
        id
    }

    /// A tensor is often named, as an alias, before it is defined.
    fn id(&mut self, value: Value) -> TensorId {
        let tensors = &mut self.graph.tensors;
        *self.graph.ids.slot(value).get_or_insert_with(|| {
            tensors.push(Tensor {
                value,
                defined_at: 0,
                storage: Storage::ReadOnly,
                sources: SmallVec::new(),
                has_sibling: false,
                last_use: None,
            });
            TensorId::new(tensors.len() - 1)
        })
    }
}
