//! The `func` and `cf` dialects.

use hashbrown::HashSet;
use tessir_dialects::cf::{Assert, Br, CondBr, Switch};
use tessir_dialects::func::{Call, CallIndirect, Constant, Return};
use tessir_ir_core::{Ir, Result, TypeKind, Value};

use super::models;
use crate::llvm::constants::number_constant;
use crate::llvm::types::{I32, PTR};
use crate::llvm::{Emitter, LlvmType, Operand};

models! {
    Br => branch,
    CondBr => conditional_branch,
    Switch => switch,
    Assert => assert,
    Return => return_values,
    Call => call_directly,
    CallIndirect => call_indirectly,
    Constant => function_address,
}

fn branch(e: &mut Emitter, _: Br) -> Result {
    let (target, hint) = (e.successor(0)?, e.loop_hint());
    e.statement(format_args!("br label {target}{hint}"));
    Ok(())
}

fn conditional_branch(e: &mut Emitter, op: CondBr) -> Result {
    let (condition, on_true, on_false) = (e.value(op.condition(e.ir))?, e.successor(0)?, e.successor(1)?);
    let weights = match op.branch_weights(e.ir) {
        Some([taken, not_taken]) => format!(", !prof !{{!\"branch_weights\", i32 {taken}, i32 {not_taken}}}"),
        _ => String::new(),
    };
    e.statement(format_args!("br {condition}, label {on_true}, label {on_false}{weights}"));
    Ok(())
}

fn switch(e: &mut Emitter, op: Switch) -> Result {
    let (flag, mut seen) = (e.value(op.flag(e.ir))?, HashSet::new());
    let mut text = format!("switch {flag}, label {} [", e.successor(0)?);
    for (position, (value, ..)) in (1..).zip(op.cases(e.ir)) {
        let (case, target) = (number_constant(&value.into(), &flag.ty), e.successor(position)?);
        // LLVM allows no case twice.
        if seen.insert(case.text.clone()) {
            text += &format!("\n    {case}, label {target}");
        }
    }
    e.statement(text + "\n  ]");
    Ok(())
}

fn assert(e: &mut Emitter, op: Assert) -> Result {
    let (condition, fails, holds) = (e.value(op.condition(e.ir))?, e.new_label(), e.new_label());
    e.statement(format_args!("br {condition}, label {holds}, label {fails}"));
    e.start(fails);
    let message = e.module.string(op.message(e.ir));
    e.call_external("puts", I32, &[message]);
    e.call_external("fflush", I32, &[Operand::new(PTR, "null")]);
    e.call_declared("abort", " cold noreturn", LlvmType::Void, &[]);
    e.statement("unreachable");
    e.start(holds);
    Ok(())
}

fn is_unranked(ir: &Ir, value: Value) -> bool {
    matches!(value.ty(ir).kind(ir), TypeKind::UnrankedMemRef { .. })
}

/// The descriptor of an unranked memref is on the stack, so it travels on the heap, from where the caller takes it.
fn return_values(e: &mut Emitter, op: Return) -> Result {
    let mut returned = Vec::new();
    for &value in op.values(e.ir) {
        let mut parts = e.parts(value)?.to_vec();
        if is_unranked(e.ir, value) {
            let bytes = e.descriptor_bytes(&parts[0]);
            let copy = e.malloc(&bytes);
            e.move_bytes(&copy, &parts[1], &bytes);
            parts[1] = copy;
        }
        returned.extend(parts);
    }
    let ty = e.result_type(&e.ir.types_of(op.values(e.ir)))?;
    let whole = if returned.is_empty() { Operand::poison(ty) } else { e.pack(&ty, &returned) };
    e.return_value(&whole);
    Ok(())
}

fn call(e: &mut Emitter, callee: &Operand, arguments: &[Value], results: &[Value]) -> Result {
    let (arguments, ty) = (e.all_parts(arguments)?, e.result_type(&e.ir.types_of(results))?);
    let whole = e.call(callee, ty, &arguments);
    let mut returned = e.unpack(&whole).into_iter();
    for &result in results {
        let mut parts: Vec<_> = returned.by_ref().take(e.lower_type(result.ty(e.ir))?.fields().len()).collect();
        if is_unranked(e.ir, result) {
            let bytes = e.descriptor_bytes(&parts[0]);
            let copy = e.instruction(PTR, format_args!("alloca i8, {bytes}, align 8"));
            e.move_bytes(&copy, &parts[1], &bytes);
            e.free(std::mem::replace(&mut parts[1], copy));
        }
        e.define_parts(result, parts);
    }
    Ok(())
}

fn call_directly(e: &mut Emitter, op: Call) -> Result {
    let callee = e.module.address_of(op.callee(e.ir).as_str(e.ir));
    call(e, &callee, op.arguments(e.ir), op.outputs(e.ir))
}

fn call_indirectly(e: &mut Emitter, op: CallIndirect) -> Result {
    call(e, &e.value(op.callee(e.ir))?, op.arguments(e.ir), op.outputs(e.ir))
}

fn function_address(e: &mut Emitter, op: Constant) -> Result {
    let address = e.module.address_of(op.value(e.ir).as_str(e.ir));
    e.define(op.result(e.ir), address);
    Ok(())
}
