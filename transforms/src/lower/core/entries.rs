//! The functions through which C and the module call each other.
//!
//! A function takes a memref as the fields of its descriptor, as in MLIR's lowering. Each other convention is a small
//! function that converts, and calls.

use hashbrown::{HashMap, HashSet};
use tessir_dialects::arith::{index_constant, int_constant};
use tessir_dialects::core;
use tessir_dialects::func::Func;
use tessir_ir_core::{Attr, Builder, Context, Ir, Op, Result, Signedness, Type, TypeKind, Value};

use super::layout::{Access, MemoryLayout, layout_of, load_parts, parts_of, store_parts, struct_layout};
use super::pointers::{Pointers, WORD, add_flags, declare_function, define_function, pointer_into};
use super::symbols::{FreshNames, is_visible, make_private, make_weak};
use super::{members, refusal, runtime};

/// The unit attribute of a function `@f` that C calls, or defines, as `_mlir_ciface_f`.
pub const C_INTERFACE: &str = "llvm.emit_c_interface";

/// The unit attribute of a function `@f` that is called as `_tessir_packed_f`, with the address of each argument and
/// result in one array. On a declaration it makes a call of the host's hook, with such an array.
pub const PACKED_INTERFACE: &str = "tessir.packed_interface";

/// The attribute that gives the interfaces of a function the name of another, which then gets none of its own.
pub const C_NAME: &str = "tessir.c_name";

/// The unit attribute of a function whose memrefs are passed as bare pointers.
const BARE_POINTERS: &str = "llvm.bareptr";

/// A function that needs an entry, as it is before its types are lowered.
pub(super) struct Signature {
    function: Func,
    name: String,
    inputs: Vec<Type>,
    results: Vec<Type>,
    /// The attributes of the arguments and of the results.
    attributes: [Option<Attr>; 2],
    entries: Vec<Entry>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Entry {
    /// C's `main`.
    Main,
    Convention(Convention),
    Packed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Convention {
    /// A memref is the address of its descriptor. Results that are a struct are written through a first argument.
    CInterface,
    /// A memref is the address of its elements.
    BarePointers,
}

/// Whether the name of `symbol` goes to one of its entries, or to none, so that the function itself is local.
pub(super) fn yields_its_name(ir: &Ir, symbol: Op) -> bool {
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

pub(super) fn survey(ir: &Ir, module: Op) -> Result<Vec<Signature>> {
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
            let attributes = ["arg_attrs", "res_attrs"].map(|list| function.attr(ir, list));
            signatures.push(Signature { function, name: name.into(), inputs, results, attributes, entries });
        }
    }
    Ok(signatures)
}

/// The offset, the sizes and the strides of a memref type that leaves none of them open.
fn fixed_fields(cx: &Context, memref: Type) -> Option<Vec<i64>> {
    let (strides, offset) = memref.strides_and_offset(cx)?;
    [offset].iter().chain(memref.shape(cx)?).chain(&strides).map(|field| field.fixed()).collect()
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

impl Convention {
    /// The types as which a value of type `ty` is passed.
    fn passed_types(self, cx: &Context, ty: Type) -> Vec<Type> {
        match self {
            _ if !ty.is_memref(cx) => parts_of(cx, ty),
            Self::CInterface => vec![core::pointer_type(cx)],
            Self::BarePointers => vec![pointer_into(cx, ty)],
        }
    }

    /// What is passed for values of these types, which have `parts`.
    fn pass(self, b: &mut Builder, types: &[Type], mut parts: &[Value]) -> Vec<Value> {
        let mut passed = Vec::new();
        for &ty in types {
            let own = take(&mut parts, parts_of(b, ty).len());
            match self {
                _ if !ty.is_memref(b) => passed.extend(own),
                Self::CInterface => passed.push(spill(b, ty, own)),
                Self::BarePointers => passed.push(own[1]),
            }
        }
        passed
    }

    /// The parts of values of these types, which have been `passed`.
    fn receive(self, b: &mut Builder, types: &[Type], mut passed: &[Value]) -> Vec<Value> {
        let mut parts = Vec::new();
        for &ty in types {
            let own = take(&mut passed, self.passed_types(b, ty).len());
            match self {
                _ if !ty.is_memref(b) => parts.extend(own),
                Self::CInterface => parts.extend(read(b, own[0], ty)),
                Self::BarePointers => {
                    parts.extend([own[0], own[0]]);
                    parts.extend(fixed_fields(b, ty).into_iter().flatten().map(|field| index_constant(b, field)));
                }
            }
        }
        parts
    }
}

fn take<'a>(values: &mut &'a [Value], count: usize) -> &'a [Value] {
    values.split_off(..count).expect("there is a value for each part")
}

