//! The functions through which C and the module call each other.
//!
//! A function takes a memref as the fields of its descriptor, as in MLIR's lowering. Each other convention is a small
//! function that converts, and calls.

mod convention;
mod define;

use convention::{Convention, fixed_fields};
use hashbrown::{HashMap, HashSet};
use tessir_dialects::func::Func;
use tessir_ir_core::{Attr, Ir, Op, Result, Type};

use super::symbols::{is_visible, make_weak};
use super::{members, refusal};
use crate::names::FreshNames;

/// The unit attribute of a function `@f` that C calls, or defines, as `_mlir_ciface_f`.
#[doc(hidden)]
pub const C_INTERFACE: &str = "llvm.emit_c_interface";

/// The unit attribute of a function `@f` that is called as `_tessir_packed_f`, with the address of each argument and
/// result in one array. On a declaration it makes a call of the host's hook, with such an array.
#[doc(hidden)]
pub const PACKED_INTERFACE: &str = "tessir.packed_interface";

/// The attribute that gives the interfaces of a function the name of another, which then gets none of its own.
#[doc(hidden)]
pub const C_NAME: &str = "tessir.c_name";

/// The unit attribute of a function whose memrefs are passed as bare pointers.
const BARE_POINTERS: &str = "llvm.bareptr";

/// A function that needs an entry, as it is before its types are lowered.
pub(super) struct Signature {
    function: Func,
    name: String,
    inputs: Vec<Type>,
    results: Vec<Type>,
    arg_attrs: Option<Attr>,
    res_attrs: Option<Attr>,
    entries: Vec<Entry>,
}

impl Signature {
    /// Whether C gets a memref from the function as no more than the address of its elements.
    pub(super) fn returns_bare_pointer(&self, ir: &Ir) -> bool {
        let is_defined = self.function.entry(ir).is_some();
        let is_bare = self.entries.contains(&Entry::Convention(Convention::BarePointers));
        is_defined && is_bare && self.results.iter().any(|ty| ty.is_memref(ir))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Entry {
    /// C's `main`.
    Main,
    Convention(Convention),
    Packed,
}

/// Whether the linker sees only the entries of `symbol`, so that the function itself is local.
pub(super) fn is_hidden_by_entries(ir: &Ir, symbol: Op) -> bool {
    let Some(function) = Func::cast(ir, symbol) else { return false };
    let entries = entries_of(ir, function);
    let is_import = function.entry(ir).is_none() && !entries.is_empty();
    is_import || entries.contains(&Entry::Main) || entries.contains(&Entry::Convention(Convention::BarePointers))
}

fn entries_of(ir: &Ir, function: Func) -> Vec<Entry> {
    let has = |name| function.attr(ir, name).is_some();
    let is_defined = function.entry(ir).is_some();
    let is_main = is_defined && function.sym_name(ir) == "main" && function.argument_types(ir).is_empty();
    let is_bare = has(BARE_POINTERS) && !is_main && (!is_defined || is_visible(ir, *function));
    let wanted = [
        (has(PACKED_INTERFACE), Entry::Packed),
        (has(C_INTERFACE), Entry::Convention(Convention::CInterface)),
        (is_bare, Entry::Convention(Convention::BarePointers)),
        (is_main, Entry::Main),
    ];
    let entries = wanted.into_iter().filter_map(|(is_wanted, entry)| is_wanted.then_some(entry));
    // A declaration gets one body.
    entries.take(if is_defined { usize::MAX } else { 1 }).collect()
}

/// The functions of `module` that need entries. It must run before their types are lowered.
pub(super) fn find_signatures(ir: &Ir, module: Op) -> Result<Vec<Signature>> {
    let functions: Vec<Func> = members(ir, module).filter_map(|op| Func::cast(ir, op)).collect();
    let c_name = |function: Func| function.attr(ir, C_NAME)?.as_str(ir);
    let stand_ins: HashMap<&str, Func> = functions.iter().filter_map(|&it| Some((c_name(it)?, it))).collect();
    let packed: HashSet<&str> =
        functions.iter().filter(|it| it.attr(ir, PACKED_INTERFACE).is_some()).map(|it| it.sym_name(ir)).collect();
    let mut signatures = Vec::new();
    for function in functions {
        let name = c_name(function).unwrap_or(function.sym_name(ir));
        let mut entries = entries_of(ir, function);
        if stand_ins.get(name).is_some_and(|&stand_in| stand_in != function) {
            entries.retain(|entry| !matches!(entry, Entry::Packed | Entry::Convention(Convention::CInterface)));
        } else if packed.contains(name) && !entries.contains(&Entry::Packed) {
            entries.push(Entry::Packed);
        }
        let inputs = function.argument_types(ir).to_vec();
        let results = function.result_types(ir).to_vec();
        let is_fixed = |&ty: &Type| !ty.is_memref(ir) || fixed_fields(ir, ty).is_some();
        if function.attr(ir, BARE_POINTERS).is_some() && !inputs.iter().chain(&results).all(is_fixed) {
            return Err(refusal(ir, function, "a bare pointer stands only for a memref whose type fixes its layout"));
        }
        if !entries.is_empty() {
            let arg_attrs = function.attr(ir, "arg_attrs");
            let res_attrs = function.attr(ir, "res_attrs");
            signatures.push(Signature { function, name: name.into(), inputs, results, arg_attrs, res_attrs, entries });
        }
    }
    Ok(signatures)
}

/// Adds the entries, once the functions take and give the parts of their values.
///
/// `defaults` gives, for some declarations, what runs where C defines no function for them.
pub(super) fn add_entries(ir: &mut Ir, module: Op, signatures: &[Signature], defaults: &HashMap<Func, Func>) -> Result {
    let mut names = FreshNames::new(ir, module);
    for signature in signatures {
        let is_defined = signature.function.entry(ir).is_some();
        for &entry in &signature.entries {
            if entry == Entry::Packed && !is_defined {
                signature.call_host(ir);
                continue;
            }
            let other = signature.declare(ir, module, entry, &mut names)?;
            match entry {
                Entry::Main => signature.define_main(ir, other),
                Entry::Packed => signature.export_packed(ir, other),
                Entry::Convention(convention) if is_defined => {
                    signature.export(ir, other, convention, signature.function)
                }
                Entry::Convention(convention) => {
                    signature.import(ir, other, convention);
                    if let Some(&default) = defaults.get(&signature.function) {
                        signature.export(ir, other, convention, default);
                        make_weak(ir, other);
                    }
                }
            }
        }
    }
    Ok(())
}
