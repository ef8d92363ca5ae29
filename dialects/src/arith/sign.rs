//! Which integers are known not to be negative. Front ends test sizes for that at every reshape and slice.

use tessir_ir_core::{Ir, Trait, Value};

use super::fold::uniform_int;
use super::{AndI, DivSI, ExtSI, ExtUI, IndexCast, MaxSI, MinSI, RemSI, Select};

/// How many definitions deep one question looks.
const DEPTH: usize = 6;

/// Whether `value`, read as signed, is at least 0. Sums and products may wrap, so they tell nothing.
pub(super) fn is_non_negative(ir: &Ir, value: Value) -> bool {
    is_non_negative_within(ir, value, DEPTH)
}

fn is_non_negative_within(ir: &Ir, value: Value, depth: usize) -> bool {
    if let Some(constant) = uniform_int(ir, value) {
        return !constant.is_negative();
    }
    let Some(op) = value.defining_op(ir) else { return false };
    let Some(depth) = depth.checked_sub(1) else { return false };
    let holds = |operand: &Value| is_non_negative_within(ir, *operand, depth);
    let width = |value: Value| value.ty(ir).element_or_self(ir).bit_width(ir);
    let operands = op.operands(ir);
    match op.def(ir) {
        def if def.has(Trait::NonNegative) || def == ExtUI::DEF => true,
        def if def == ExtSI::DEF || def == IndexCast::DEF => width(value) >= width(operands[0]) && holds(&operands[0]),
        def if def == MaxSI::DEF || def == AndI::DEF => operands.iter().any(holds),
        def if def == MinSI::DEF || def == DivSI::DEF => operands.iter().all(holds),
        def if def == RemSI::DEF => holds(&operands[0]),
        def if def == Select::DEF => operands[1..].iter().all(holds),
        _ => false,
    }
}
