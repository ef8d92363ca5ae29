//! Affine loops and conditionals hand buffers on as those of `scf` do.

use tessir_ir_core::Registry;

use crate::affine::{For, If, Parallel, Yield};
use crate::interfaces::{Bufferizable, Forwarding, ParallelLoop};

pub(super) fn attach(registry: &mut Registry) {
    for def in [For::DEF, If::DEF, Yield::DEF] {
        registry.attach::<dyn Bufferizable>(def, &Forwarding);
    }
    registry.attach::<dyn Bufferizable>(Parallel::DEF, &ParallelLoop);
}
