//! The sizes of the ops' results.

use tessir_ir_core::{Ir, Op, Registry};

use super::{AllocTensor, ToBuffer, ToTensor};
use crate::interfaces::{DynamicSizes, LikeOperand, ReifyShape, Size, SizeRule};

pub(super) fn attach(registry: &mut Registry) {
    for def in [ToTensor::DEF, ToBuffer::DEF, super::Clone::DEF] {
        registry.attach::<dyn ReifyShape>(def, &LikeOperand(0));
    }
    registry.attach::<dyn ReifyShape>(AllocTensor::DEF, &SizeRule(allocated));
}

fn allocated(ir: &Ir, op: Op, dimension: usize) -> Option<Size> {
    let alloc = AllocTensor::cast(ir, op)?;
    match alloc.copy(ir) {
        Some(original) => Some(Size::Of(original, dimension)),
        None => DynamicSizes(0).size(ir, op, alloc.result(ir), dimension),
    }
}
