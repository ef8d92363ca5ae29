//! Finds matrix products that come as loops, and hands them to the code generator as linalg ops.
//!
//! ```text
//! for i:                                 for i: for j: c[i, j] = 0
//!   for j:                         =>    linalg.generic ins(a, b) outs(c)
//!     c[i, j] = 0
//!     for k: c[i, j] += a[i, k] * b[k, j]
//! ```
//!
//! The three loops are first distributed out of their nest. Each element still sums its terms in their order.

mod demote;
mod product;

use tessir_analysis::storage::{Callers, StorageMap};
use tessir_dialects::affine::For;
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Diagnostic, Ir, Op, Result, pass};

use super::rewrite::distribute::isolate;
use super::rewrite::{edit, refused};
use super::scheduler::{iterations, promote_variables};
use super::storage_pass;
use crate::boundary::is_fallback;
use demote::{accumulate_in_memory, store_of_sum};
use product::{Product, box_around};

pass! {
    /// Replaces three loops that sum products of two matrices into a third with a `linalg.generic`.
    pub struct AffineRaiseProducts("affine-raise-products", SurveyedFunction) {
        /// Leaves the products that have fewer terms in all.
        min_iterations: u64 = 32768,
        /// Takes the memref arguments to overlap nothing, without a test at the entry.
        assume_distinct_arguments: bool = false,
    }
}

storage_pass!(AffineRaiseProducts);

/// A larger nest is left as it is, so that the work on one is bounded.
const MAX_OPS: usize = 512;

impl AffineRaiseProducts {
    fn apply(&self, ir: &mut Ir, root: Op, callers: &Callers, log: &mut Log) -> Result {
        let is_in_band = |&innermost: &For| self.band_around(ir, innermost).is_some();
        if is_fallback(ir, root) || !edit::innermost_loops(ir, root).iter().any(is_in_band) {
            return Ok(());
        }
        let storage = StorageMap::new(ir, root, callers);
        promote_variables(ir, &storage, root);
        let mut candidates = edit::innermost_loops(ir, root);
        candidates.retain(|&innermost| self.band_around(ir, innermost).is_some());
        for sum in &mut candidates {
            if let Some(store) = store_of_sum(ir, &storage, *sum) {
                *sum = accumulate_in_memory(ir, *sum, store);
            }
        }
        // All nests are distributed before the first view is made, which the storage map would not know.
        let mut isolated = Vec::new();
        for innermost in candidates {
            let Some(product) = Product::of(ir, innermost) else { continue };
            let location = product.band[0].location(ir);
            match product.check(ir, &storage) {
                Ok(()) => {
                    isolate(ir, product.band[0], innermost);
                    isolated.push(innermost);
                    log.passed(|| Diagnostic::remark(location, "raised to a matrix product"));
                }
                Err(refusal) => log.missed(|| refused(ir, location, "raised to a matrix product", refusal)),
            }
        }
        log.count("raised-products", isolated.len());
        for innermost in isolated {
            Product::of(ir, innermost).expect("distribution leaves the loops and the body as they were").raise(ir);
        }
        Ok(())
    }

    /// The box of three loops that ends with `innermost`, if it is of a size that is worth raising.
    fn band_around(&self, ir: &Ir, innermost: For) -> Option<[For; 3]> {
        box_around(ir, innermost).filter(|&[outermost, ..]| {
            outermost.walk(ir).nth(MAX_OPS).is_none() && iterations(ir, outermost) >= self.min_iterations as f64
        })
    }
}
