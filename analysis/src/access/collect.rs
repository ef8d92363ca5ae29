//! The walk that finds the accesses within an op.
//!
//! It keeps the [`Domain`] of the op that it is at: each affine loop and `affine.if` adds its conditions. Any other
//! region adds none and makes the domain partial, so a domain holds at least the iterations that really run.

use std::sync::Arc;

use hashbrown::HashMap;
use smallvec::SmallVec;
use tessir_dialects::interfaces::{Recurrence, is_function, recurrence_of};
use tessir_dialects::vector::is_scalable;
use tessir_dialects::{affine, cf, memref};
use tessir_ir_core::affine::Constraint;
use tessir_ir_core::{Block, EffectKind, Ir, Op, Trait, Value};

use super::domain::Level;
use super::values::{KnownValues, Values};
use super::{Access, AccessKind, Accesses, Condition, Domain, Index, IndexRange, Subscripts, Variable};
use crate::storage::StorageMap;

/// How many of the blocks around a root are asked what they say of the symbols.
const MAX_CONTEXT: usize = 8;

type Conditions = SmallVec<[Condition; 2]>;

pub(super) fn collect(ir: &Ir, storage: &StorageMap, root: Op, known: &mut KnownValues) -> Accesses {
    let mut collector = Collector::new(ir, storage, known);
    if is_function(ir, root) {
        collector.visit_regions(root);
    } else {
        collector.visit(root);
    }
    collector.found
}

pub(super) fn collect_in_context(ir: &Ir, storage: &StorageMap, root: Op) -> Accesses {
    let known = &mut KnownValues::default();
    let mut collector = Collector::new(ir, storage, known);
    let blocks = std::iter::successors(root.block(ir), |block| block.parent(ir)?.block(ir));
    let context: Vec<_> =
        blocks.take(MAX_CONTEXT).filter_map(|block| collector.conditions_within(block)).flatten().collect();
    collector.domain = Arc::new(Domain { conditions: context.iter().cloned().collect(), ..Domain::default() });
    collector.found.context = context;
    collector.visit(root);
    collector.found
}

struct Collector<'a> {
    ir: &'a Ir,
    storage: &'a StorageMap,
    values: Values<'a>,
    found: Accesses,
    /// That of the op being visited.
    domain: Arc<Domain>,
    /// For each allocation within a loop, the number of loops around it.
    private_depths: HashMap<Value, usize>,
}

impl<'a> Collector<'a> {
    fn new(ir: &'a Ir, storage: &'a StorageMap, known: &'a mut KnownValues) -> Self {
        let values = Values::new(ir, known);
        Self { ir, storage, values, found: Accesses::default(), domain: Arc::default(), private_depths: HashMap::new() }
    }

    /// What holds of the symbols throughout `block`, which lies outside the root.
    fn conditions_within(&mut self, block: Block) -> Option<Conditions> {
        let ir = self.ir;
        if let Some(conditional) = affine::If::cast(ir, block.parent(ir)?) {
            let taken = self.conditions_of(conditional)?;
            return if block == conditional.then_block(ir) { Some(taken) } else { opposite(&taken) };
        }
        let variable = *block.arguments(ir).first()?;
        let range = self.range(&affine::LoopRange::of_induction_variable(ir, variable)?)?;
        let symbol = |_| Some(Variable::Symbol(variable).into());
        range.conditions(0)?.iter().map(|condition| condition.substitute(&symbol, &[])).collect()
    }

    fn visit(&mut self, op: Op) {
        let ir = self.ir;
        if let Some(access) = affine::AccessOp::cast(ir, op) {
            self.visit_affine_access(access);
        } else if op.regions(ir).is_empty() {
            self.visit_leaf(op);
        } else if let Some(for_loop) = affine::For::cast(ir, op) {
            let loops = [(for_loop.induction_variable(ir), for_loop.range(ir))];
            self.visit_loops(op, &loops, for_loop.body(ir));
        } else if let Some(parallel) = affine::Parallel::cast(ir, op) {
            let loops: Vec<_> = parallel.induction_variables(ir).iter().copied().zip(parallel.ranges(ir)).collect();
            self.visit_loops(op, &loops, parallel.body(ir));
        } else if let Some(conditional) = affine::If::cast(ir, op) {
            self.visit_conditional(conditional);
        } else {
            self.visit_effects(op);
            self.scoped(|collector| {
                if !runs_at_most_once(ir, op) {
                    collector.enter_loop(op, None, None);
                }
                collector.visit_regions(op);
            });
        }
    }

