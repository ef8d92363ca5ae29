//! Checks that functions, calls and returns agree on their types.

use tessir_ir_core::{Attr, AttrSite, Ident, Ir, Op, Result, Symbols, Visibility};

use super::{Call, CallIndirect, Constant, Func, Return};
use crate::typing::require_types;

pub(super) fn func(ir: &Ir, func: Func) -> Result {
    parameter_attrs(ir, func, "argument", func.arg_attrs(ir), func.argument_types(ir).len())?;
    parameter_attrs(ir, func, "result", func.res_attrs(ir), func.result_types(ir).len())?;
    for attrs in func.arg_attrs(ir).into_iter().flatten().filter_map(|attrs| attrs.as_dictionary(ir)) {
        ir.verify_dialect_attrs(*func, AttrSite::Argument, attrs)?;
    }
    match func.entry(ir) {
        Some(entry) => require_types(
            ir,
            *func,
            ("entry block argument", entry.arguments(ir)),
            ("the signature", func.argument_types(ir)),
        ),
        None => {
            let is_hidden = func.visibility(ir) != Visibility::Public;
            func.require(ir, is_hidden, "symbol declaration cannot have public visibility")
        }
    }
}

fn parameter_attrs(ir: &Ir, func: Func, kind: &str, dictionaries: Option<&[Attr]>, count: usize) -> Result {
    let Some(dictionaries) = dictionaries else { return Ok(()) };
    let found = dictionaries.len();
    func.require(ir, found == count, format_args!("has {count} {kind}s but {found} {kind} attribute dictionaries"))?;
    let mut entries = dictionaries.iter().filter_map(|attrs| attrs.as_dictionary(ir)).flatten();
    let are_prefixed = entries.all(|(name, _)| name.as_str(ir).contains('.'));
    func.require(ir, are_prefixed, format_args!("{kind}s may only have dialect attributes"))
}

pub(super) fn returned_values(ir: &Ir, op: Return) -> Result {
    let Some(func) = op.parent(ir).and_then(|parent| Func::cast(ir, parent)) else { return Ok(()) };
    require_types(ir, *op, ("operand", op.values(ir)), ("the enclosing function's result list", func.result_types(ir)))
}

pub(super) fn call(ir: &Ir, call: Call, symbols: &Symbols) -> Result {
    let callee = function_named(ir, *call, call.callee(ir), symbols)?;
    require_types(ir, *call, ("operand", call.arguments(ir)), ("the callee", callee.argument_types(ir)))
        .and_then(|()| require_types(ir, *call, ("result", call.outputs(ir)), ("the callee", callee.result_types(ir))))
        .map_err(|error| error.with_note(callee.location(ir), "the callee is declared here"))
}

pub(super) fn call_indirect(ir: &Ir, call: CallIndirect) -> Result {
    let (inputs, results) = call.callee(ir).ty(ir).signature(ir).unwrap_or_default();
    require_types(ir, *call, ("argument", call.arguments(ir)), ("the callee", inputs))?;
    require_types(ir, *call, ("result", call.outputs(ir)), ("the callee", results))
}

pub(super) fn constant(ir: &Ir, constant: Constant, symbols: &Symbols) -> Result {
    let func = function_named(ir, *constant, constant.value(ir), symbols)?;
    let agrees = func.function_type(ir) == constant.result(ir).ty(ir);
    constant.require(ir, agrees, "reference to function with mismatched type")
}

fn function_named(ir: &Ir, user: Op, name: Ident, symbols: &Symbols) -> Result<Func> {
    let func = symbols.get(ir, user, name).and_then(|symbol| Func::cast(ir, symbol));
    func.ok_or_else(|| user.error(ir, format_args!("'{}' does not reference a valid function", name.as_str(ir))))
}
