//! Carries subscripts from a view to the memref that it shows.

use tessir_dialects::affine::{AppliedMap, Composer};
use tessir_dialects::interfaces::IndexMap;
use tessir_dialects::shaped::Mixed;
use tessir_ir_core::affine::AffineExpr;
use tessir_ir_core::{Ir, Value};

/// The subscripts in `source` of the element at `subscripts` in a view of it.
///
/// Undoing a collapse takes the `dynamic_sizes` of `source`; it fails if one that it needs is not given.
pub(super) fn subscripts_in_source(
    ir: &Ir,
    index_map: &IndexMap,
    source: Value,
    dynamic_sizes: &[Value],
    subscripts: &AppliedMap,
) -> Option<AppliedMap> {
    let shape = source.ty(ir).shape(ir)?;
    let mut composer = Composer::new();
    let inner = composer.import(ir, subscripts);
    let mut outer = vec![ir.constant_expr(0); shape.len()];
    match index_map {
        IndexMap::Identity => outer = inner,
        IndexMap::Permute(order) => order.iter().zip(inner).for_each(|(&dim, subscript)| outer[dim] = subscript),
        IndexMap::Slice { slice, dropped } => {
            let mut inner = inner.into_iter();
            for (dim, subscript) in outer.iter_mut().enumerate() {
                *subscript = match slice.offsets[dim] {
                    Mixed::Static(offset) => ir.constant_expr(offset),
                    Mixed::Dynamic(offset) => composer.value(ir, offset),
                };
                if !dropped[dim] {
                    let stride = factor(ir, &mut composer, slice.strides[dim]);
                    *subscript = inner.next()?.mul(ir, stride).add(ir, *subscript);
                }
            }
        }
        IndexMap::Expand { groups, sizes } => {
            for (subscript, group) in outer.iter_mut().zip(groups.groups()) {
                for dim in group {
                    *subscript = subscript.mul(ir, factor(ir, &mut composer, sizes[dim])).add(ir, inner[dim]);
                }
            }
        }
        IndexMap::Collapse(groups) => {
            let mut dynamic_sizes = dynamic_sizes.iter().copied().map(Mixed::Dynamic);
            let sizes: Vec<_> =
                shape.iter().map(|size| size.fixed().map(Mixed::Static).or_else(|| dynamic_sizes.next())).collect();
            for (mut rest, group) in inner.into_iter().zip(groups.groups()) {
                for dim in (group.start + 1..group.end).rev() {
                    let size = factor(ir, &mut composer, sizes[dim].filter(|&size| size != Mixed::Static(0))?);
                    outer[dim] = rest.modulo(ir, size);
                    rest = rest.floor_div(ir, size);
                }
                outer[group.start] = rest;
            }
        }
        _ => return None,
    }
    Some(composer.finish(ir, outer))
}

fn factor(ir: &Ir, composer: &mut Composer, factor: Mixed) -> AffineExpr {
    match factor {
        Mixed::Static(factor) => ir.constant_expr(factor),
        Mixed::Dynamic(factor) => composer.symbol(ir, factor),
    }
}
