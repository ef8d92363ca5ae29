//! Ops that are given the tensor or buffer which they update.

use std::ops::Range;

use tessir_ir_core::{Ir, Op, Use, Value};

/// An op whose results are updated versions of some of its operands, the inits.
///
/// Each init that is a tensor has a result of its type and sizes, in order. One that is a memref is updated in place.
pub trait DestinationStyle: Sync {
    /// The positions of the inits among the operands.
    fn inits(&self, ir: &Ir, op: Op) -> Range<usize>;
}

/// The model of an op whose inits are the operand group at this position in its declaration.
pub(crate) struct InitGroup(pub(crate) usize);

impl DestinationStyle for InitGroup {
    fn inits(&self, ir: &Ir, op: Op) -> Range<usize> {
        op.operand_group_range(ir, self.0)
    }
}

/// The init that `result` is an updated version of, if a [`DestinationStyle`] op defines it.
pub fn tied_init(ir: &Ir, result: Value) -> Option<Use> {
    let op = result.defining_op(ir)?;
    let position = op.interface::<dyn DestinationStyle>(ir)?.inits(ir, op).nth(result.position(ir))?;
    Some(Use::new(op, position))
}

/// The updated version of `init`, if that is a tensor init of a [`DestinationStyle`] op.
pub fn tied_result(ir: &Ir, init: Use) -> Option<Value> {
    let op = init.user();
    let inits = op.interface::<dyn DestinationStyle>(ir)?.inits(ir, op);
    op.results(ir).get(init.position().checked_sub(inits.start)?).copied()
}
