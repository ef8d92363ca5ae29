//! Applies the folders and patterns that ops declare.

use serde::{Deserialize, Serialize};
use tessir_dialects::shaped::resolve_sizes;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Ir, Op, Result, VisitOrder, pass};

use super::blocks;

pass! {
    /// Folds constants, traces sizes to their roots, applies each op's own simplifications, and erases
    /// dead ops, blocks and block arguments.
    pub struct Canonicalize("canonicalize", Function) {
        /// Whether unreachable blocks and dead block arguments are removed: `normal` or `disabled`.
        region_simplify: RegionSimplification = RegionSimplification::Normal,
        /// Whether a sweep starts at the first op rather than at the last.
        top_down: bool = true,
        /// The most sweeps over a function; -1 for no limit.
        max_iterations: i64 = 10,
        /// The most patterns that one sweep applies, folds apart; -1 for no limit.
        max_num_rewrites: i64 = -1,
        /// Makes it an error if the last sweep still changes something.
        test_convergence: bool = false,
    }
}

/// What [`Canonicalize`] does to blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RegionSimplification {
    /// Nothing, beyond what the ops' own patterns do.
    Disabled,
    /// Removes unreachable blocks and dead block arguments.
    Normal,
}

impl Pass for Canonicalize {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let order = if self.top_down { VisitOrder::TopDown } else { VisitOrder::BottomUp };
        for _ in 0..limit(self.max_iterations) {
            let mut changes = 0;
            if self.region_simplify == RegionSimplification::Normal {
                changes += blocks::simplify(ir, root);
            }
            changes += resolve_sizes(ir, root);
            let mut rewrites_left = limit(self.max_num_rewrites);
            changes += ir.rewrite_greedily_in(order, root, |builder, op| {
                if rewrites_left == 0 {
                    return None;
                }
                let changed = op.canonicalize(builder)?;
                rewrites_left -= 1;
                Some(changed)
            });
            log.count("rewrites", changes);
            if changes == 0 {
                return Ok(());
            }
        }
        root.require(ir, !self.test_convergence, format_args!("still changes after {} sweeps", self.max_iterations))
    }
}

/// A negative option sets no limit.
fn limit(option: i64) -> u64 {
    u64::try_from(option).unwrap_or(u64::MAX)
}