    /// Visits an op that has no regions and is no affine access.
    fn visit_leaf(&mut self, op: Op) {
        let ir = self.ir;
        // Front ends assert that dynamic sizes agree. Where they do, that must not keep apart what static sizes let
        // fuse.
        if cf::Assert::cast(ir, op).is_some_and(|assertion| self.values.always_holds(assertion.condition(ir))) {
            return;
        }
        if self.found.fallible.is_none() && !op.has(ir, Trait::Terminator) && may_fail(ir, op) {
            self.found.fallible = Some(op);
        }
        if !op.has(ir, Trait::Pure) {
            self.visit_effects(op);
        }
    }

    /// Runs `visit`, and then leaves the loops and branches that it entered.
    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let domain = self.domain.clone();
        let outermost_loop = self.values.outermost_loop;
        visit(self);
        self.values.leave_loops(domain.depth);
        self.domain = domain;
        self.values.outermost_loop = outermost_loop;
    }

    fn enter_loop(&mut self, op: Op, variable: Option<Value>, range: Option<IndexRange>) {
        let bounds = self.values.enter_loop(variable, range.as_ref());
        self.domain = Arc::new(self.domain.looped(Level { op: Some(op), bounds }, range.as_ref()));
        self.values.outermost_loop.get_or_insert(op);
        let is_affine_for = op.def(self.ir) == affine::For::DEF;
        self.found.loops.insert(op, if is_affine_for { range } else { None });
    }

    fn visit_branch(&mut self, block: Block, conditions: Option<Conditions>) {
        self.scoped(|collector| {
            collector.domain = Arc::new(collector.domain.branch(conditions));
            block.ops(collector.ir).for_each(|op| collector.visit(op));
        });
    }

    fn visit_regions(&mut self, op: Op) {
        let ir = self.ir;
        op.regions(ir).iter().flat_map(|region| region.blocks(ir)).for_each(|block| self.visit_branch(block, None));
    }

    fn visit_loops(&mut self, op: Op, loops: &[(Value, affine::LoopRange)], body: Block) {
        self.scoped(|collector| {
            for (variable, range) in loops {
                let range = collector.range(range);
                collector.enter_loop(op, Some(*variable), range);
            }
            body.ops(collector.ir).for_each(|op| collector.visit(op));
        });
    }

    fn range(&mut self, range: &affine::LoopRange) -> Option<IndexRange> {
        let mut bounds = |applied: &affine::AppliedMap| -> Option<SmallVec<[Index; 1]>> {
            self.values.results(applied.map(), applied.operands())
        };
        let lower = bounds(&range.lower)?;
        let upper = bounds(&range.upper)?;
        // Steps count from the greatest lower bound, which no conjunction can say.
        (lower.len() == 1 || range.step == 1).then_some(IndexRange { lower, upper, step: range.step })
    }

    fn conditions_of(&mut self, conditional: affine::If) -> Option<Conditions> {
        let ir = self.ir;
        let set = conditional.condition(ir);
        let indices: Option<Vec<Index>> = self.values.results(set.exprs(ir), conditional.inputs(ir));
        let condition = |(index, constraint): (Index, &Constraint)| match constraint {
            Constraint::Zero(_) => Condition::Zero(index),
            Constraint::NonNegative(_) => Condition::NonNegative(index),
        };
        Some(indices?.into_iter().zip(set.constraints(ir)).map(condition).collect())
    }

    fn visit_conditional(&mut self, conditional: affine::If) {
        let taken = self.conditions_of(conditional);
        if let Some(taken) = &taken {
            self.found.conditions.insert(*conditional, taken.clone());
        }
        let skipped = taken.as_deref().and_then(opposite);
        self.visit_branch(conditional.then_block(self.ir), taken);
        if let Some(block) = conditional.else_block(self.ir) {
            self.visit_branch(block, skipped);
        }
    }

    fn visit_effects(&mut self, op: Op) {
        let ir = self.ir;
        if op.has(ir, Trait::Observable) {
            self.found.observable.get_or_insert(op);
        }
        let Some(effects) = op.effects(ir) else {
            self.found.unknown.get_or_insert(op);
            return;
        };
        let indices = memref::Load::cast(ir, op)
            .map(|load| load.indices(ir))
            .or_else(|| Some(memref::Store::cast(ir, op)?.indices(ir)));
        for (effect, memref) in effects {
            let kind = match effect {
                EffectKind::Reads => AccessKind::Read,
                EffectKind::Writes => AccessKind::Write,
                EffectKind::Frees => AccessKind::Free,
                EffectKind::Allocates => {
                    if self.domain.depth > 0 {
                        self.private_depths.insert(memref, self.domain.depth);
                    }
                    continue;
                }
            };
            let subscripts = indices.map(|indices| indices.iter().map(|&index| self.values.index(index)).collect());
            self.record(op, kind, memref, subscripts);
        }
    }

    fn visit_affine_access(&mut self, access: affine::AccessOp) {
        let ir = self.ir;
        let kind = if access.kind() == affine::AccessKind::Load { AccessKind::Read } else { AccessKind::Write };
        let mut subscripts: Vec<Option<Index>> = self.values.results(access.map(ir), access.indices(ir));
        let Some(vector) = access.vector_type(ir) else {
            return self.record(access.op(), kind, access.memref(ir), Some(subscripts));
        };
        // Each dimension of the vector is one more loop, which adds to one of the last subscripts.
        let is_block = vector.rank(ir) <= Some(subscripts.len()) && !is_scalable(ir, vector);
        let lanes = if is_block { vector.shape(ir) } else { None };
        self.scoped(|collector| {
            for (subscript, count) in subscripts.iter_mut().rev().zip(lanes.unwrap_or_default().iter().rev()) {
                let range = IndexRange::up_to(count.raw());
                let lane = Index::of_loop(collector.domain.depth);
                let bounds = collector.values.enter_loop(None, Some(&range));
                collector.domain = Arc::new(collector.domain.looped(Level { op: None, bounds }, Some(&range)));
                *subscript = subscript.take().and_then(|start| start.plus_multiple(&lane, 1));
            }
            collector.record(access.op(), kind, access.memref(ir), lanes.and(Some(subscripts)));
        });
    }

    fn record(&mut self, op: Op, kind: AccessKind, memref: Value, subscripts: Option<Vec<Option<Index>>>) {
        let (base, subscripts) = match subscripts {
            Some(subscripts) => self.values.through_views(self.storage, memref, subscripts),
            None => (memref, vec![None]),
        };
        let position = self.found.list.len() as u32;
        let storage = self.storage.of(memref);
        // Neighbouring accesses mostly have the same subscripts, and a graph holds those of every nest at once.
        let subscripts = match self.found.list.last() {
            Some(previous) if *previous.subscripts == *subscripts => previous.subscripts.clone(),
            _ => Subscripts::from(subscripts),
        };
        let domain = self.domain.clone();
        let private_depth = self.private_depths.get(&base).copied().unwrap_or(0);
        self.found.list.push(Access { op, position, kind, storage, base, subscripts, private_depth, domain });
    }
}

/// Only a single inequality has a conjunction as its opposite.
fn opposite(conditions: &[Condition]) -> Option<Conditions> {
    let [Condition::NonNegative(index)] = conditions else { return None };
    Some(SmallVec::from_iter([Condition::NonNegative(Index::from(-1).minus(index)?)]))
}

/// Whether `op` may be undefined for some operands. Running out of memory does not count.
#[doc(hidden)]
pub fn may_fail(ir: &Ir, op: Op) -> bool {
    let only_allocates = || {
        let mut kinds = op.effects(ir).into_iter().flatten().map(|(kind, _)| kind).peekable();
        op.regions(ir).is_empty() && kinds.peek().is_some() && kinds.all(|kind| kind == EffectKind::Allocates)
    };
    !op.is_speculatable(ir) && !only_allocates()
}

/// Whether no op within `op` runs twice in one run of it, other than in a loop of its own.
fn runs_at_most_once(ir: &Ir, op: Op) -> bool {
    recurrence_of(ir, op) == Some(Recurrence::AtMostOne)
        && op.regions(ir).iter().all(|region| region.entry(ir) == region.last_block(ir))
}
