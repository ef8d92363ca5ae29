//! Expands `affine.delinearize_index` and `affine.linearize_index`, and leaves the rest of the dialect.

use tessir_dialects::affine::{AppliedMap, DelinearizeIndex, LinearizeIndex, is_valid_dim, is_valid_symbol};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Ir, Op, Result, Trait, pass};

use super::expand::{Constants, Expander};

pass! {
    /// Lowers `affine.delinearize_index` and `affine.linearize_index` to `arith`, or to `affine.apply` where an affine
    /// op needs the result.
    pub struct AffineExpandIndexOps("affine-expand-index-ops", Function);
}

pass! {
    /// Lowers `affine.delinearize_index` and `affine.linearize_index` to `affine.apply`.
    pub struct AffineExpandIndexOpsAsAffine("affine-expand-index-ops-as-affine", Function);
}

impl Pass for AffineExpandIndexOps {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        expand_all(ir, root, log, feeds_affine_op)
    }
}

impl Pass for AffineExpandIndexOpsAsAffine {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        expand_all(ir, root, log, |_, _| true)
    }
}

fn expand_all(ir: &mut Ir, root: Op, log: &mut Log, wants_affine: fn(&Ir, Op) -> bool) -> Result {
    let ops: Vec<_> = root.walk(ir).filter_map(|op| Some((op, map_of(ir, op)?))).collect();
    let mut constants = Constants::default();
    // Users go first, so that each map's operands are still there, and each op sees what its users have become.
    for (op, applied) in ops.into_iter().rev() {
        let results = if wants_affine(ir, op) && has_affine_form(ir, &applied) {
            applied.build_results(&mut Builder::before(ir, op))
        } else if feeds_affine_op(ir, op) {
            // No other op gives a valid dimension here.
            continue;
        } else {
            Expander::new(ir, op, &mut constants).results(&applied)?
        };
        ir.replace(op, &results);
        log.count("lowered-ops", 1);
    }
    Ok(())
}

/// What an `affine.delinearize_index` or an `affine.linearize_index` computes.
pub(super) fn map_of(ir: &Ir, op: Op) -> Option<AppliedMap> {
    match DelinearizeIndex::cast(ir, op) {
        Some(delinearize) => Some(delinearize.applied(ir)),
        None => Some(LinearizeIndex::cast(ir, op)?.applied(ir)),
    }
}

fn feeds_affine_op(ir: &Ir, op: Op) -> bool {
    op.results(ir).iter().flat_map(|result| result.users(ir)).any(|user| user.has(ir, Trait::AffineOperands))
}

/// An induction variable among the sizes cannot be a symbol of an `affine.apply`.
fn has_affine_form(ir: &Ir, applied: &AppliedMap) -> bool {
    applied.dims_and_symbols(ir).1.iter().all(|&size| is_valid_symbol(ir, size) || !is_valid_dim(ir, size))
}
