//! Which transformations of a loop nest keep what it computes.
//!
//! A transformation gives each execution of an access a new *time*, a vector that is compared lexicographically. It is
//! legal if no dependence then runs backwards. [`LoopNest::check`] decides that for any schedule, and each query only
//! states the schedule of its transformation. No query lets a sum change its order.
//!
//! ```mlir
//! affine.for %i = 1 to 8 {
//!   affine.for %j = 0 to 7 {
//!     %x = affine.load %a[%i - 1, %j + 1] : memref<8x8xf32>
//!     affine.store %x, %a[%i, %j] : memref<8x8xf32>
//!   }
//! }
//! ```
//!
//! Interchange is the schedule `(j, i)`. The store at `i = 1, j = 1` would get the time `(1, 1)`, and the load of that
//! element at `i = 2, j = 0` the earlier time `(0, 2)`. So these loops cannot be interchanged.

mod bounds;
mod edges;
mod jam;
mod queries;
mod refusal;
mod registers;
mod wavefront;

use smallvec::SmallVec;
use tessir_dialects::affine::For;
use tessir_ir_core::{Ir, Op};

pub use edges::{EdgeTest, End};
pub use jam::{Segment, segments};
pub use queries::{combiner_of, reduction_kind};
pub use refusal::Refusal;
pub use registers::Register;
pub use wavefront::Wavefront;

use crate::access::{Access, Accesses, Index, IndexRange};
use crate::dependence::{conflicting_pairs, is_violated};
use crate::presburger::Budget;
use crate::storage::StorageMap;

/// The solver's steps for one query.
const BUDGET: usize = 400_000;

/// What each pair of accesses costs before the solver sees it.
const STEPS_PER_PAIR: usize = 4;

/// When an execution of an access runs, in terms of the loops around it. Those of equal time keep their order.
pub type Time = SmallVec<[Index; 4]>;

/// An `affine.for` and all within it, in one iteration of the loops around it. Its own loop is at level 0.
///
/// It describes the IR as it was when this was made.
#[derive(Debug)]
pub struct LoopNest {
    root: For,
    accesses: Accesses,
}

impl LoopNest {
    /// The nest of `root`, which lies within the op that `storage` was made for.
    pub fn of(ir: &Ir, storage: &StorageMap, root: For) -> Self {
        Self { root, accesses: Accesses::in_context(ir, storage, *root) }
    }

    /// The outermost loop.
    pub fn root(&self) -> For {
        self.root
    }

    /// The accesses of the nest.
    pub fn accesses(&self) -> &Accesses {
        &self.accesses
    }

    /// The nest as it would be if distribution left it only `inner` and the loops around that.
    #[must_use]
    pub fn restricted_to(mut self, ir: &Ir, inner: Op) -> Self {
        self.accesses.retain(|access| inner.contains(ir, access.op()));
        self
    }

    /// Checks a schedule against every flow, anti and output dependence. `time` gives `None` if it cannot be stated.
    pub fn check(&self, time: impl Fn(&Access) -> Option<Time>) -> Result<(), Refusal> {
        if let Some(op) = self.accesses.ordered_op() {
            return Err(Refusal::Effect(op));
        }
        let times: Vec<Time> = self.accesses.iter().map(time).collect::<Option<_>>().ok_or(Refusal::Bounds)?;
        let time_of = |access: &Access| &times[access.position()];
        let budget = &mut Budget::new(BUDGET);
        for (a, b) in conflicting_pairs(self.accesses.iter()) {
            budget.spend(STEPS_PER_PAIR)?;
            let mut check_from = |source: &Access, target: &Access| {
                if is_violated((source, time_of(source)), (target, time_of(target)), budget)? {
                    return Err(Refusal::Dependence { earlier: source.op(), later: target.op() });
                }
                Ok(())
            };
            check_from(a, b)?;
            if !std::ptr::eq(a, b) {
                check_from(b, a)?;
            }
        }
        Ok(())
    }

    fn range_of(&self, for_loop: For) -> Result<&IndexRange, Refusal> {
        self.accesses.range_of(*for_loop).ok_or(Refusal::Bounds)
    }

    /// The ops from one in the root's body down to `op`, each within the last.
    fn path_to(&self, ir: &Ir, op: Op) -> SmallVec<[Op; 8]> {
        let mut path: SmallVec<_> = op.ancestors(ir).take_while(|&outer| outer != *self.root).collect();
        path.reverse();
        if path.last() != Some(&op) {
            path.push(op);
        }
        path
    }
}

/// The first of `numbers` that `check` accepts, or else why it refuses the last.
fn least_legal<N: Copy>(
    numbers: impl IntoIterator<Item = N>,
    check: impl Fn(N) -> Result<(), Refusal>,
) -> Result<N, Refusal> {
    let mut refusal = Refusal::Bounds;
    for number in numbers {
        match check(number) {
            Ok(()) => return Ok(number),
            Err(reason) => refusal = reason,
        }
    }
    Err(refusal)
}
