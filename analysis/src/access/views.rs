//! Carries subscripts from a view to the buffer behind it.
//!
//! ```mlir
//! %flat = memref.collapse_shape %a [[0, 1]] : memref<4x6xf32> into memref<24xf32>
//! ```
//!
//! `%flat[i]` is `%a[i floordiv 6, i mod 6]`. A subscript that would not be affine becomes `None`, which stands for
//! any.

use tessir_dialects::interfaces::{IndexMap, allocation_kind, view_index_map, view_source};
use tessir_dialects::memref;
use tessir_dialects::shaped::Mixed;
use tessir_ir_core::{Extent, Value};

use super::Index;
use super::values::Values;
use crate::storage::StorageMap;

/// How many views are looked through. Two accesses of different bases count as overlapping.
const MAX_VIEWS: usize = 16;

type Subscripts = Vec<Option<Index>>;

impl Values<'_> {
    /// The furthest memref into which `memref[subscripts]` is worth following, and the subscripts there.
    pub fn through_views(
        &mut self,
        storage: &StorageMap,
        mut memref: Value,
        mut subscripts: Subscripts,
    ) -> (Value, Subscripts) {
        let ir = self.ir;
        for _ in 0..MAX_VIEWS {
            let Some(source) = view_source(ir, memref) else { break };
            let Some(outer) = self.in_source(memref, source, &subscripts) else { break };
            // Behind a reshape of dynamic sizes nothing is affine, while the accesses of the reshape still compare.
            let loses_track = outer.first() == Some(&None) && !subscripts.contains(&None);
            if loses_track && self.is_invariant(memref) && memref.ty(ir).layout(ir).is_none() {
                break;
            }
            memref = source;
            subscripts = outer;
        }
        // Equal subscripts mean the same element only if the memref is the same in each iteration, or a new one.
        let is_stable = self.is_invariant(memref) || allocation_kind(ir, memref).is_some();
        (memref, if is_stable && storage.is_injective(ir, memref) { subscripts } else { vec![None] })
    }

    fn in_source(&mut self, view: Value, source: Value, subscripts: &[Option<Index>]) -> Option<Subscripts> {
        let ir = self.ir;
        let shape = view.ty(ir).shape(ir)?;
        let source_shape = source.ty(ir).shape(ir)?;
        Some(match view_index_map(ir, view) {
            Some(IndexMap::Identity) => subscripts.to_vec(),
            Some(IndexMap::Permute(order)) => {
                let of_source = |dimension| subscripts[order.iter().position(|&own| own == dimension)?].clone();
                (0..order.len()).map(of_source).collect()
            }
            Some(IndexMap::Slice { slice, dropped }) => {
                let mut kept = subscripts.iter();
                let of_source = |((&offset, &stride), is_dropped): ((&Mixed, &Mixed), bool)| {
                    let subscript = if is_dropped { Index::default() } else { kept.next()?.clone()? };
                    let start = self.mixed(offset)?;
                    let distance = subscript.times(&self.mixed(stride)?)?;
                    start.plus_multiple(&distance, 1)
                };
                slice.offsets.iter().zip(&slice.strides).zip(dropped).map(of_source).collect()
            }
            Some(IndexMap::Expand { groups, .. }) => {
                groups.groups().map(|group| row_major(&subscripts[group.clone()], &shape[group])).collect()
            }
            Some(IndexMap::Collapse(groups)) if groups.is_empty() => vec![Some(0.into()); source_shape.len()],
            Some(IndexMap::Collapse(groups)) => groups
                .groups()
                .zip(subscripts)
                .flat_map(|(group, flat)| self.digits(flat.as_ref(), &source_shape[group]))
                .collect(),
            _ => {
                let offset = self.offset_in_source(view, source, subscripts)?;
                self.digits(Some(&offset), source_shape)
            }
        })
    }

    /// The row-major position in `source`, for the views that lay out a dense buffer anew.
    fn offset_in_source(&mut self, view: Value, source: Value, subscripts: &[Option<Index>]) -> Option<Index> {
        let ir = self.ir;
        if memref::Reshape::defining(ir, view).is_some() {
            return row_major(subscripts, view.ty(ir).shape(ir)?);
        }
        // The new layout counts from the start of the allocation, and may reach beyond a mere view of it.
        let layout = memref::ReinterpretCast::defining(ir, view)?.layout(ir);
        if source.ty(ir).layout(ir).is_some() || allocation_kind(ir, source).is_none() {
            return None;
        }
        let add = |sum: Index, (subscript, stride): (&Option<Index>, &Mixed)| {
            sum.plus_multiple(subscript.as_ref()?, stride.constant(ir)?)
        };
        subscripts.iter().zip(&layout.strides).try_fold(self.mixed(layout.offsets[0])?, add)
    }

    /// The subscripts of the element at the row-major position `flat` of `shape`.
    fn digits(&self, flat: Option<&Index>, shape: &[Extent]) -> Subscripts {
        let mut rest = flat.cloned();
        let mut digits = vec![None; shape.len()];
        for (dimension, size) in shape.iter().enumerate().rev() {
            if shape[..dimension].iter().all(|outer| outer.fixed() == Some(1)) {
                digits[dimension] = rest.replace(0.into());
            } else if let Some((whole, size)) = rest.take().zip(size.fixed()) {
                digits[dimension] = whole.modulo(size, &self.loops);
                rest = whole.floor_div(size, &self.loops);
            }
        }
        digits
    }
}

fn row_major(subscripts: &[Option<Index>], shape: &[Extent]) -> Option<Index> {
    subscripts.iter().zip(shape).try_fold(Index::default(), |outer, (subscript, size)| {
        let start = if outer == Index::default() { outer } else { outer.scaled(size.fixed()?)? };
        if size.fixed() == Some(1) { Some(start) } else { start.plus_multiple(subscript.as_ref()?, 1) }
    })
}
