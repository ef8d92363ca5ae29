//! Functions. Several results are returned as one struct, as in MLIR's own lowering.

use tessir_dialects::interfaces::Function;
use tessir_ir_core::{Attr, Ir, Op, Result, Type};

use super::Emitter;
use super::attributes::{function_attributes, linkage, value_attributes};
use super::module::{Module, global};
use super::types::{LlvmType, commas};

pub(super) fn write_function(ir: &Ir, module: &mut Module, op: Op, model: &dyn Function) -> Result {
    let (inputs, results) = model.function_type(ir, op).signature(ir).unwrap_or_default();
    let body = model.body(ir, op);
    let mut e = Emitter::new(ir, module, op);
    let mut parameters = Vec::new();
    for (position, &ty) in inputs.iter().enumerate() {
        let ty = e.lower_type(ty)?;
        let attributes = value_attributes(ir, op, "arg_attrs", position, &ty)?;
        let register = e.new_register(ty);
        parameters.push(format!("{} {attributes}{}", register.ty, register.text));
        if let Some(body) = body {
            e.define(body.arguments(ir)[position], register);
        }
    }
    parameters.extend(is_variadic(ir, op).then(|| "...".into()));
    let result = e.result_type(results)?;
    let header = format!(
        "{}{}{result} {}({}){}",
        linkage(ir, op, body.is_some())?,
        result_attributes(ir, op, results, &result)?,
        global(op.symbol_name(ir).unwrap_or_default()).text,
        commas(parameters),
        function_attributes(ir, op, model)?,
    );
    match body {
        Some(body) => {
            let location = e.module.function_location(ir, op);
            e.write_body(body)?;
            e.finish(header + &location);
        }
        None => module.add(&format!("declare {header}\n")),
    }
    Ok(())
}

pub(super) fn is_variadic(ir: &Ir, function: Op) -> bool {
    function.attr(ir, "func.varargs") == Some(Attr::TRUE)
}

/// The attributes of what a function or a call returns. The fields of a struct can have none.
pub(super) fn result_attributes(ir: &Ir, op: Op, results: &[Type], returned: &LlvmType) -> Result<String> {
    if results.len() == 1 { value_attributes(ir, op, "res_attrs", 0, returned) } else { Ok(String::new()) }
}

impl Emitter<'_> {
    /// What a function with results of these types returns.
    pub(super) fn result_type(&mut self, results: &[Type]) -> Result<LlvmType> {
        let types = results.iter().map(|&ty| self.lower_type(ty)).collect::<Result<_>>()?;
        Ok(self.module.result_type(types))
    }
}
