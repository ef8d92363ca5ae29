//! Passes that turn the variables which a front end keeps on the stack into values.

mod promote;
mod split;

pub use promote::Mem2Reg;
pub use split::Sroa;
use tessir_ir_core::pass::{Declared, PassDef};

pub(crate) const PASSES: &[&PassDef] = &[Mem2Reg::DEF, Sroa::DEF];
