//! Whether a slice repeats an element.

use tessir_ir_core::Ir;

use super::{Mixed, Slice};

impl Slice {
    /// Whether different indices of the part are known to be different indices of the whole: no step may be 0.
    pub fn is_injective(&self, ir: &Ir) -> bool {
        let advances = |(size, step): (&Mixed, &Mixed)| {
            size.constant(ir).is_some_and(|size| size <= 1) || step.constant(ir).is_some_and(|step| step != 0)
        };
        self.sizes.iter().zip(&self.strides).all(advances)
    }
}