fn read(b: &mut Builder, address: Value, ty: Type) -> Vec<Value> {
    let access = Access::plain(b, ty);
    load_parts(b, address, ty, access).into_vec()
}

/// Writes a value of type `ty`, whose parts are the next of `parts`.
fn write(b: &mut Builder, address: Value, ty: Type, parts: &mut &[Value]) {
    let access = Access::plain(b, ty);
    store_parts(b, take(parts, parts_of(b, ty).len()), address, access);
}

/// The address of a new slot that holds a value.
fn spill(b: &mut Builder, ty: Type, mut parts: &[Value]) -> Value {
    let slot = b.slot(layout_of(b, ty));
    write(b, slot, ty, &mut parts);
    slot
}

impl Signature {
    fn returns_through_pointer(&self, cx: &Context, convention: Convention) -> bool {
        convention == Convention::CInterface
            && (self.results.len() > 1 || self.results.iter().any(|it| it.is_memref(cx)))
    }

    /// Declares the function on C's side of `entry`.
    fn declare(&self, ir: &mut Ir, module: Op, entry: Entry, names: &mut FreshNames) -> Result<Func> {
        let pointer = core::pointer_type(ir);
        let (name, ty) = match entry {
            Entry::Main => ("main".into(), ir.function_type(&[], &[Type::I32])),
            Entry::Packed => (format!("_tessir_packed_{}", self.name), ir.function_type(&[pointer], &[])),
            Entry::Convention(it @ Convention::CInterface) => (format!("_mlir_ciface_{}", self.name), self.ty(ir, it)),
            Entry::Convention(it @ Convention::BarePointers) => (self.name.clone(), self.ty(ir, it)),
        };
        if !names.claim(&name) {
            return Err(refusal(ir, self.function, format_args!("the name of its C interface, '{name}', is taken")));
        }
        let other = declare_function(ir, module, &name, ty, self.function.location(ir));
        if let Entry::Convention(convention) = entry {
            self.pass_on_extensions(ir, other, convention);
        }
        Ok(other)
    }

    fn ty(&self, cx: &Context, convention: Convention) -> Type {
        let passed = |types: &[Type]| types.iter().flat_map(|&ty| convention.passed_types(cx, ty)).collect::<Vec<_>>();
        if self.returns_through_pointer(cx, convention) {
            return cx.function_type(&[vec![core::pointer_type(cx)], passed(&self.inputs)].concat(), &[]);
        }
        cx.function_type(&passed(&self.inputs), &passed(&self.results))
    }

    /// Says on `other` how narrow integers are widened: as the function says, or else as C does where we pass them.
    fn pass_on_extensions(&self, ir: &mut Ir, other: Func, convention: Convention) {
        let is_export = self.function.entry(ir).is_some();
        let through_pointer = self.returns_through_pointer(ir, convention);
        let flags_of = |types: &[Type], attributes: Option<Attr>, mut position: usize, is_ours: bool| {
            let attributes = attributes.and_then(|list| list.as_array(ir)).unwrap_or_default();
            let mut flags = Vec::new();
            for (index, &ty) in types.iter().enumerate() {
                let is_stated = |name: &&str| attributes.get(index).is_some_and(|it| it.get(ir, name).is_some());
                let stated = ["llvm.signext", "llvm.zeroext"].into_iter().find(is_stated);
                flags.extend(stated.or(if is_ours { c_extension(ir, ty) } else { None }).map(|name| (position, name)));
                position += convention.passed_types(ir, ty).len();
            }
            flags
        };
        let arguments = flags_of(&self.inputs, self.attributes[0], through_pointer.into(), !is_export);
        let results =
            if through_pointer { Vec::new() } else { flags_of(&self.results, self.attributes[1], 0, is_export) };
        add_flags(ir, *other, "arg_attrs", other.argument_types(ir).len(), &arguments);
        add_flags(ir, *other, "res_attrs", other.result_types(ir).len(), &results);
    }

