//! Replaces the affine dialect with `scf`, `arith`, `memref` and `vector` ops.

mod control;
mod expand;
mod index_ops;

use tessir_dialects::affine::{self, AccessKind, AccessOp, AppliedMap};
use tessir_dialects::{memref, vector};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Ir, Op, Result, Trait, Value, pass};

use expand::{Constants, Expander};
pub use index_ops::{AffineExpandIndexOps, AffineExpandIndexOpsAsAffine};

pass! {
    /// Lowers affine loops and conditions to `scf`, accesses to `memref` and `vector`, and maps to `arith`.
    pub struct LowerAffine("lower-affine", Function) {}
}

impl Pass for LowerAffine {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let ops: Vec<Op> = root.walk(ir).filter(|op| op.has(ir, Trait::AffineOperands)).collect();
        let mut constants = Constants::default();
        let mut lowered = 0;
        // Users go first, so that the loops and applies that bound their operands are still there to be asked.
        for &op in ops.iter().rev() {
            let mut expander = Expander::new(ir, op, &mut constants);
            if let Some(results) = lower(&mut expander, op)? {
                ir.replace(op, &results);
                lowered += 1;
            }
        }
        log.count("lowered-ops", lowered);
        Ok(())
    }
}

/// Builds what replaces `op`, and gives the values that replace its results. `None` for an op of another dialect.
fn lower(ex: &mut Expander<'_>, op: Op) -> Result<Option<Vec<Value>>> {
    let replacement = if let Some(access) = AccessOp::cast(ex, op) {
        lower_access(ex, access)?
    } else if let Some(for_op) = affine::For::cast(ex, op) {
        control::lower_for(ex, for_op)?
    } else if let Some(if_op) = affine::If::cast(ex, op) {
        control::lower_if(ex, if_op)?
    } else if let Some(parallel) = affine::Parallel::cast(ex, op) {
        control::lower_parallel(ex, parallel)?
    } else if let Some(prefetch) = affine::Prefetch::cast(ex, op) {
        lower_prefetch(ex, prefetch)?
    } else if let Some(start) = affine::DmaStart::cast(ex, op) {
        lower_dma_start(ex, start)?
    } else if let Some(wait) = affine::DmaWait::cast(ex, op) {
        lower_dma_wait(ex, wait)?
    } else {
        return lower_index_computation(ex, op);
    };
    if !op.regions(ex).is_empty() {
        ex.copy_discardable_attrs(op, replacement);
    }
    Ok(Some(replacement.results(ex).to_vec()))
}

fn lower_index_computation(ex: &mut Expander<'_>, op: Op) -> Result<Option<Vec<Value>>> {
    let results = if let Some(min) = affine::Min::cast(ex, op) {
        vec![ex.least(&min.applied(ex))?]
    } else if let Some(max) = affine::Max::cast(ex, op) {
        vec![ex.greatest(&max.applied(ex))?]
    } else if let Some(apply) = affine::Apply::cast(ex, op) {
        ex.results(&apply.applied(ex))?
    } else if let Some(applied) = index_ops::map_of(ex, op) {
        ex.results(&applied)?
    } else {
        return Ok(None);
    };
    Ok(Some(results))
}

fn lower_access(ex: &mut Expander<'_>, access: AccessOp) -> Result<Op> {
    let buffer = access.memref(ex);
    let value = access.value(ex);
    let indices = ex.results(&access.subscripts(ex))?;
    Ok(match (access.kind(), access.vector_type(ex)) {
        (AccessKind::Load, None) => *memref::Load::build(ex, buffer, &indices),
        (AccessKind::Store, None) => *memref::Store::build(ex, value, buffer, &indices),
        (AccessKind::Load, Some(ty)) => *vector::Load::build(ex, buffer, &indices, ty),
        (AccessKind::Store, Some(_)) => *vector::Store::build(ex, value, buffer, &indices),
    })
}

fn lower_prefetch(ex: &mut Expander<'_>, prefetch: affine::Prefetch) -> Result<Op> {
    let buffer = prefetch.memref(ex);
    let indices = ex.results(&prefetch.subscripts(ex))?;
    let is_write = prefetch.is_write(ex);
    let locality = prefetch.locality(ex);
    let is_data_cache = prefetch.is_data_cache(ex);
    Ok(*memref::Prefetch::build(ex, buffer, &indices, is_write, locality, is_data_cache))
}

/// Each memref, followed by its subscripts as values.
fn lower_elements(ex: &mut Expander<'_>, elements: &[(Value, AppliedMap)]) -> Result<Vec<Value>> {
    let mut operands = Vec::new();
    for (buffer, subscripts) in elements {
        operands.push(*buffer);
        operands.extend(ex.results(subscripts)?);
    }
    Ok(operands)
}

fn lower_dma_start(ex: &mut Expander<'_>, start: affine::DmaStart) -> Result<Op> {
    let (elements, counts) = start.elements_and_counts(ex);
    let element_count = counts[0];
    let stride = counts[1..].to_vec();
    let ends = lower_elements(ex, &elements[..2])?;
    let tag = lower_elements(ex, &elements[2..])?;
    Ok(*memref::DmaStart::build(ex, &[ends, vec![element_count], tag, stride].concat()))
}

fn lower_dma_wait(ex: &mut Expander<'_>, wait: affine::DmaWait) -> Result<Op> {
    let (elements, counts) = wait.elements_and_counts(ex);
    let element_count = counts[0];
    let tag = lower_elements(ex, &elements)?;
    Ok(*memref::DmaWait::build(ex, tag[0], &tag[1..], element_count))
}
