//! What compiled code says of itself: its functions' signatures and the processor that it needs.

mod manifest;
mod processor;
mod signature;

use hashbrown::HashMap;
pub(crate) use manifest::{Entry, Manifest};
pub(crate) use signature::Layout;
pub use signature::{Form, Parameter, Signature};
use tessir_analysis::escape::{Escapes, Event, Summaries};
use tessir_dialects::func::Func;
use tessir_dialects::memref::Global;
use tessir_ir_core::{Attr, Ir, Op, Type, Visibility};
use tessir_transforms::deallocate::AFTER_FAILURE;
use tessir_transforms::lower::core::{C_INTERFACE, C_NAME, PACKED_INTERFACE};
use tessir_transforms::target::TargetName;

use self::processor::Processor;
use crate::{functions, members};

/// The types that a module's functions had before any pass ran, which are those that callers are held to.
#[derive(Clone, Debug)]
pub struct Exports(HashMap<String, Type>);

impl Exports {
    /// Asks for a C interface to each public function. The pipeline then adds the checks at their entries.
    pub fn request(ir: &mut Ir, module: Op) -> Self {
        let mut types = HashMap::new();
        for function in functions(ir, module).collect::<Vec<_>>() {
            let is_exported = function.visibility(ir) == Visibility::Public && function.entry(ir).is_some();
            if is_exported {
                ir.set_attr(function, C_INTERFACE, Attr::UNIT);
            }
            if is_exported || is_imported(ir, function) {
                types.insert(function.sym_name(ir).into(), function.function_type(ir));
            }
        }
        Self(types)
    }

    /// Asks for the entries that the engine calls, once the passes have run, and describes them.
    pub(crate) fn describe(&self, ir: &mut Ir, module: Op, target: TargetName) -> Manifest {
        let entry = |ir: &Ir, name: String, function: Func| {
            let declared = self.0.get(&name)?.to_text(ir);
            Some(Entry { name, declared, lowered: function.function_type(ir).to_text(ir), written: Vec::new() })
        };
        let imports = functions(ir, module).filter(|&function| is_imported(ir, function));
        let imports = imports.filter_map(|function| entry(ir, function.sym_name(ir).into(), function)).collect();

        let escapes = Escapes::new(ir, module, &Summaries::new(ir, module));
        let mut exports = Vec::new();
        for (name, function) in c_entries(ir, module) {
            let Some(block) = function.entry(ir) else { continue };
            let Some(export) = entry(ir, name, function) else { continue };
            let arguments = block.arguments(ir);
            let is_written = |&position: &usize| escapes.fate(arguments[position]).has(Event::Written);
            let written = (0..arguments.len()).filter(is_written).collect();
            exports.push(Entry { written, ..export });
            ir.set_attr(function, PACKED_INTERFACE, Attr::UNIT);
        }
        let recoveries = request_recoveries(ir, module);
        let mut globals = members(ir, module).filter_map(|op| Global::cast(ir, op));
        let keeps_buffers = globals.any(|global| global.ty(ir).element_or_self(ir).is_memref(ir));
        Manifest::new(Processor::of(target), keeps_buffers, recoveries, exports, imports)
    }
}

/// Asks for an entry to each function that must run after a failed call, and gives their names.
fn request_recoveries(ir: &mut Ir, module: Op) -> Vec<String> {
    let is_recovery = |function: &Func| {
        let is_procedure = function.argument_types(ir).is_empty() && function.result_types(ir).is_empty();
        function.attr(ir, AFTER_FAILURE).is_some() && function.entry(ir).is_some() && is_procedure
    };
    let recoveries: Vec<Func> = functions(ir, module).filter(is_recovery).collect();
    for &function in &recoveries {
        ir.set_attr(function, PACKED_INTERFACE, Attr::UNIT);
    }
    recoveries.iter().map(|function| function.sym_name(ir).into()).collect()
}

/// Whether `function` is a declaration that the host supplies through the engine.
fn is_imported(ir: &Ir, function: Func) -> bool {
    function.entry(ir).is_none() && function.attr(ir, PACKED_INTERFACE).is_some()
}

/// The functions that have a C interface, under the names that C knows them by.
///
/// A function with `tessir.c_name` takes the place of the one that it names.
pub(crate) fn c_entries(ir: &Ir, module: Op) -> Vec<(String, Func)> {
    let mut positions = HashMap::new();
    let mut entries = Vec::new();
    for function in functions(ir, module).filter(|function| function.attr(ir, C_INTERFACE).is_some()) {
        let stands_for = function.attr(ir, C_NAME).and_then(|name| name.as_str(ir));
        let name = stands_for.unwrap_or(function.sym_name(ir));
        let position = *positions.entry(name).or_insert_with(|| {
            entries.push((name.to_owned(), function));
            entries.len() - 1
        });
        if stands_for.is_some() {
            entries[position].1 = function;
        }
    }
    entries
}
