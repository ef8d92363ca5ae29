//! Dependences between accesses, and what they allow a loop nest.
//!
//! ```mlir
//! affine.for %i = 1 to 8 {
//!   %x = affine.load %a[%i - 1] : memref<8xf32>
//!   affine.store %x, %a[%i] : memref<8xf32>
//! }
//! ```
//!
//! The loop carries a dependence of distance 1 from the store to the load.
//!
//! No real dependence is ever missed, because what cannot be analysed counts as dependent: subscripts that are not
//! affine, views that cannot be composed, buffers that may be the same, and questions that exhaust the solver's budget.

mod conflict;

pub(crate) use conflict::Conflict;
use tessir_ir_core::Op;

use crate::access::{Access, Accesses, Encoding, Index, Instance};
use crate::presburger::{Bounds, Budget, Unknown};

/// Within more loops than this, everything is dependent: merely stating each question would take too long.
const MAX_DEPTH: usize = 32;

/// Executions of two accesses that touch one element, with the source's first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dependence {
    distances: Vec<Bounds>,
}

/// The sign of a dependence's distance in one loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// The target is always in a later iteration.
    Forward,
    /// It is always in the same iteration.
    Same,
    /// It is always in an earlier iteration, which an outer loop makes up for.
    Backward,
    /// It varies.
    Mixed,
}

impl Dependence {
    /// The dependence from `source` to `target` that the common loop at `level` carries, where 0 is the outermost.
    /// At the level [`common_depth`] it is the one within an iteration of them all.
    ///
    /// Both accesses come from one [`Accesses`]. Two reads have no dependence.
    pub fn between(source: &Access, target: &Access, level: usize) -> Option<Self> {
        let depth = common_depth(source, target);
        if source.storage() != target.storage() || !(source.writes() || target.writes()) || level > depth {
            return None;
        }
        if depth > MAX_DEPTH {
            return (level < depth || source.precedes(target))
                .then(|| Self { distances: vec![Bounds::default(); depth] });
        }
        let conflict = Conflict::new(source, target, depth)?;
        let mut pairs = conflict.with_source_first(level)?;
        let budget = &mut Budget::default();
        if pairs.polyhedron.is_empty(budget) == Ok(true) {
            return None;
        }
        Some(Self { distances: (0..depth).map(|level| distance_bounds(&mut pairs, level, budget)).collect() })
    }

    /// For each common loop, bounds on the target's induction variable less the source's.
    pub fn distances(&self) -> &[Bounds] {
        &self.distances
    }

    /// For each common loop, the sign of the distance.
    pub fn directions(&self) -> impl Iterator<Item = Direction> {
        self.distances.iter().map(|distance| match *distance {
            Bounds { min: Some(0), max: Some(0) } => Direction::Same,
            Bounds { min: Some(1..), .. } => Direction::Forward,
            Bounds { max: Some(..0), .. } => Direction::Backward,
            _ => Direction::Mixed,
        })
    }
}

fn distance_bounds(pairs: &mut Encoding, level: usize, budget: &mut Budget) -> Bounds {
    let distance = pairs.distance(level);
    pairs.polyhedron.bounds(&distance, budget).ok().flatten().unwrap_or_default()
}

/// The number of loops around both of two accesses of one [`Accesses`].
pub fn common_depth(a: &Access, b: &Access) -> usize {
    let common = a.domain.common_ancestor(&b.domain).into_iter().flat_map(|domain| domain.chain());
    common.filter(|domain| domain.level.is_some_and(|level| level.op.is_some())).count()
}

/// The pairs of some accesses, each once, that touch one storage and of which the first writes.
pub(crate) fn conflicting_pairs<'a>(
    accesses: impl IntoIterator<Item = &'a Access>,
) -> impl Iterator<Item = (&'a Access, &'a Access)> {
    let mut sorted: Vec<_> = accesses.into_iter().collect();
    // The writes of a storage come first, and each is paired with itself and all after it.
    sorted.sort_by_key(|access| (access.storage(), !access.writes()));
    let mut first = 0;
    let mut second = 0;
    std::iter::from_fn(move || {
        loop {
            let write = *sorted.get(first)?;
            if let Some(&other) = sorted.get(second)
                && write.writes()
                && write.storage() == other.storage()
            {
                second += 1;
                return Some((write, other));
            }
            first += 1;
            second = first;
        }
    })
}

impl Accesses {
    /// The pairs of accesses between which `for_loop` may carry a dependence, or `None` if that cannot be told: ops
    /// within the root have effects other than accesses, or there are too many.
    pub(crate) fn carried_by(&self, for_loop: Op) -> Option<Vec<(&Access, &Access)>> {
        if self.ordered_op().is_some() {
            return None;
        }
        let level_in = |access: &Access| {
            access.domain.chain().find(|domain| domain.is_body_of(for_loop)).map(|body| body.depth - 1)
        };
        let budget = &mut Budget::default();
        let mut carried = Vec::new();
        for (a, b) in conflicting_pairs(self.iter().filter(|access| level_in(access).is_some())) {
            budget.spend(1).ok()?;
            if a.domain.depth.max(b.domain.depth) > MAX_DEPTH {
                return None;
            }
            let level = level_in(a)?;
            if Conflict::new(a, b, level + 1).is_some_and(|conflict| conflict.may_be_carried_by(level, budget)) {
                carried.push((a, b));
            }
        }
        Some(carried)
    }
}

/// Whether new times for two accesses of one [`Accesses`] reverse a dependence from the first to the second.
pub(crate) fn is_violated(
    (source, source_time): (&Access, &[Index]),
    (target, target_time): (&Access, &[Index]),
    budget: &mut Budget,
) -> Result<bool, Unknown> {
    let leading_constant = |time: &[Index]| time.first()?.as_constant();
    if leading_constant(source_time).zip(leading_constant(target_time)).is_some_and(|(source, target)| source < target)
    {
        return Ok(false);
    }
    if source.domain.depth.max(target.domain.depth) > MAX_DEPTH {
        return Err(Unknown::Exhausted);
    }
    let depth = common_depth(source, target);
    let Some(conflict) = Conflict::new(source, target, depth) else { return Ok(false) };
    for level in source.private_depth_with(target)..=depth {
        if let Some(pairs) = conflict.with_source_first(level)
            && pairs.may_precede(Instance::Target, source_time, target_time, budget)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A dependence among `accesses` that follows the `original` order and that their outer `depth` loops reverse.
pub(crate) fn first_reversed(
    accesses: &[Access],
    depth: usize,
    original: &[Index],
    budget: &mut Budget,
) -> Result<Option<(Op, Op)>, Unknown> {
    for (source, target) in conflicting_pairs(accesses).flat_map(|(a, b)| [(a, b), (b, a)]) {
        budget.spend(1)?;
        if let Some(conflict) = Conflict::new(source, target, depth)
            && conflict.is_reversed(Some(original), budget)?
        {
            return Ok(Some((source.op(), target.op())));
        }
    }
    Ok(None)
}
