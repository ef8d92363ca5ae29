//! The schedules of distribution, permutation, tiling and parallelisation.

use smallvec::smallvec;
use tessir_dialects::affine::For;
use tessir_dialects::arith::AtomicRmwKind;
use tessir_ir_core::{Ir, Op, Trait};

use super::{LoopNest, Refusal, least_legal};
use crate::access::Index;

/// The greatest factor that is tried for a skew. Stencils reach no further.
const MAX_SKEW: i32 = 4;

impl LoopNest {
    /// Whether the nest can become two, the second of which holds `cut` and all that follows it in the text.
    ///
    /// Only `affine.for` may lie between the root and `cut`, which may be a terminator.
    pub fn can_distribute(&self, ir: &Ir, cut: Op) -> Result<(), Refusal> {
        let path = self.path_to(ir, cut);
        let is_second = |op: Op| {
            let own = self.path_to(ir, op);
            match own.iter().zip(&path).find(|(own, cut)| own != cut) {
                Some((&own, &cut)) => cut.is_before(ir, own),
                // One path starts with the other: `op` is the cut or within it, or else a loop around it.
                None => own.len() >= path.len(),
            }
        };
        for &step in &path {
            let holder = step.parent(ir).and_then(|parent| For::cast(ir, parent)).ok_or(Refusal::Imperfect)?;
            if !holder.results(ir).is_empty() {
                return Err(Refusal::CarriedValue);
            }
            // The bounds of a loop on the path are needed by both of its halves.
            let crosses = |user: Op| path.contains(&user) || is_second(user);
            let mut earlier = holder.body(ir).ops(ir).take_while(|&op| op != step);
            if let Some(op) = earlier.find(|op| op.results(ir).iter().any(|result| result.users(ir).any(crosses))) {
                return Err(Refusal::Value(op));
            }
        }
        self.check(|access| Some(smallvec![i64::from(is_second(access.op())).into()]))
    }

    /// Whether the outer loops, which are around every access, can run in another order: `order[new]` is the old level.
    pub fn can_permute(&self, order: &[usize]) -> Result<(), Refusal> {
        self.check(|_| Some(order.iter().map(|&level| Index::of_loop(level)).collect()))
    }

    /// Whether the outer `depth` loops, which are around every access, can be tiled with any sizes. That is so if no
    /// dependence goes backwards in any of them.
    pub fn can_tile(&self, depth: usize) -> Result<(), Refusal> {
        (1..depth).try_for_each(|level| self.can_permute(&[level]))
    }

    /// The least factor of the root's variable by which the loop at level 1 must be skewed for the two to be tiled.
    pub fn skew_for_tiling(&self) -> Result<i32, Refusal> {
        let skewed = |factor: i32| Some(smallvec![Index::of_loop(1).plus_multiple(&Index::of_loop(0), factor.into())?]);
        least_legal(0..=MAX_SKEW, |factor| self.check(|_| skewed(factor)))
    }

    /// Whether memory lets the iterations of the root run in any order. Carried values are not looked at.
    pub fn can_parallelize(&self) -> Result<(), Refusal> {
        // Running the loop backwards reverses just the dependences that it carries.
        self.check(|_| Some(smallvec![Index::of_loop(0).scaled(-1)?]))
    }
}

/// The binary op that updates the carried value at `position`, as in `%next = arith.addf %sum, %x`, if nothing else in
/// the loop uses the old or the new value.
#[doc(hidden)]
pub fn combiner_of(ir: &Ir, for_loop: For, position: usize) -> Option<Op> {
    let combiner = for_loop.iter_args(ir)[position].single_use(ir)?.user();
    let next = for_loop.terminator(ir).values(ir)[position];
    let is_binary = combiner.has(ir, Trait::Elementwise) && combiner.operands(ir).len() == 2;
    (is_binary && combiner.results(ir) == [next] && next.single_use(ir).is_some()).then_some(combiner)
}

/// What [`combiner_of`] gives, with its kind, if it is commutative.
#[doc(hidden)]
pub fn reduction_kind(ir: &Ir, for_loop: For, position: usize) -> Option<(Op, AtomicRmwKind)> {
    let combiner = combiner_of(ir, for_loop, position)?;
    let kind = AtomicRmwKind::of_op(combiner.def(ir))?;
    if matches!(kind, AtomicRmwKind::MaxNumF | AtomicRmwKind::MinNumF) {
        return None;
    }
    kind.accepts(ir, combiner.results(ir)[0].ty(ir)).then_some((combiner, kind))
}
