//! Short ways to build the ops of the core dialect, calls and functions.

use tessir_dialects::memref::MemoryLayout;
use tessir_dialects::shaped::Mixed;
use tessir_dialects::{core, func};
use tessir_ir_core::{Attr, Builder, Context, InsertPoint, Ir, Location, Op, Type, Value};

use super::memory::Access;

/// The bytes of a pointer and of an index.
pub(super) const WORD: i64 = 8;

/// LLVM numbers address spaces with 24 bits.
const SPACES: std::ops::Range<i64> = 0..1 << 24;

/// The address space of a memref type, if its memory space is the number of one.
pub(super) fn space_of(cx: &Context, memref: Type) -> Option<u32> {
    let Some(space) = memref.memory_space(cx) else { return Some(0) };
    space.as_int(cx).filter(|space| SPACES.contains(space)).map(|space| space as u32)
}

/// The type of a pointer to the elements of a memref.
pub(super) fn pointer_into(cx: &Context, memref: Type) -> Type {
    core::pointer_type_in(cx, space_of(cx, memref).unwrap_or(0))
}

pub(super) trait Pointers {
    /// The address `count` times `size` bytes after `base`, which may be out of bounds.
    fn offset(&mut self, base: Value, count: Mixed, size: i64) -> Value;
    fn offset_by(&mut self, base: Value, bytes: i64) -> Value;
    /// `address` as a pointer of type `ty`.
    fn cast_space(&mut self, address: Value, ty: Type) -> Value;
    /// `address` in the default address space, where the C library works.
    fn flat_address(&mut self, address: Value) -> Value;
    fn address_of(&mut self, symbol: &str) -> Value;
    fn string(&mut self, text: &[u8]) -> Value;
    /// A slot in the frame of the function that is being built.
    fn slot(&mut self, layout: MemoryLayout) -> Value;
    /// Reads an index or a pointer.
    fn load_word(&mut self, address: Value, ty: Type) -> Value;
    fn store_word(&mut self, word: Value, address: Value);
    fn call(&mut self, callee: &str, arguments: &[Value], results: &[Type]) -> Vec<Value>;
    /// Copies between ranges that may overlap. LLVM makes that a `memcpy` where it sees that they do not.
    fn move_bytes(&mut self, to: Value, from: Value, count: Value);
}

impl Pointers for Builder<'_> {
    fn offset(&mut self, base: Value, count: Mixed, size: i64) -> Value {
        if count.as_static() == Some(0) {
            return base;
        }
        let count = count.to_value(self);
        core::Offset::build(self, base, count, size).result(self)
    }

    fn offset_by(&mut self, base: Value, bytes: i64) -> Value {
        self.offset(base, Mixed::Static(bytes), 1)
    }

    fn cast_space(&mut self, address: Value, ty: Type) -> Value {
        if address.ty(self) == ty { address } else { core::SpaceCast::build(self, address, ty).result(self) }
    }

    fn flat_address(&mut self, address: Value) -> Value {
        self.cast_space(address, core::pointer_type(self))
    }

    fn address_of(&mut self, symbol: &str) -> Value {
        let symbol = self.ident(symbol);
        let ty = core::pointer_type(self);
        core::AddressOf::build(self, symbol, ty).result(self)
    }

    fn string(&mut self, text: &[u8]) -> Value {
        let ty = core::pointer_type(self);
        core::CString::build(self, text, ty).result(self)
    }

    fn slot(&mut self, layout: MemoryLayout) -> Value {
        let here = self.point().block(self);
        let entry = here.region(self).and_then(|body| body.entry(self)).unwrap_or(here);
        let ty = core::pointer_type(self);
        let start = InsertPoint::start_of(self, entry);
        core::Slot::build(&mut self.at(start), layout.size, layout.alignment, ty).result(self)
    }

    fn load_word(&mut self, address: Value, ty: Type) -> Value {
        Access::plain(self, ty).load(self, address, ty)
    }

    fn store_word(&mut self, word: Value, address: Value) {
        Access::plain(self, word.ty(self)).store(self, word, address);
    }

    fn call(&mut self, callee: &str, arguments: &[Value], results: &[Type]) -> Vec<Value> {
        let callee = self.ident(callee);
        func::Call::build(self, arguments, callee, results).outputs(self).to_vec()
    }

    fn move_bytes(&mut self, to: Value, from: Value, count: Value) {
        let arguments = [self.flat_address(to), self.flat_address(from), count];
        let ty = core::pointer_type(self);
        core::CallC::build(self, &arguments, b"memmove", &[ty]);
    }
}

/// Declares a function at the end of `module`.
pub(super) fn declare_function(ir: &mut Ir, module: Op, name: &str, ty: Type, location: Location) -> func::Func {
    let end = InsertPoint::End(super::body_of(ir, module));
    func::Func::build(&mut Builder::new(ir, end, location), name, ty)
}

/// Gives a declaration its body. `build` gets the arguments, and gives the results.
pub(super) fn define_function(
    ir: &mut Ir,
    function: func::Func,
    build: impl FnOnce(&mut Builder, &[Value]) -> Vec<Value>,
) {
    let entry = function.add_entry(ir);
    let arguments = entry.arguments(ir).to_vec();
    let location = function.location(ir);
    let b = &mut Builder::new(ir, InsertPoint::End(entry), location);
    let results = build(b, &arguments);
    func::Return::build(b, &results);
}

/// Adds unit attributes to the `list` `arg_attrs` or `res_attrs` of `count` entries. Each flag is a position and a
/// name.
pub(super) fn add_flags(ir: &mut Ir, function: Op, list: &str, count: usize, flags: &[(usize, &str)]) {
    if flags.is_empty() {
        return;
    }
    let old = function.attr(ir, list).and_then(|list| list.as_array(ir));
    let mut entries = old.map_or_else(|| vec![ir.dictionary_attr([]); count], <[Attr]>::to_vec);
    for &(position, name) in flags {
        let others = entries[position].as_dictionary(ir).unwrap_or_default().iter().copied();
        entries[position] = ir.dictionary_attr(others.chain([(ir.ident(name), Attr::UNIT)]));
    }
    ir.set_attr(function, list, ir.array_attr(entries));
}
