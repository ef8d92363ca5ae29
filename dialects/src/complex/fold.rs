//! Identities that hold for every operand, bit for bit.

use tessir_ir_core::{Folded, Ir, Op};

use super::{Bitcast, Create, Im, Re};

/// The real part for the position 0, and the imaginary one for 1.
pub(super) fn part<const POSITION: usize>(ir: &Ir, op: Op) -> Option<Folded> {
    let number = op.operands(ir)[0];
    match Create::defining(ir, number) {
        Some(create) => Some(create.operands(ir)[POSITION].into()),
        None => Some(number.constant(ir)?.as_array(ir)?[POSITION].into()),
    }
}

pub(super) fn create(ir: &Ir, create: Create) -> Option<Folded> {
    let real = create.real(ir);
    let imaginary = create.imaginary(ir);
    if let (Some(re), Some(im)) = (Re::defining(ir, real), Im::defining(ir, imaginary)) {
        return (re.operand(ir) == im.operand(ir)).then(|| re.operand(ir).into());
    }
    Some(ir.array_attr([real.constant(ir)?, imaginary.constant(ir)?]).into())
}

pub(super) fn own_inverse(ir: &Ir, op: Op) -> Option<Folded> {
    let inner = op.operands(ir)[0].defining_op(ir)?;
    (inner.def(ir) == op.def(ir)).then(|| inner.operands(ir)[0].into())
}

/// The operand of an earlier bitcast counts only if it has the result's type, which `Op::fold` tests.
pub(super) fn bitcast(ir: &Ir, cast: Bitcast) -> Option<Folded> {
    let operand = cast.operand(ir);
    if operand.ty(ir) == cast.result(ir).ty(ir) {
        return Some(operand.into());
    }
    Some(Bitcast::defining(ir, operand)?.operand(ir).into())
}
