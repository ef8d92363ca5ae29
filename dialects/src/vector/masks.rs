//! Ops that make masks.

use tessir_ir_core::define::*;
use tessir_ir_core::{Builder, Changed, Ir, Result, Value};

use super::types::{BoolVector, dimensions, sizes};
use crate::typing::is_scalable;

op! {
    list OPS;

    /// The mask whose set lanes are those below a bound in each dimension. A bound may lie outside the vector.
    CreateMask = "vector.create_mask" {
        operands { bounds: Variadic<Index> }
        results { result: BoolVector }
        traits [Pure]
        syntax "$bounds attr-dict `:` type($result)";
        verify verify_create;
        canonicalize make_constant;
    }

    /// The mask whose set lanes are those below a constant bound in each dimension.
    ConstantMask = "vector.constant_mask" {
        results { result: BoolVector }
        attributes { bounds as "mask_dim_sizes": DenseI64ArrayAttr }
        traits [Pure]
        syntax "$mask_dim_sizes attr-dict `:` type($result)";
        verify verify_constant;
    }
}

/// How far each bound of `mask` can usefully reach. A vector of rank 0 counts as one lane.
fn extents(ir: &Ir, mask: Value) -> Vec<i64> {
    let sizes = sizes(ir, mask.ty(ir));
    if sizes.is_empty() { vec![1] } else { sizes }
}

fn verify_create(ir: &Ir, op: CreateMask) -> Result {
    op.require(ir, op.bounds(ir).len() == extents(ir, op.result(ir)).len(), "requires one bound per dimension")
}

fn verify_constant(ir: &Ir, op: ConstantMask) -> Result {
    let bounds = op.bounds(ir);
    let extents = extents(ir, op.result(ir));
    op.require(ir, bounds.len() == extents.len(), "requires one bound per dimension")?;
    let is_inside = bounds.iter().zip(&extents).all(|(bound, &extent)| (0..=extent).contains(bound));
    op.require(ir, is_inside, "has a bound outside its dimension")?;
    let mut dimensions = bounds.iter().zip(dimensions(ir, op.result(ir).ty(ir)));
    let cuts_scalable =
        dimensions.any(|(&bound, (size, is_scalable))| is_scalable && bound != 0 && bound != size.raw());
    op.require(ir, !cuts_scalable, "must set all or none of a scalable dimension")?;
    op.require(
        ir,
        !bounds.contains(&0) || bounds.iter().all(|&bound| bound == 0),
        "requires all bounds to be 0 if one is",
    )
}

fn make_constant(b: &mut Builder, op: CreateMask) -> Option<Changed> {
    let ty = op.result(b).ty(b);
    let bounds = op.bounds(b).iter().zip(extents(b, op.result(b)));
    let bounds = bounds.map(|(bound, extent)| Some(bound.constant_int(b)?.clamp(0, extent)));
    let mut bounds: Vec<_> = bounds.collect::<Option<_>>()?;
    if bounds.contains(&0) {
        bounds.fill(0);
    } else if is_scalable(b, ty) {
        return None;
    }
    let constant = ConstantMask::build(b, &bounds, ty);
    b.replace_with_op(op, constant);
    Some(Changed)
}

/// The value that all lanes of `mask` are known to have.
pub(super) fn uniform_mask(ir: &Ir, mask: Value) -> Option<bool> {
    let Some(constant) = ConstantMask::defining(ir, mask) else {
        return Some(!mask.constant(ir)?.as_uniform(ir)?.as_int()?.is_zero());
    };
    if constant.bounds(ir).contains(&0) {
        return Some(false);
    }
    (constant.bounds(ir) == extents(ir, mask)).then_some(true)
}
