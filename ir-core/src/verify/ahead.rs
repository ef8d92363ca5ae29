//! Verifies the functions of a large module in parallel, ahead of the walk that reports faults in order.

use super::{HeldBack, Verifier};
use crate::{Ir, Op, Result, Trait};

/// Fewer ops than this are verified in less time than it takes to start threads.
const FEWEST_OPS: usize = 4096;
/// Enough shares to keep the threads busy, and few enough that their tables cost little.
const SHARES: usize = 32;

/// What there is to say of each isolated op of `module`; nothing if it is better verified by one thread.
pub(super) fn verify_functions(ir: &Ir, module: Op) -> Vec<(Op, Result<HeldBack>)> {
    let &[region] = module.regions(ir) else { return Vec::new() };
    // A function that is checked alone cannot be told that it uses a value from around it, so there must be none.
    let has_values = || !region.arguments(ir).is_empty() || region.ops(ir).any(|op| !op.results(ir).is_empty());
    if ir.op_count() < FEWEST_OPS || module.parent(ir).is_some() || region.single_block(ir).is_none() || has_values() {
        return Vec::new();
    }
    let functions: Vec<_> = region.ops(ir).filter(|op| op.has(ir, Trait::IsolatedFromAbove)).collect();
    if functions.len() < 2 {
        return Vec::new();
    }
    let shares: Vec<_> = functions.chunks(functions.len().div_ceil(SHARES)).collect();
    ir.shared.workers.map(&shares, |share| verify_share(ir, module, share)).into_iter().flatten().collect()
}

/// Stops after the first fault, beyond which the walk does not get.
fn verify_share(ir: &Ir, module: Op, functions: &[Op]) -> Vec<(Op, Result<HeldBack>)> {
    let mut verifier = Verifier::new(ir, module);
    let mut findings = Vec::new();
    for &function in functions {
        findings.push((function, verifier.tree(function).map(|()| std::mem::take(&mut verifier.held))));
        if matches!(findings.last(), Some((_, Err(_)))) {
            break;
        }
    }
    findings
}
