//! The walk that finds the accesses within an op.

use std::sync::Arc;

use smallvec::SmallVec;
use tessir_dialects::interfaces::{Function, Recurrence, RegionFlow};
use tessir_dialects::{affine, memref};
use tessir_ir_core::affine::Constraint;
use tessir_ir_core::{Block, EffectKind, Ir, Op, Trait, Type, TypeKind, Value};

use super::domain::Level;
use super::values::{KnownValues, Values};
use super::{Access, AccessKind, Accesses, Condition, Domain, Index, IndexRange, Subscripts};
use crate::storage::StorageMap;

pub(super) fn collect(ir: &Ir, storage: &StorageMap, root: Op, known: &mut KnownValues) -> Accesses {
    let values = Values::new(ir, known);
    let mut collector = Collector { ir, storage, values, found: Accesses::default(), domain: Arc::default() };
    if root.interface::<dyn Function>(ir).is_some() {
        collector.visit_regions(root);
    } else {
        collector.visit(root);
    }
    collector.found
}

struct Collector<'a> {
    ir: &'a Ir,
    storage: &'a StorageMap,
    values: Values<'a>,
    found: Accesses,
    /// That of the op being visited.
    domain: Arc<Domain>,
}

impl Collector<'_> {
    fn visit(&mut self, op: Op) {
        let ir = self.ir;
        if let Some(access) = affine::AccessOp::cast(ir, op) {
            self.visit_affine_access(access);
        } else if op.regions(ir).is_empty() {
            if self.found.fallible.is_none() && !op.has(ir, Trait::Terminator) && may_fail(ir, op) {
                self.found.fallible = Some(op);
            }
            if !op.has(ir, Trait::Pure) {
                self.visit_effects(op);
            }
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

    /// Runs `visit`, and then leaves the loops and branches that it entered.
    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let (domain, outermost_loop) = (self.domain.clone(), self.values.outermost_loop);
        visit(self);
        self.values.loops.truncate(domain.depth);
        (self.domain, self.values.outermost_loop) = (domain, outermost_loop);
    }

    fn enter_loop(&mut self, op: Op, variable: Option<Value>, range: Option<IndexRange>) {
        let bounds = range.as_ref().map(|range| range.bounds(&self.values.loops)).unwrap_or_default();
        self.domain = Arc::new(self.domain.looped(Level { op: Some(op), bounds }, range.as_ref()));
        self.values.outermost_loop.get_or_insert(op);
        self.values.enter_loop(variable, bounds);
        self.found.loops.insert(op, range.filter(|_| op.def(self.ir) == affine::For::DEF));
    }

    fn visit_branch(&mut self, block: Block, conditions: Option<SmallVec<[Condition; 2]>>) {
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
        let (lower, upper) = (bounds(&range.lower)?, bounds(&range.upper)?);
        // Steps count from the greatest lower bound, which no conjunction can say.
        (lower.len() == 1 || range.step == 1).then_some(IndexRange { lower, upper, step: range.step })
    }

    fn visit_conditional(&mut self, conditional: affine::If) {
        let (ir, set) = (self.ir, conditional.condition(self.ir));
        let indices: Option<Vec<Index>> = self.values.results(set.exprs(ir), conditional.inputs(ir));
        let condition = |(index, constraint): (Index, &Constraint)| match constraint {
            Constraint::Zero(_) => Condition::Zero(index),
            Constraint::NonNegative(_) => Condition::NonNegative(index),
        };
        let taken: Option<SmallVec<_>> =
            indices.map(|indices| indices.into_iter().zip(set.constraints(ir)).map(condition).collect());
        // Only a single inequality has a conjunction as its opposite.
        let skipped = match taken.as_deref() {
            Some([Condition::NonNegative(index)]) => Index::from(-1).minus(index).map(Condition::NonNegative),
            _ => None,
        };
        self.visit_branch(conditional.then_block(ir), taken);
        if let Some(block) = conditional.else_block(ir) {
            self.visit_branch(block, skipped.map(|condition| SmallVec::from_iter([condition])));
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
                EffectKind::Allocates => continue,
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
        let lanes = vector.shape(ir).filter(|lanes| lanes.len() <= subscripts.len() && !is_scalable(ir, vector));
        self.scoped(|collector| {
            for (subscript, count) in subscripts.iter_mut().rev().zip(lanes.unwrap_or_default().iter().rev()) {
                let (range, lane) = (IndexRange::up_to(count.raw()), Index::of_loop(collector.domain.depth));
                let bounds = range.bounds(&[]);
                collector.domain = Arc::new(collector.domain.looped(Level { op: None, bounds }, Some(&range)));
                collector.values.enter_loop(None, bounds);
                *subscript = subscript.take().and_then(|start| start.plus_multiple(&lane, 1));
            }
            collector.record(access.op(), kind, access.memref(ir), lanes.map(|_| subscripts));
        });
    }

    fn record(&mut self, op: Op, kind: AccessKind, memref: Value, subscripts: Option<Vec<Option<Index>>>) {
        let (base, subscripts) = match subscripts {
            Some(subscripts) => self.values.through_views(memref, subscripts),
            None => (memref, vec![None]),
        };
        let (position, storage) = (self.found.list.len() as u32, self.storage.of(memref));
        let (subscripts, domain) = (Subscripts::from(subscripts), self.domain.clone());
        self.found.list.push(Access { op, position, kind, storage, base, subscripts, domain });
    }
}

/// Whether `op` may be undefined for some operands. Running out of memory does not count.
pub(crate) fn may_fail(ir: &Ir, op: Op) -> bool {
    let only_allocates = || {
        let mut kinds = op.effects(ir).into_iter().flatten().map(|(kind, _)| kind).peekable();
        op.regions(ir).is_empty() && kinds.peek().is_some() && kinds.all(|kind| kind == EffectKind::Allocates)
    };
    !op.is_speculatable(ir) && !only_allocates()
}

/// Whether no op within `op` runs twice in one run of it, other than in a loop of its own.
fn runs_at_most_once(ir: &Ir, op: Op) -> bool {
    op.interface::<dyn RegionFlow>(ir).is_some_and(|flow| flow.recurrence(ir, op) == Recurrence::AtMostOne)
        && op.regions(ir).iter().all(|region| region.entry(ir) == region.last_block(ir))
}

fn is_scalable(ir: &Ir, vector: Type) -> bool {
    matches!(vector.kind(ir), TypeKind::Vector { scalable, .. } if scalable.contains(&true))
}
