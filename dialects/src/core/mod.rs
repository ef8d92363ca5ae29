//! The `core` dialect: pointers, flat memory and calls of C, which is what becomes of memrefs on the way to machine
//! code.
//!
//! MLIR does not know these ops, so no pass makes them but the last steps before a back end.

mod calls;
mod global;
mod libm;
mod memory;
mod pointers;

pub use calls::*;
pub use global::*;
pub use libm::{libm_function, libm_op, libm_suffix};
pub use memory::*;
pub use pointers::*;
use tessir_ir_core::{Dialect, Registry};

/// The unit attribute of a function that runs when its code is loaded.
#[doc(hidden)]
pub const CONSTRUCTOR: &str = "core.constructor";

/// The unit attribute of a function that runs before its code is unloaded.
#[doc(hidden)]
pub const DESTRUCTOR: &str = "core.destructor";

pub(crate) fn register(registry: &mut Registry) {
    let families = [calls::OPS, global::OPS, memory::OPS, pointers::OPS];
    registry.add(Dialect::new("core").with_ops(&families.concat()).with_types(&["ptr"]));
}
