//! Bodies for the functions of MLIR's runner, such as `printMemrefF32`, where a module declares them.
//!
//! They are weak, so that a program that links its own goes on using those.

use hashbrown::HashMap;
use tessir_analysis::interpret::RunnerFunction;
use tessir_dialects::arith::{DivF, MulI, SIToFP, index_constant};
use tessir_dialects::func::Func;
use tessir_dialects::{core, memref};
use tessir_ir_core::{Builder, Context, Ir, Op, Signedness, Type, TypeKind, Value};

use super::entries::{C_INTERFACE, PACKED_INTERFACE};
use super::layout::memory_layout;
use super::memory::{Access, load_parts};
use super::pointers::{Pointers, declare_function, define_function};
use super::print::print_number;
use super::symbols::make_weak;
use super::{members, runtime};
use crate::lower::arithmetic::{Arithmetic, Extension};
use crate::names::FreshNames;

/// The function of the runner that `declaration` stands for, if it can be defined.
fn runner_function(ir: &Ir, declaration: Func) -> Option<RunnerFunction> {
    let inputs = declaration.argument_types(ir);
    let function = RunnerFunction::named(declaration.sym_name(ir))?;
    if !function.has_signature(ir, inputs, declaration.result_types(ir)) {
        return None;
    }
    let takes_memref = matches!(function, RunnerFunction::PrintMemRef | RunnerFunction::PrintMemRefShape);
    (!takes_memref || is_printable(ir, inputs[0].element_or_self(ir))).then_some(function)
}

fn is_printable(cx: &Context, element: Type) -> bool {
    element.part_or_self(cx).is_float(cx) || [Type::I8, Type::I16, Type::I32, Type::I64, Type::INDEX].contains(&element)
}

/// Defines the functions of the runner that `module` declares.
///
/// One that has a C interface stays a declaration, because it is to call that interface. The result maps each of those
/// to the function that runs if C does not define the interface.
pub(super) fn define_runner_functions(ir: &mut Ir, module: Op) -> HashMap<Func, Func> {
    let is_open = |function: &Func| function.entry(ir).is_none() && function.attr(ir, PACKED_INTERFACE).is_none();
    let declarations = members(ir, module).filter_map(|op| Func::cast(ir, op)).filter(is_open);
    let routines: Vec<_> =
        declarations.filter_map(|function| Some((function, runner_function(ir, function)?))).collect();
    let mut names = FreshNames::new(ir, module);
    let mut defaults = HashMap::new();
    for (declaration, routine) in routines {
        let mut helper = |ir: &mut Ir, role: &str, ty: Type| {
            let name = names.like(&format!("{}.{role}", declaration.sym_name(ir)));
            let function = declare_function(ir, module, &name, ty, declaration.location(ir));
            ir.make_private(function);
            function
        };
        let mut function = declaration;
        if declaration.attr(ir, C_INTERFACE).is_some() {
            function = helper(ir, "default", declaration.function_type(ir));
            defaults.insert(declaration, function);
        } else {
            make_weak(ir, declaration);
        }
        let element_printer = matches!(routine, RunnerFunction::PrintMemRef).then(|| {
            let printer = helper(ir, "element", ir.function_type(&[core::pointer_type(ir)], &[]));
            let element = declaration.argument_types(ir)[0].element_or_self(ir);
            define_function(ir, printer, |b, address| print_element(b, address[0], element));
            printer
        });
        define_function(ir, function, |b, arguments| run(b, routine, arguments, element_printer));
    }
    defaults
}

fn run(b: &mut Builder, routine: RunnerFunction, arguments: &[Value], element_printer: Option<Func>) -> Vec<Value> {
    match routine {
        RunnerFunction::PrintText(text) => runtime::print_text(b, text.as_bytes()),
        RunnerFunction::PrintInteger(signedness) => {
            let extension = if signedness == Signedness::Unsigned { Extension::Zero } else { Extension::Sign };
            let number = b.resize_int(arguments[0], Type::I64, extension);
            runtime::print_integer(b, number, extension);
        }
        RunnerFunction::PrintFloat => print_number(b, arguments[0]),
        RunnerFunction::PrintFlops => {
            let rate = b.binary(DivF::DEF, arguments[0], 1e9);
            print_number(b, rate);
            runtime::print_text(b, b" GFLOPS\n");
        }
        RunnerFunction::PrintMemRef | RunnerFunction::PrintMemRefShape => {
            print_memref(b, arguments[0], element_printer)
        }
        RunnerFunction::Seconds => {
            let now = runtime::microseconds(b);
            let now = b.convert(SIToFP::DEF, now, Type::F64);
            return vec![b.binary(DivF::DEF, now, 1e6)];
        }
        RunnerFunction::Nanoseconds => {
            let now = runtime::microseconds(b);
            return vec![b.binary(MulI::DEF, now, 1000)];
        }
    }
    Vec::new()
}

/// Prints the descriptor, and the elements if there is a function for them.
fn print_memref(b: &mut Builder, memref: Value, element_printer: Option<Func>) {
    let ty = memref.ty(b);
    let element = ty.element_or_self(b);
    let unranked = b.intern_type(TypeKind::UnrankedMemRef { element, space: ty.memory_space(b) });
    runtime::print_text(b, if ty == unranked { b"Unranked " } else { b"" });
    let memref = memref::cast(b, memref, unranked);
    runtime::print_descriptor(b, memref);
    if let Some((printer, layout)) = element_printer.zip(memory_layout(b, element)) {
        let name = printer.sym_name(b).to_owned();
        let printer = b.address_of(&name);
        let bytes = index_constant(b, layout.size);
        runtime::print_text(b, b" data = \n");
        runtime::print_elements(b, memref, bytes, printer);
    }
    runtime::print_text(b, b"\n");
}

fn print_element(b: &mut Builder, address: Value, ty: Type) -> Vec<Value> {
    if ty == Type::I8 {
        // MLIR's runner prints a byte as a character.
        let length = index_constant(b, 1);
        runtime::print_bytes(b, address, length);
        return Vec::new();
    }
    let access = Access::plain(b, ty);
    let parts = load_parts(b, address, ty, access);
    if let [number] = parts[..] {
        print_number(b, number);
        return Vec::new();
    }
    for (part, before) in parts.into_iter().zip([b"(", b","]) {
        runtime::print_text(b, before);
        print_number(b, part);
    }
    runtime::print_text(b, b")");
    Vec::new()
}
