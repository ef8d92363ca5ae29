//! What programs need at run time: failing, the heap, printing and threads.
//!
//! All of it is IR of the core, in the files beside this one. A module gets a copy of what it uses.

mod link;

pub(super) use link::link;
use tessir_dialects::arith::{bool_constant, index_constant};
use tessir_dialects::core;
use tessir_ir_core::{Builder, Type, Value};

use super::pointers::Pointers;
use crate::lower::arithmetic::Extension;

/// The exported global whose function pointers let a host program replace parts of the runtime.
#[doc(hidden)]
pub const HOOKS: &str = "tessir_hooks";

/// A size that no allocation has. Sums of a few such sizes do not wrap.
pub(super) const TOO_MANY_BYTES: i64 = 1 << 61;

/// Stops the program.
pub(super) fn fail(b: &mut Builder, message: &[u8]) {
    let message = b.string(message);
    b.call("tessir.fail", &[message], &[]);
}

/// Stops the program, with a message that two `i64`s follow.
pub(super) fn fail_with_numbers(b: &mut Builder, message: &[u8], [first, second]: [Value; 2]) {
    let message = b.string(message);
    b.call("tessir.fail_with_numbers", &[message, first, second], &[]);
}

/// The product of two unsigned indices, or [`TOO_MANY_BYTES`] if that is less.
pub(super) fn bounded_product(b: &mut Builder, lhs: Value, rhs: Value) -> Value {
    let bound = index_constant(b, TOO_MANY_BYTES);
    b.call("tessir.bounded_product", &[lhs, rhs, bound], &[Type::INDEX])[0]
}

/// Memory from the heap. The program fails if there is none.
pub(super) fn allocate(b: &mut Builder, bytes: Value) -> Value {
    let pointer = core::pointer_type(b);
    b.call("tessir.allocate", &[bytes], &[pointer])[0]
}

/// As [`allocate`], for some bytes that have the `alignment` unless a hook gives them.
pub(super) fn allocate_aligned(b: &mut Builder, bytes: Value, alignment: i64) -> Value {
    let alignment = index_constant(b, alignment);
    let pointer = core::pointer_type(b);
    b.call("tessir.allocate_aligned", &[bytes, alignment], &[pointer])[0]
}

/// As [`allocate`], for memory that this module will release.
pub(super) fn allocate_arena(b: &mut Builder, bytes: Value) -> Value {
    let pointer = core::pointer_type(b);
    b.call("tessir.allocate_arena", &[bytes], &[pointer])[0]
}

pub(super) fn release(b: &mut Builder, address: Value) {
    let address = b.flat_address(address);
    b.call("tessir.release", &[address], &[]);
}

/// Memory from the heap that joins the list whose first block the pointer at `list` holds.
pub(super) fn allocate_in_list(b: &mut Builder, list: Value, bytes: Value, alignment: i64) -> Value {
    let alignment = index_constant(b, alignment);
    let pointer = core::pointer_type(b);
    b.call("tessir.allocate_in_list", &[list, bytes, alignment], &[pointer])[0]
}

/// Frees all blocks of a list, which is then empty.
pub(super) fn release_list(b: &mut Builder, list: Value) {
    b.call("tessir.release_list", &[list], &[]);
}

/// One side of a copy: the address of its first element, and that of its strides.
pub(super) struct Elements {
    pub(super) start: Value,
    pub(super) strides: Value,
}

pub(super) fn copy_unranked(
    b: &mut Builder,
    element_size: Value,
    rank: Value,
    sizes: Value,
    from: Elements,
    to: Elements,
) {
    b.call("tessir.copy", &[element_size, rank, sizes, from.start, from.strides, to.start, to.strides], &[]);
}

pub(super) fn print_text(b: &mut Builder, text: &[u8]) {
    if !text.is_empty() {
        let start = b.string(text);
        let length = index_constant(b, text.len() as i64);
        print_bytes(b, start, length);
    }
}

pub(super) fn print_bytes(b: &mut Builder, start: Value, length: Value) {
    b.call("tessir.print", &[start, length], &[]);
}

/// Prints the fields of an unranked memref, which is lowered to its parts later.
pub(super) fn print_descriptor(b: &mut Builder, memref: Value) {
    b.call("tessir.print_descriptor", &[memref], &[]);
}

/// Prints the elements of an unranked memref in brackets. `printer` takes the address of one, which has `bytes` bytes.
pub(super) fn print_elements(b: &mut Builder, memref: Value, bytes: Value, printer: Value) {
    b.call("tessir.print_elements", &[memref, bytes, printer], &[]);
}

/// The time since 1970, as an `i64`.
pub(super) fn microseconds(b: &mut Builder) -> Value {
    b.call("tessir.now", &[], &[Type::I64])[0]
}

/// Prints an `i64`, which was widened in this way.
pub(super) fn print_integer(b: &mut Builder, number: Value, extension: Extension) {
    let is_signed = bool_constant(b, extension == Extension::Sign);
    b.call("tessir.print_integer", &[number, is_signed], &[]);
}

/// Prints an `f64` as C's `%g` does.
pub(super) fn print_float(b: &mut Builder, number: Value) {
    b.call("tessir.print_float", &[number], &[]);
}

/// Calls `task(closure, index)` for each index below `count`.
pub(super) fn parallel_for(b: &mut Builder, task: Value, closure: Value, count: Value, threads: Value) {
    b.call("tessir.parallel_for", &[task, closure, count, threads], &[]);
}

/// Calls the host's function `name` with an array of the addresses of its arguments and results.
pub(super) fn call_host(b: &mut Builder, name: &str, slots: Value) {
    let arguments =
        [b.string(name.as_bytes()), slots, b.string(format!("no host function is given for '{name}'").as_bytes())];
    b.call("tessir.call_host", &arguments, &[]);
}
