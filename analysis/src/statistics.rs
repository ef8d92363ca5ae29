//! Figures of a loop nest: trip counts, op counts, footprints, parallel and reduction loops, and cost.

use std::collections::BTreeMap;

use serde::Serialize;
use tessir_dialects::affine;
use tessir_dialects::memref::element_bytes;
use tessir_ir_core::{Ir, Op, Trait, Value};

use crate::access::{Access, Accesses, Index, IndexRange};
use crate::presburger::Bounds;
use crate::storage::StorageMap;

/// How the iterations of a loop depend on each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum LoopKind {
    /// They do not.
    Parallel,
    /// Only through accumulators: carried values or fixed elements that one commutative op updates.
    Reduction,
    /// In some other way, or in one that cannot be analysed.
    Sequential,
}

/// The figures of the loops within an op, itself included.
#[derive(Debug)]
pub struct NestStatistics {
    root: Op,
    accesses: Accesses,
}

impl NestStatistics {
    /// The figures of `root`, which lies within the op that `storage` was made for.
    pub fn of(ir: &Ir, storage: &StorageMap, root: Op) -> Self {
        Self { root, accesses: Accesses::of(ir, storage, root) }
    }

    /// The accesses of the nest.
    pub fn accesses(&self) -> &Accesses {
        &self.accesses
    }

    /// The ops that may repeat their regions, each before those that it holds.
    pub fn loops<'a>(&'a self, ir: &'a Ir) -> impl Iterator<Item = Op> {
        self.root.walk(ir).filter(|&op| self.accesses.is_loop(op))
    }

    /// How often the body of one of the loops runs each time the loop does, if that is constant.
    pub fn trip_count(&self, for_loop: Op) -> Option<u64> {
        self.accesses.range_of(for_loop).and_then(IndexRange::trip_count)
    }

    /// The ops in the body of one of the loops, without terminators and inner loops.
    pub fn op_count(&self, ir: &Ir, for_loop: Op) -> usize {
        let own = for_loop.walk_where(ir, |op| !self.accesses.is_loop(op));
        own.filter(|&op| !self.accesses.is_loop(op) && !op.has(ir, Trait::Terminator)).count()
    }

    /// How the iterations of one of the loops depend on each other.
    pub fn kind(&self, ir: &Ir, for_loop: Op) -> LoopKind {
        let Some(for_loop) = affine::For::cast(ir, for_loop) else { return LoopKind::Sequential };
        let Some(carried) = self.accesses.carried_by(*for_loop) else { return LoopKind::Sequential };
        let yielded = for_loop.terminator(ir).values(ir);
        let mut values = for_loop.iter_args(ir).iter().zip(yielded);
        if carried.is_empty() && yielded.is_empty() {
            LoopKind::Parallel
        } else if values.all(|(&old, &new)| accumulates(ir, old, new))
            && carried.iter().all(|&(a, b)| is_update(ir, a, b))
        {
            LoopKind::Reduction
        } else {
            LoopKind::Sequential
        }
    }

    /// The number of ops that run, where each iteration of a loop counts as one and both arms of a branch count.
    ///
    /// `trip_count` may override that of any loop. Without a count for every loop there is no cost.
    pub fn cost(&self, ir: &Ir, trip_count: impl Fn(Op) -> Option<u64>) -> Option<u64> {
        let trips = |op| trip_count(op).or_else(|| self.trip_count(op)).map_or(f64::NAN, |trips| trips as f64);
        let cost = weighted_cost(ir, self.root, &self.accesses, &trips);
        (!cost.is_nan()).then_some(cost as u64)
    }

    /// The bytes in a box around the elements that the nest touches, summed over its buffers, if that is constant.
    pub fn footprint_bytes(&self, ir: &Ir) -> Option<u64> {
        let mut buffers = BTreeMap::<Value, Vec<&Access>>::new();
        self.accesses.iter().for_each(|access| buffers.entry(access.base()).or_default().push(access));
        buffers.iter().try_fold(0_u64, |total, (base, accesses)| {
            let mut sizes = base.ty(ir).shape(ir)?.iter().enumerate().map(|(dimension, size)| {
                let touched = footprint(accesses, dimension, 0).map(|(_, span)| span);
                touched.into_iter().chain(size.fixed()).min()
            });
            let element = element_bytes(ir, base.ty(ir))?;
            total.checked_add(sizes.try_fold(element, |bytes, size| bytes.checked_mul(size?.unsigned_abs()))?)
        })
    }
}

/// The perfectly nested `affine.for` loops from `root` inwards. A loop with results forms a band of its own.
pub fn perfect_band(ir: &Ir, root: Op) -> impl Iterator<Item = Op> {
    let inner = move |outer: &affine::For| {
        let only = outer.body(ir).first_op(ir).filter(|op| op.next(ir) == outer.body(ir).last_op(ir))?;
        let has_results = !outer.results(ir).is_empty() || !only.results(ir).is_empty();
        if has_results { None } else { affine::For::cast(ir, only) }
    };
    std::iter::successors(affine::For::cast(ir, root), inner).map(Op::from)
}

/// The number of ops that run within `op`, if each loop runs as often as `trips` says.
pub(crate) fn weighted_cost(ir: &Ir, op: Op, accesses: &Accesses, trips: &dyn Fn(Op) -> f64) -> f64 {
    let inner =
        op.regions(ir).iter().flat_map(|region| region.ops(ir)).filter(|inner| !inner.has(ir, Trait::Terminator));
    let once = 1.0 + inner.map(|inner| weighted_cost(ir, inner, accesses, trips)).sum::<f64>();
    if !op.regions(ir).is_empty() && accesses.is_loop(op) { trips(op) * once } else { once }
}

/// The first element and the number of elements that one iteration of the outer `depth` loops touches.
pub(crate) fn footprint(accesses: &[&Access], dimension: usize, depth: usize) -> Option<(Index, i64)> {
    let mut spans = accesses.iter().map(|access| {
        let subscript = access.subscripts().get(dimension)?.as_ref()?;
        let (outer, inner) = subscript.split(|atom, _| !atom.uses_loop(&|level| level >= depth));
        let Bounds { min, max } = inner.range(&access.loop_bounds());
        Some((outer, min?, max?))
    });
    let (outer, mut min, mut max) = spans.next()??;
    for span in spans {
        let (_, low, high) = span.filter(|(other, ..)| *other == outer)?;
        min = min.min(low);
        max = max.max(high);
    }
    Some((outer.plus(min)?, max.checked_sub(min)?.checked_add(1)?.max(1)))
}

/// Whether `new` is `old` combined with something else by a commutative op, and nothing else sees either.
fn accumulates(ir: &Ir, old: Value, new: Value) -> bool {
    let combiner = old.single_use(ir).map(|only| only.user());
    combiner.is_some_and(|op| op.has(ir, Trait::Commutative) && new.defining_op(ir) == Some(op))
        && new.single_use(ir).is_some()
}

/// Whether the two are a store and itself, or the load of the element that it accumulates into.
fn is_update(ir: &Ir, store: &Access, other: &Access) -> bool {
    let Some(stored) = affine::Store::cast(ir, store.op()).map(|store| store.value(ir)) else { return false };
    let is_source = |load: Op| load.results(ir).first().is_some_and(|&old| accumulates(ir, old, stored));
    if other.op() == store.op() {
        let operands = stored.defining_op(ir).map_or(&[][..], |combiner| combiner.operands(ir));
        return operands.iter().filter_map(|operand| operand.defining_op(ir)).any(is_source);
    }
    !other.writes() && is_source(other.op()) && store.touches_same_elements(other)
}
