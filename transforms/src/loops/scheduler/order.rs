//! Chooses the order of the inner loops of a nest, and distributes the nest where that order needs it.
//!
//! ```text
//! for j:                         for j: s[j] = 0
//!   s[j] = 0                =>   for i:
//!   for i: s[j] += A[i, j]         for j: s[j] += A[i, j]
//! ```

use tessir_analysis::schedule::{LoopNest, Refusal};
use tessir_dialects::affine::{AccessOp, For};
use tessir_ir_core::Ir;

use super::Scheduler;
use super::profile::{self, Product};
use crate::loops::rewrite::distribute::{can_isolate, isolate};
use crate::loops::rewrite::edit::parent_loop;
use crate::loops::rewrite::permute::Permutation;
use crate::loops::rewrite::vectorize::Stride;

/// A buffer of more than this many second-level caches is best read row by row, as prefetchers expect.
const STREAMED_SIZE: f64 = 8.0;

impl Scheduler<'_> {
    /// Brings a product into the order of a register tile, or else a walk down the columns of a large buffer into one
    /// along its rows.
    pub(super) fn choose_order(&mut self, ir: &mut Ir, innermost: For) {
        let Some(parent) = parent_loop(ir, *innermost) else { return };
        if let Some(grandparent) = parent_loop(ir, *parent)
            && let Some(order) = order_of_product(ir, [grandparent, parent, innermost])
            && self.is_parallel(ir, [grandparent, parent, innermost][order[0]])
        {
            // A sum that stays innermost keeps the ops around it.
            let depth = if order[2] == 2 { 2 } else { 3 };
            let band = &[grandparent, parent, innermost][..depth];
            if order == [0, 1, 2] || self.reorder(ir, band, &order[..depth]) {
                return;
            }
        }
        let is_large_walk = |access: AccessOp| {
            Stride::of(ir, access, innermost) == Stride::Other
                && profile::bytes(ir, access.memref(ir)) >= STREAMED_SIZE * f64::from(self.target.l2_bytes)
        };
        if innermost.results(ir).is_empty()
            && parent.results(ir).is_empty()
            && profile::is_contiguous(ir, innermost, parent)
            && profile::accesses(ir, innermost).any(is_large_walk)
        {
            self.reorder(ir, &[parent, innermost], &[1, 0]);
        }
    }

    /// Gives the last of `band` a nest of its own, and permutes that. Returns whether that was legal.
    fn reorder(&mut self, ir: &mut Ir, band: &[For], order: &[usize]) -> bool {
        let last = band[band.len() - 1];
        let location = band[0].location(ir);
        match self.plan(ir, band, order) {
            Ok(permutation) => {
                isolate(ir, band[0], last);
                let mut isolated: Vec<For> =
                    std::iter::successors(Some(last), |inner| parent_loop(ir, **inner)).take(band.len()).collect();
                isolated.reverse();
                permutation.apply(ir, &isolated);
                self.passed(location, || format!("permuted to the order {order:?}"));
                true
            }
            Err(refusal) => {
                self.missed(ir, location, "permuted", refusal);
                false
            }
        }
    }

    fn plan(&self, ir: &Ir, band: &[For], order: &[usize]) -> Result<Permutation, Refusal> {
        let last = band[band.len() - 1];
        if !last.results(ir).is_empty() {
            return Err(Refusal::CarriedValue);
        }
        let nest = LoopNest::of(ir, self.storage, band[0]);
        can_isolate(ir, &nest, last)?;
        Permutation::plan(ir, &nest.restricted_to(ir, *last), band, order)
    }
}

/// The levels of the columns, the rows and the sum, if `band` is a product.
fn order_of_product(ir: &Ir, band: [For; 3]) -> Option<[usize; 3]> {
    let orders = [[0, 1, 2], [1, 0, 2], [2, 0, 1], [2, 1, 0], [0, 2, 1], [1, 2, 0]];
    orders.into_iter().find(|order| {
        let [columns, rows, sum] = order.map(|level| band[level]);
        Product { columns, rows, sum }.fits(ir, band[2])
    })
}
