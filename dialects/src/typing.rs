//! The check that a list of values has the types that something else asks for.

use tessir_ir_core::{Ir, Op, Result, Type, Value};

/// Requires that `values`, each of which the message calls a `noun`, have the `types` that `owner` has.
pub(crate) fn require_types(
    ir: &Ir,
    op: Op,
    (noun, values): (&str, &[Value]),
    (owner, types): (&str, &[Type]),
) -> Result {
    let found = values.len();
    let wanted = types.len();
    let plural = if found == 1 { "" } else { "s" };
    op.require(ir, found == wanted, format_args!("has {found} {noun}{plural}, but {owner} has {wanted}"))?;
    let Some(position) = values.iter().zip(types).position(|(value, &ty)| value.ty(ir) != ty) else { return Ok(()) };
    let found = values[position].ty(ir).to_text(ir);
    let wanted = types[position].to_text(ir);
    Err(op.error(ir, format_args!("type mismatch: {noun} #{position} is '{found}', but {owner} has '{wanted}'")))
}
