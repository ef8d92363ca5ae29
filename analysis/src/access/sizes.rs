//! The sizes of memrefs, in terms of whatever first fixed them, so that equal sizes compare equal.

use tessir_dialects::interfaces::{IndexMap, stated_size, view_index_map, view_source};
use tessir_dialects::memref;
use tessir_ir_core::Value;

use super::values::Values;
use super::{Index, Variable};

impl Values<'_> {
    /// The size of one dimension.
    pub fn size(&mut self, memref: Value, dimension: usize) -> Option<Index> {
        if let Some(size) = stated_size(self.ir, memref, dimension) {
            return self.resolve_mixed(size);
        }
        let own = || Variable::Size(memref, dimension as u32).into();
        self.inherited_size(memref, dimension).or_else(|| self.is_invariant(memref).then(own))
    }

    fn inherited_size(&mut self, view: Value, dimension: usize) -> Option<Index> {
        let ir = self.ir;
        self.take_step()?;
        let source = view_source(ir, view)?;
        let shape = view.ty(ir).shape(ir);
        if shape.is_some_and(|shape| dimension >= shape.len()) {
            return None;
        }
        if memref::Reshape::defining(ir, view).is_some() {
            // A reshape keeps the number of elements, which settles a single dynamic size.
            let mut others = shape?.iter().enumerate().filter(|&(other, _)| other != dimension);
            let inner = others.try_fold(1_i64, |product, (_, size)| product.checked_mul(size.fixed()?))?;
            return self.element_count(source, 0..source.ty(ir).rank(ir)?)?.floor_div(inner, &[]);
        }
        match view_index_map(ir, view)? {
            IndexMap::Identity => self.size(source, dimension),
            IndexMap::Permute(order) => self.size(source, order[dimension]),
            IndexMap::Collapse(groups) => self.element_count(source, groups.group(dimension)),
            _ => None,
        }
    }

    fn element_count(&mut self, memref: Value, mut dimensions: impl Iterator<Item = usize>) -> Option<Index> {
        dimensions.try_fold(Index::from(1), |product, dimension| product.times(&self.size(memref, dimension)?))
    }
}
