//! Indices as sums of multiples of the program's values.

use tessir_dialects::shaped::Mixed;
use tessir_dialects::{affine, arith};
use tessir_ir_core::affine::{BinaryOp, ExprKind};
use tessir_ir_core::{Ir, Linear, Value};

/// How many ops are looked through for one index.
const MAX_OPS: usize = 12;

pub(super) fn linear_form(ir: &Ir, index: Mixed) -> Linear<Value> {
    match index {
        Mixed::Static(constant) => constant.into(),
        Mixed::Dynamic(value) => of_value(ir, value, &mut { MAX_OPS }),
    }
}

fn of_value(ir: &Ir, value: Value, budget: &mut usize) -> Linear<Value> {
    let known = value.constant_int(ir).map(Linear::from).or_else(|| unfold(ir, value, budget));
    known.unwrap_or_else(|| Linear::variable(value))
}

fn unfold(ir: &Ir, value: Value, budget: &mut usize) -> Option<Linear<Value>> {
    *budget = budget.checked_sub(1)?;
    let op = value.defining_op(ir)?;
    let mut operand = |position: usize| of_value(ir, op.operands(ir)[position], budget);
    match op.def(ir) {
        def if def == arith::AddI::DEF => operand(0).plus_multiple(&operand(1), 1),
        def if def == arith::SubI::DEF => operand(0).plus_multiple(&operand(1), -1),
        def if def == arith::MulI::DEF => operand(0).times(&operand(1)),
        _ => {
            let map = affine::Apply::cast(ir, op)?.map(ir);
            let mut combine = |kind: ExprKind<Linear<Value>>| match kind {
                ExprKind::Dim(dim) => Some(operand(dim as usize)),
                ExprKind::Symbol(symbol) => Some(operand(map.dim_count(ir) + symbol as usize)),
                ExprKind::Constant(constant) => Some(constant.into()),
                ExprKind::Binary(BinaryOp::Add, lhs, rhs) => lhs.plus_multiple(&rhs, 1),
                ExprKind::Binary(BinaryOp::Mul, lhs, rhs) => lhs.times(&rhs),
                ExprKind::Binary(..) => None,
            };
            map.results(ir).first()?.try_fold(ir, &mut |kind| combine(kind).ok_or(())).ok()
        }
    }
}
