//! The `builtin` dialect.

use tessir_ir_core::builtin::{Module, UnrealizedConversionCast};

use super::{Compiled, forward, models, nothing};
use crate::interpret::Compiler;

models! {
    Module => nothing,
    UnrealizedConversionCast => cast,
}

/// Only a cast that converts nothing has a meaning.
fn cast<'ir>(c: &mut Compiler<'ir>, cast: UnrealizedConversionCast) -> Compiled<'ir> {
    let ir = c.ir();
    if ir.types_of(cast.inputs(ir)) != ir.types_of(cast.outputs(ir)) {
        return Err(c.unsupported("the conversion is unknown"));
    }
    forward(c, *cast)
}
