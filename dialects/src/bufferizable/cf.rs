//! Branches hand buffers to the arguments of their successors.

use tessir_ir_core::Registry;

use crate::cf::{Br, CondBr, Switch};
use crate::interfaces::{Bufferizable, Forwarding};

pub(super) fn attach(registry: &mut Registry) {
    for def in [Br::DEF, CondBr::DEF, Switch::DEF] {
        registry.attach::<dyn Bufferizable>(def, &Forwarding);
    }
}
