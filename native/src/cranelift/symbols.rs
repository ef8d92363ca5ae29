//! What the names in a module stand for.

use cranelift_module::FuncId;
use hashbrown::HashMap;
use tessir_dialects::func::Func;
use tessir_ir_core::{Ir, Op, Result};

use super::data::Data;
use super::imports;
use crate::members;

/// Where a function or a global is.
#[derive(Clone, Copy)]
pub(super) enum Place {
    /// A function of the module, whose address is known only after all are compiled.
    Function(FuncId),
    Address(usize),
}

pub(super) struct Symbols<'a> {
    pub(super) data: &'a Data,
    functions: HashMap<&'a str, Func>,
    defined: HashMap<&'a str, FuncId>,
}

impl<'a> Symbols<'a> {
    pub(super) fn new(ir: &'a Ir, module: Op, defined: &[(Func, FuncId)], data: &'a Data) -> Self {
        let functions = members(ir, module).filter_map(|op| Func::cast(ir, op));
        Self {
            data,
            functions: functions.map(|function| (function.sym_name(ir), function)).collect(),
            defined: defined.iter().map(|&(function, id)| (function.sym_name(ir), id)).collect(),
        }
    }

    /// The definition or declaration of a function of the module.
    pub(super) fn function(&self, name: &str) -> Option<Func> {
        self.functions.get(name).copied()
    }

    /// Where `user` finds the symbol `name`: in the module, or else in the process.
    pub(super) fn place(&self, ir: &Ir, user: Op, name: &str) -> Result<Place> {
        if let Some(&id) = self.defined.get(name) {
            Ok(Place::Function(id))
        } else if let Some(&address) = self.data.addresses().get(name) {
            Ok(Place::Address(address))
        } else {
            imported(ir, user, name)
        }
    }
}

pub(super) fn imported(ir: &Ir, user: Op, name: &str) -> Result<Place> {
    let missing = || user.error(ir, format_args!("needs '{name}', which neither the module nor the host defines"));
    imports::address_of(name).map(Place::Address).ok_or_else(missing)
}
