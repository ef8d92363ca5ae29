//! How the ops answer the interfaces.

use std::ops::Range;

use tessir_ir_core::{Ir, Op, Registry, Type};

use super::{Call, CallIndirect, Func};
use crate::interfaces::{self, Callee, Function};

pub(super) fn attach(registry: &mut Registry) {
    registry.attach::<dyn Function>(Func::DEF, &FuncModel);
    registry.attach::<dyn interfaces::Call>(Call::DEF, &DirectCall);
    registry.attach::<dyn interfaces::Call>(CallIndirect::DEF, &IndirectCall);
}

struct FuncModel;

impl Function for FuncModel {
    fn function_type(&self, ir: &Ir, op: Op) -> Type {
        Func::cast(ir, op).expect("the model is attached to func.func").function_type(ir)
    }

    fn set_function_type(&self, ir: &mut Ir, op: Op, ty: Type) {
        ir.set_attr(op, "function_type", ir.type_attr(ty));
    }

    fn allows_inlining(&self, ir: &Ir, op: Op) -> bool {
        op.attr(ir, "no_inline").is_none()
    }
}

struct DirectCall;

impl interfaces::Call for DirectCall {
    fn callee(&self, ir: &Ir, op: Op) -> Callee {
        Callee::Symbol(op.attr(ir, "callee").expect("a verified call names its callee"))
    }

    fn argument_range(&self, ir: &Ir, op: Op) -> Range<usize> {
        0..op.operands(ir).len()
    }

    fn allows_inlining(&self, ir: &Ir, op: Op) -> bool {
        op.attr(ir, "no_inline").is_none()
    }
}

struct IndirectCall;

impl interfaces::Call for IndirectCall {
    fn callee(&self, ir: &Ir, op: Op) -> Callee {
        Callee::Value(op.operands(ir)[0])
    }

    fn argument_range(&self, ir: &Ir, op: Op) -> Range<usize> {
        1..op.operands(ir).len()
    }
}
