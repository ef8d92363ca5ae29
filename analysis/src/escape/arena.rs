//! Allocations whose views are buffers in their own right.

use tessir_dialects::interfaces::view_source;
use tessir_dialects::memref;
use tessir_ir_core::{Ir, Value};

/// The unit attribute of a `memref.alloc` that is an arena. Each `memref.view` of it is a slot: no slot escapes, and
/// two that are in use at one time do not overlap.
#[doc(hidden)]
pub const ARENA: &str = "tessir.arena";

/// Whether `value` is a slot of an [arena](ARENA).
#[doc(hidden)]
pub fn is_arena_slot(ir: &Ir, value: Value) -> bool {
    let arena = memref::View::defining(ir, value).and_then(|view| memref::Alloc::defining(ir, view.source(ir)));
    arena.is_some_and(|arena| arena.attr(ir, ARENA).is_some())
}

/// The memref that `value` is a view of, through any number of views, but not past a slot of an [arena](ARENA).
#[doc(hidden)]
pub fn object_of(ir: &Ir, value: Value) -> Value {
    let source = |&view: &Value| if is_arena_slot(ir, view) { None } else { view_source(ir, view) };
    std::iter::successors(Some(value), source).last().unwrap_or(value)
}
