//! Passes over the ops that take a part out of a tensor and put one back: slices and vector transfers.

mod fold;
mod hoist;

pub use fold::FoldTensorSubsetOps;
pub use hoist::LoopInvariantSubsetHoisting;
use tessir_dialects::shaped::{Mixed, Slice};
use tessir_dialects::vector::{self, TransferRead, TransferWrite};
use tessir_ir_core::affine::AffineMap;
use tessir_ir_core::pass::{Declared, PassDef};
use tessir_ir_core::{Attr, Ir, Op, Type, Value};

pub(crate) const PASSES: &[&PassDef] = &[FoldTensorSubsetOps::DEF, LoopInvariantSubsetHoisting::DEF];

/// A vector transfer that has no mask and is declared to be in bounds, so that it moves each element of a box.
pub(crate) struct WholeTransfer {
    pub(crate) base: Value,
    pub(crate) indices: Vec<Value>,
    pub(crate) map: AffineMap,
    pub(crate) vector: Type,
}

impl WholeTransfer {
    pub(crate) fn of(ir: &Ir, op: Op) -> Option<Self> {
        let (base, indices, mask, map, vector) = match TransferRead::cast(ir, op) {
            Some(it) => (it.base(ir), it.indices(ir), it.mask(ir), it.permutation_map(ir), it.result(ir)),
            None => {
                let it = TransferWrite::cast(ir, op)?;
                (it.base(ir), it.indices(ir), it.mask(ir), it.permutation_map(ir), it.value(ir))
            }
        };
        let vector = vector.ty(ir);
        let is_inside = op.attr(ir, "in_bounds")?.as_array(ir)?.iter().all(|&claim| claim == Attr::TRUE);
        let is_masked = mask.is_some() || vector::enclosing_mask(ir, op).is_some();
        (is_inside && !is_masked && !vector::is_scalable(ir, vector)).then(|| Self {
            base,
            indices: indices.to_vec(),
            map,
            vector,
        })
    }

    /// The size of the box in each dimension of the base.
    pub(crate) fn lanes(&self, ir: &Ir) -> Vec<i64> {
        let mut lanes = vec![1; self.indices.len()];
        for (result, size) in self.map.results(ir).iter().zip(vector::sizes(ir, self.vector)) {
            if let Some(dim) = result.as_dim(ir) {
                lanes[dim] = size;
            }
        }
        lanes
    }

    fn slice(&self, ir: &Ir) -> Slice {
        let offsets = self.indices.iter().copied().map(Mixed::Dynamic).collect();
        Slice::contiguous(offsets, self.lanes(ir).into_iter().map(Mixed::Static).collect())
    }
}
