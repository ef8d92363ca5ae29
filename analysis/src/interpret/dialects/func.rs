//! The `func` dialect.

use tessir_dialects::func::{Call, CallIndirect, Constant};
use tessir_ir_core::{Op, Value};

use super::{Compiled, models};
use crate::interpret::{Compiler, Datum, Machine, Outcome, Step};

models! {
    Call => call,
    CallIndirect => call_indirect,
    Constant => constant,
}

fn calling<'ir>(
    c: &mut Compiler<'ir>,
    arguments: &[Value],
    callee: impl Fn(&Machine) -> Outcome<Op> + 'ir,
) -> Compiled<'ir> {
    let arguments = c.slots(arguments);
    let results = c.results();
    Ok(Step::new(move |m| {
        let callee = callee(m)?;
        let mut values = Vec::new();
        m.take_all(&arguments, &mut values);
        m.call(callee, &mut values).map(|()| m.set_all(&results, &mut values))
    }))
}

fn call<'ir>(c: &mut Compiler<'ir>, call: Call) -> Compiled<'ir> {
    let callee = c.symbol(call.callee(c.ir()))?;
    calling(c, call.arguments(c.ir()), move |_| Ok(callee))
}

fn call_indirect<'ir>(c: &mut Compiler<'ir>, call: CallIndirect) -> Compiled<'ir> {
    let callee = c.slot(call.callee(c.ir()));
    calling(c, call.arguments(c.ir()), move |m| match m.get(callee) {
        Datum::Function(function) => Ok(*function),
        other => Err(m.unusable(other)),
    })
}

fn constant<'ir>(c: &mut Compiler<'ir>, constant: Constant) -> Compiled<'ir> {
    let function = c.symbol(constant.value(c.ir()))?;
    Ok(Step::computing(c.result(), move |_| Ok(Datum::Function(function))))
}