    /// Defines `wrapper`, through which C calls `callee`.
    fn export(&self, ir: &mut Ir, wrapper: Func, convention: Convention, callee: Func) {
        define_function(ir, wrapper, |b, passed| {
            let (result_address, passed) = passed.split_at(self.returns_through_pointer(b, convention).into());
            let arguments = convention.receive(b, &self.inputs, passed);
            let results = call(b, callee, &arguments);
            let &[result_address] = result_address else { return convention.pass(b, &self.results, &results) };
            let mut parts = &results[..];
            for (&ty, offset) in self.results.iter().zip(struct_layout(b, &self.results).0) {
                let address = b.offset_by(result_address, offset);
                write(b, address, ty, &mut parts);
            }
            Vec::new()
        });
    }

    /// Defines the function as a call of `provided`, which C defines.
    fn import(&self, ir: &mut Ir, provided: Func, convention: Convention) {
        make_private(ir, provided);
        let linkage = self.function.attr(ir, "llvm.linkage");
        ir.set_attr(provided, "llvm.linkage", linkage);
        ir.set_attr(self.function, "llvm.linkage", None);
        define_function(ir, self.function, |b, parts| {
            let mut arguments = convention.pass(b, &self.inputs, parts);
            if !self.returns_through_pointer(b, convention) {
                let passed = call(b, provided, &arguments);
                return convention.receive(b, &self.results, &passed);
            }
            let (offsets, layout) = struct_layout(b, &self.results);
            let slot = b.slot(layout);
            arguments.insert(0, slot);
            call(b, provided, &arguments);
            let read_result = |(&ty, offset): (&Type, i64)| {
                let address = b.offset_by(slot, offset);
                read(b, address, ty)
            };
            self.results.iter().zip(offsets).flat_map(read_result).collect()
        });
    }

    fn export_packed(&self, ir: &mut Ir, wrapper: Func) {
        define_function(ir, wrapper, |b, passed| {
            let count = (self.inputs.len() + self.results.len()) as i64;
            let address_at = |position: i64| {
                let place = b.offset_by(passed[0], position * WORD);
                b.load_word(place, passed[0].ty(b))
            };
            let addresses: Vec<Value> = (0..count).map(address_at).collect();
            let arguments: Vec<_> = self.inputs.iter().zip(&addresses).flat_map(|(&ty, &at)| read(b, at, ty)).collect();
            let results = call(b, self.function, &arguments);
            let mut parts = &results[..];
            for (&ty, &address) in self.results.iter().zip(&addresses[self.inputs.len()..]) {
                write(b, address, ty, &mut parts);
            }
            Vec::new()
        });
    }

    /// Defines the function as a call of the host's hook.
    fn call_host(&self, ir: &mut Ir) {
        define_function(ir, self.function, |b, mut parts| {
            let mut addresses = Vec::new();
            for &ty in &self.inputs {
                addresses.push(spill(b, ty, take(&mut parts, parts_of(b, ty).len())));
            }
            addresses.extend(self.results.iter().map(|&ty| b.slot(layout_of(b, ty))));
            let array = b.slot(MemoryLayout { size: WORD * addresses.len() as i64, alignment: WORD });
            for (position, &address) in (0..).zip(&addresses) {
                let place = b.offset_by(array, position * WORD);
                b.store_word(address, place);
            }
            runtime::call_host(b, &self.name, array);
            self.results.iter().zip(&addresses[self.inputs.len()..]).flat_map(|(&ty, &at)| read(b, at, ty)).collect()
        });
    }

    fn define_main(&self, ir: &mut Ir, main: Func) {
        define_function(ir, main, |b, _| match call(b, self.function, &[])[..] {
            [status] if status.ty(b) == Type::I32 => vec![status],
            _ => vec![int_constant(b, 0, Type::I32)],
        });
    }
}

fn call(b: &mut Builder, function: Func, arguments: &[Value]) -> Vec<Value> {
    let name = function.sym_name(b).to_owned();
    let results = function.result_types(b).to_vec();
    b.call(&name, arguments, &results)
}

/// How C widens an integer of this type when it passes one.
fn c_extension(cx: &Context, ty: Type) -> Option<&'static str> {
    match *ty.kind(cx) {
        TypeKind::Integer { width: 1, .. } | TypeKind::Integer { width: ..32, signedness: Signedness::Unsigned } => {
            Some("llvm.zeroext")
        }
        TypeKind::Integer { width: ..32, .. } => Some("llvm.signext"),
        _ => None,
    }
}
