//! The signature and the body of each kind of entry.

use tessir_dialects::arith::int_constant;
use tessir_dialects::core;
use tessir_dialects::func::Func;
use tessir_dialects::memref::MemoryLayout;
use tessir_ir_core::{Attr, Builder, Context, Ir, Op, Result, Signedness, Type, TypeKind, Value};

use super::convention::{Convention, read, spill, take, write};
use super::{Entry, Signature};
use crate::lower::core::layout::{layout_of, parts_of, struct_layout};
use crate::lower::core::pointers::{Pointers, WORD, add_flags, declare_function, define_function};
use crate::lower::core::{refusal, runtime};
use crate::names::FreshNames;

impl Signature {
    fn returns_through_pointer(&self, cx: &Context, convention: Convention) -> bool {
        let is_struct = |ty: &Type| ty.is_memref(cx) || ty.complex_part(cx).is_some();
        convention == Convention::CInterface && (self.results.len() > 1 || self.results.iter().any(is_struct))
    }

    /// Declares the function on C's side of `entry`.
    pub(super) fn declare(&self, ir: &mut Ir, module: Op, entry: Entry, names: &mut FreshNames) -> Result<Func> {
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

    /// Says on `other` how narrow integers are extended. The function's own attributes come first. Without one, an
    /// integer that goes from the module to C is extended as C would.
    fn pass_on_extensions(&self, ir: &mut Ir, other: Func, convention: Convention) {
        let is_export = self.function.entry(ir).is_some();
        let through_pointer = self.returns_through_pointer(ir, convention);
        let flags_of = |types: &[Type], attributes: Option<Attr>, mut position: usize, we_extend: bool| {
            let attributes = attributes.and_then(|list| list.as_array(ir)).unwrap_or_default();
            let mut flags = Vec::new();
            for (index, &ty) in types.iter().enumerate() {
                let is_stated = |name: &&str| attributes.get(index).is_some_and(|it| it.get(ir, name).is_some());
                let stated = ["llvm.signext", "llvm.zeroext"].into_iter().find(is_stated);
                let extension = if we_extend { stated.or(c_extension(ir, ty)) } else { stated };
                flags.extend(extension.map(|name| (position, name)));
                position += convention.passed_types(ir, ty).len();
            }
            flags
        };
        let arguments = flags_of(&self.inputs, self.arg_attrs, through_pointer.into(), !is_export);
        let results = if through_pointer { Vec::new() } else { flags_of(&self.results, self.res_attrs, 0, is_export) };
        add_flags(ir, *other, "arg_attrs", other.argument_types(ir).len(), &arguments);
        add_flags(ir, *other, "res_attrs", other.result_types(ir).len(), &results);
    }

    /// Defines `wrapper`, through which C calls `callee`.
    pub(super) fn export(&self, ir: &mut Ir, wrapper: Func, convention: Convention, callee: Func) {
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
    pub(super) fn import(&self, ir: &mut Ir, provided: Func, convention: Convention) {
        ir.make_private(provided);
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

    pub(super) fn export_packed(&self, ir: &mut Ir, wrapper: Func) {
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
    pub(super) fn call_host(&self, ir: &mut Ir) {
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

    pub(super) fn define_main(&self, ir: &mut Ir, main: Func) {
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
