//! Branches, calls and returns.

use tessir_dialects::cf::{Br, CondBr, Switch};
use tessir_dialects::core::{CallC, CallIndirect};
use tessir_dialects::func::{Call, Return};
use tessir_ir_core::{Op, Result, Value};

use super::models;
use crate::llvm::attributes::value_attributes;
use crate::llvm::constants::number_constant;
use crate::llvm::functions::{is_variadic, result_attributes};
use crate::llvm::module::global;
use crate::llvm::types::commas;
use crate::llvm::{Emitter, Operand};

models! {
    Br => branch,
    CondBr => conditional_branch,
    Switch => switch,
    Return => return_values,
    Call => call_directly,
    CallC => call_c,
    CallIndirect => call_indirectly,
}

/// The attributes of a pure C function. Without `nobuiltin`, LLVM folds calls of libm, to other bits than libm may give.
const PURE: &str = " nobuiltin nounwind willreturn memory(none)";

fn branch(e: &mut Emitter, _: Br) -> Result {
    let target = e.successor(0)?;
    let hint = e.loop_hint();
    e.statement(format_args!("br label {target}{hint}"));
    Ok(())
}

fn conditional_branch(e: &mut Emitter, op: CondBr) -> Result {
    let condition = e.value(op.condition(e.ir))?;
    let on_true = e.successor(0)?;
    let on_false = e.successor(1)?;
    let weights = match op.branch_weights(e.ir) {
        Some([taken, not_taken]) => format!(", !prof !{{!\"branch_weights\", i32 {taken}, i32 {not_taken}}}"),
        _ => String::new(),
    };
    let hint = e.loop_hint();
    e.statement(format_args!("br {condition}, label {on_true}, label {on_false}{weights}{hint}"));
    Ok(())
}

fn switch(e: &mut Emitter, op: Switch) -> Result {
    let flag = e.value(op.flag(e.ir))?;
    let mut text = format!("switch {flag}, label {} [", e.successor(0)?);
    for (position, (value, ..)) in (1..).zip(op.cases(e.ir)) {
        text += &format!("\n    {}, label {}", number_constant(&value.into(), &flag.ty), e.successor(position)?);
    }
    e.statement(text + "\n  ]");
    Ok(())
}

fn return_values(e: &mut Emitter, op: Return) -> Result {
    match &e.values(op.values(e.ir))?[..] {
        [] => e.statement("ret void"),
        [only] => e.statement(format_args!("ret {only}")),
        fields => {
            let ty = e.result_type(&e.ir.types_of(op.values(e.ir)))?;
            let mut whole = Operand::poison(ty.clone());
            for (position, field) in fields.iter().enumerate() {
                whole = e.instruction(ty.clone(), format_args!("insertvalue {whole}, {field}, {position}"));
            }
            e.statement(format_args!("ret {whole}"));
        }
    }
    Ok(())
}

/// `callee` is all that stands between the type of the result and the arguments.
fn call(e: &mut Emitter, op: Op, callee: &str, arguments: &[Value], attributes: &str) -> Result {
    let ir = e.ir;
    let mut passed = Vec::new();
    for (position, argument) in e.values(arguments)?.into_iter().enumerate() {
        let attributes = value_attributes(ir, op, "arg_attrs", position, &argument.ty)?;
        passed.push(format!("{} {attributes}{}", argument.ty, argument.text));
    }
    let results = ir.types_of(op.results(ir));
    let ty = e.result_type(&results)?;
    let extension = result_attributes(ir, op, &results, &ty)?;
    let whole = e.call(ty.clone(), format_args!("call {extension}{ty} {callee}({}){attributes}", commas(passed)));
    if let &[only] = op.results(ir) {
        e.define(only, whole);
        return Ok(());
    }
    for (position, &result) in op.results(ir).iter().enumerate() {
        let field = e.instruction(e.lower_type(result.ty(ir))?, format_args!("extractvalue {whole}, {position}"));
        e.define(result, field);
    }
    Ok(())
}

fn call_directly(e: &mut Emitter, op: Call) -> Result {
    let ir = e.ir;
    let name = op.callee(ir).as_str(ir);
    let mut callee = global(name).text;
    if e.module.symbol(name).is_some_and(|function| is_variadic(ir, function)) {
        let types = e.values(op.arguments(ir))?.into_iter().map(|argument| argument.ty.to_string());
        callee = format!("({}) {callee}", commas(types.chain(["...".into()])));
    }
    call(e, *op, &callee, op.arguments(ir), if op.no_inline(ir) { " noinline" } else { "" })
}

fn call_indirectly(e: &mut Emitter, op: CallIndirect) -> Result {
    let callee = e.value(op.callee(e.ir))?;
    call(e, *op, &callee.text, op.arguments(e.ir), "")
}

fn call_c(e: &mut Emitter, op: CallC) -> Result {
    let ir = e.ir;
    let result = e.result_type(&ir.types_of(op.outputs(ir)))?;
    let arguments = e.values(op.arguments(ir))?;
    let attributes = if op.is_pure(ir) { PURE } else { "" };
    let callee = e.declare(&String::from_utf8_lossy(op.callee(ir)), attributes, &result, &arguments);
    call(e, *op, &callee.text, op.arguments(ir), "")
}
