//! A `memref.alloca_scope` hands on the buffers that its body gives.

use tessir_ir_core::Registry;

use crate::interfaces::{Bufferizable, Forwarding};
use crate::memref::{AllocaScope, AllocaScopeReturn};

pub(super) fn attach(registry: &mut Registry) {
    for def in [AllocaScope::DEF, AllocaScopeReturn::DEF] {
        registry.attach::<dyn Bufferizable>(def, &Forwarding);
    }
}
