//! Whether a layout is injective: different subscripts of the memref are different elements.
//!
//! `memref<4x8xf32, strided<[8, 1]>>` is injective, as each stride steps over all that the smaller ones reach. With
//! the strides `[1, 1]`, it is a sliding window in which `[0, 1]` and `[1, 0]` are one element.

use tessir_dialects::interfaces::{IndexMap, view_index_map};
use tessir_ir_core::{Context, Extent, Ir, Type, Value};

/// What the type of a memref tells of its injectivity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Injectivity {
    Proved,
    /// The sizes and strides at run time decide.
    Open,
    /// The static part of the layout may overlap already, or the layout has no strides.
    Doubtful,
}

/// A dimension along which there may be more than one element.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Axis {
    stride: u64,
    /// The greatest subscript.
    last: u64,
}

/// Whether the memref type `ty` proves that different subscripts are different elements.
///
/// [`StorageMap::is_injective`](super::StorageMap::is_injective) proves more, from where a memref comes from.
pub fn has_injective_layout(cx: &Context, ty: Type) -> bool {
    Injectivity::of(cx, ty) == Injectivity::Proved
}

impl Injectivity {
    pub(super) fn of(cx: &Context, ty: Type) -> Self {
        let Some(shape) = ty.shape(cx) else { return Self::Open };
        if ty.layout(cx).is_none() || shape.contains(&Extent::new(0)) {
            return Self::Proved;
        }
        let Some((strides, _)) = ty.strides_and_offset(cx) else { return Self::Doubtful };
        let dimensions = || strides.iter().zip(shape).filter(|(_, size)| size.fixed() != Some(1));
        let static_axes = |dynamic_size: i64| {
            let axis = |(stride, size): (&Extent, &Extent)| {
                let last = size.fixed().unwrap_or(dynamic_size).unsigned_abs() - 1;
                Some(Axis { stride: stride.fixed()?.unsigned_abs(), last })
            };
            dimensions().filter_map(axis).collect()
        };
        // A dynamic size is tried at the least that can overlap, and at the most.
        if !are_nested(static_axes(2)) {
            Self::Doubtful
        } else if dimensions().all(|(stride, _)| !stride.is_dynamic()) && are_nested(static_axes(i64::MAX)) {
            Self::Proved
        } else {
            Self::Open
        }
    }
}

/// Whether, from the finest up, each stride steps over all that the finer ones reach.
fn are_nested(mut axes: Vec<Axis>) -> bool {
    axes.sort_unstable();
    let mut reach = 0_u64;
    for Axis { stride, last } in axes {
        if stride <= reach {
            return false;
        }
        reach = reach.saturating_add(stride.saturating_mul(last));
    }
    true
}

/// Whether `view` is injective if its source is.
pub(super) fn keeps_injectivity(ir: &Ir, view: Value) -> bool {
    if has_injective_layout(ir, view.ty(ir)) {
        return true;
    }
    match view_index_map(ir, view) {
        Some(IndexMap::Slice { slice, .. }) => slice.is_injective(ir),
        Some(IndexMap::Identity | IndexMap::Expand { .. } | IndexMap::Collapse(_) | IndexMap::Permute(_)) => true,
        _ => false,
    }
}
