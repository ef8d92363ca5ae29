//! Functions and their wrappers, in the calling convention of MLIR's own lowering.
//!
//! A memref argument is passed as the fields of its descriptor. Several results are returned as one struct.

use tessir_dialects::interfaces::Function;
use tessir_ir_core::{Ir, Op, Region, Result, Type};

use super::Emitter;
use super::module::{Module, global, is_local};
use super::types::{I32, LlvmType, Operand, PTR, commas};

/// The position of the aligned pointer among the fields of a descriptor.
const ALIGNED_POINTER: usize = 1;

/// Whether `function` is a `@main` without arguments, which C's `main` is to call.
pub(super) fn is_program_entry(ir: &Ir, function: Op, model: &dyn Function) -> bool {
    let takes_nothing = model.function_type(ir, function).signature(ir).is_some_and(|(inputs, _)| inputs.is_empty());
    function.symbol_name(ir) == Some("main") && takes_nothing && model.body(ir, function).is_some()
}

pub(super) fn has_c_interface(ir: &Ir, function: Op) -> bool {
    function.attr(ir, "llvm.emit_c_interface").is_some()
}

pub(super) fn write_function(ir: &Ir, module: &mut Module, op: Op, model: &dyn Function) -> Result {
    let (inputs, results) = model.function_type(ir, op).signature(ir).unwrap_or_default();
    let (name, emitter) = (op.symbol_name(ir).unwrap_or_default(), Emitter::new(ir, module, op));
    let function = Signature {
        op,
        address: emitter.module.address_of(name),
        inputs: inputs.iter().map(|&ty| emitter.lower_type(ty)).collect::<Result<_>>()?,
        result: emitter.result_type(results)?,
    };
    let wrapper = has_c_interface(ir, op).then(|| format!("_mlir_ciface_{name}"));
    if let Some(taken) = wrapper.as_ref().filter(|wrapper| emitter.module.has_symbol(wrapper)) {
        return Err(emitter.refuse(format_args!("the name of its C interface, '{taken}', is taken")));
    }
    match (model.body(ir, op), wrapper) {
        (Some(body), wrapper) => {
            function.define(emitter, body, model)?;
            if let Some(wrapper) = wrapper {
                function.export_to_c(Emitter::new(ir, module, op), &wrapper);
            }
        }
        (None, Some(wrapper)) => function.import_from_c(emitter, &wrapper),
        (None, None) => {
            let fields = function.inputs.iter().flat_map(LlvmType::fields).map(|(_, ty)| ty);
            module.add(&format!("declare {} {}({})\n", function.result, function.address.text, commas(fields)));
        }
    }
    if is_program_entry(ir, op, model) {
        function.define_c_main(Emitter::new(ir, module, op));
    }
    Ok(())
}

impl Emitter<'_> {
    /// What a function with results of these types returns.
    pub(super) fn result_type(&self, results: &[Type]) -> Result<LlvmType> {
        let mut types = results.iter().map(|&ty| self.lower_type(ty)).collect::<Result<Vec<_>>>()?;
        Ok(if types.len() > 1 { LlvmType::Struct(types) } else { types.pop().unwrap_or(LlvmType::Void) })
    }

    pub(super) fn return_value(&mut self, value: &Operand) {
        if value.ty == LlvmType::Void {
            self.statement("ret void")
        } else {
            self.statement(format_args!("ret {value}"))
        }
    }
}

struct Signature {
    op: Op,
    address: Operand,
    inputs: Vec<LlvmType>,
    result: LlvmType,
}

/// The C interface passes structs by pointer, and takes a pointer to a struct result first.
fn is_passed_by_pointer(ty: &LlvmType) -> bool {
    matches!(ty, LlvmType::Struct(_))
}

impl Signature {
    fn define(&self, mut e: Emitter, body: Region, model: &dyn Function) -> Result {
        let (ir, mut parameters) = (e.ir, Vec::new());
        for (position, &argument) in body.arguments(ir).iter().enumerate() {
            let (parts, is_ranked) = (e.new_parts(argument.ty(ir))?, argument.ty(ir).rank(ir).is_some());
            let is_promised = model.argument_attr(ir, self.op, position, "llvm.noalias").is_some();
            let is_exclusive = is_ranked && (is_promised || e.module.aliasing.is_exclusive(argument));
            parameters.extend(parts.iter().enumerate().map(|(field, part)| match field {
                ALIGNED_POINTER if is_exclusive => format!("ptr noalias {}", part.text),
                _ => part.to_string(),
            }));
            e.define_parts(argument, parts);
        }
        e.write_body(body)?;
        let linkage = if is_local(ir, self.op) { "internal " } else { "" };
        let attributes = if model.allows_inlining(ir, self.op) { "" } else { " noinline" };
        e.finish(format_args!("{linkage}{} {}({}){attributes}", self.result, self.address.text, commas(parameters)));
        Ok(())
    }

    fn c_result(&self) -> LlvmType {
        if is_passed_by_pointer(&self.result) { LlvmType::Void } else { self.result.clone() }
    }

    /// Defines `wrapper`, through which C calls the function.
    fn export_to_c(&self, mut e: Emitter, wrapper: &str) {
        let result_address = is_passed_by_pointer(&self.result).then(|| e.new_register(PTR));
        let (mut parameters, mut arguments) = (Vec::from_iter(result_address.clone()), Vec::new());
        for ty in &self.inputs {
            let parameter = e.new_register(if is_passed_by_pointer(ty) { PTR } else { ty.clone() });
            let value = if is_passed_by_pointer(ty) { e.load(ty, &parameter) } else { parameter.clone() };
            arguments.extend(e.unpack(&value));
            parameters.push(parameter);
        }
        let result = e.call(&self.address, self.result.clone(), &arguments);
        match result_address {
            Some(address) => {
                e.store(&result, &address);
                e.statement("ret void");
            }
            None => e.return_value(&result),
        }
        e.finish(format_args!("{} {}({})", self.c_result(), global(wrapper).text, commas(parameters)));
    }

    /// Defines the function as a call of `wrapper`, which C provides.
    fn import_from_c(&self, mut e: Emitter, wrapper: &str) {
        let result_address = is_passed_by_pointer(&self.result).then(|| e.stack_slot(&self.result));
        let (mut parameters, mut arguments) = (Vec::new(), Vec::from_iter(result_address.clone()));
        for ty in &self.inputs {
            let parts: Vec<_> = ty.fields().into_iter().map(|(_, ty)| e.new_register(ty)).collect();
            let mut argument = e.pack(ty, &parts);
            if is_passed_by_pointer(ty) {
                let slot = e.stack_slot(ty);
                e.store(&std::mem::replace(&mut argument, slot.clone()), &slot);
            }
            arguments.push(argument);
            parameters.extend(parts);
        }
        let returned = e.call_external(wrapper, self.c_result(), &arguments);
        let result = result_address.map_or(returned, |address| e.load(&self.result, &address));
        e.return_value(&result);
        e.finish(format_args!("internal {} {}({})", self.result, self.address.text, commas(parameters)));
    }

    fn define_c_main(&self, mut e: Emitter) {
        let result = e.call(&self.address, self.result.clone(), &[]);
        e.return_value(&if result.ty == I32 { result } else { Operand::new(I32, 0) });
        e.finish("i32 @main()");
    }
}
