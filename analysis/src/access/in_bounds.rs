//! Proves accesses to lie within their buffers.
//!
//! Dependence tests assume that they do. But an access that follows an assertion may be in bounds only because the
//! assertion has held, and must then not move ahead of it.

use tessir_ir_core::{Ir, Op};

use super::values::{KnownValues, Values};
use super::{Access, Accesses, Encoding, Instance};
use crate::presburger::Budget;

impl Accesses {
    /// The op of an access that is not known to be in bounds, if there is one. These are the accesses of `root`.
    pub(crate) fn unproven_op(&self, ir: &Ir, root: Op, known: &mut KnownValues) -> Option<Op> {
        let mut values = Values::new(ir, known);
        let mut budget = Budget::default();
        let is_unproven = |access: &&Access| is_in_bounds(access, root, &mut values, &mut budget) != Some(true);
        self.iter().find(is_unproven).map(Access::op)
    }
}

fn is_in_bounds(access: &Access, root: Op, values: &mut Values, budget: &mut Budget) -> Option<bool> {
    let ir = values.ir;
    let base = access.base();
    let mut iterations = Encoding::new();
    iterations.require(Instance::Source, access.domain.all_conditions());
    for (dimension, subscript) in access.subscripts().iter().enumerate() {
        let subscript = subscript.as_ref()?;
        // The walk has left the root's loops, so a size that is computed in them can no longer be read.
        let size = if base.is_defined_within(ir, root) {
            base.ty(ir).shape(ir)?.get(dimension)?.fixed()?.into()
        } else {
            values.dimension_size(base, dimension)?
        };
        let slack = size.minus(subscript)?.plus(-1)?;
        if iterations.may_be_negative(subscript, budget).ok()? || iterations.may_be_negative(&slack, budget).ok()? {
            return Some(false);
        }
    }
    Some(true)
}
