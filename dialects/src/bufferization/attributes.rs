//! The attributes that steer bufferization and deallocation from other dialects' ops.

use tessir_ir_core::{Attr, AttrKind, AttrSite, EffectKind, Ir, Op, Result};

use crate::interfaces::{ArgumentSummary, function_body};

/// The argument attribute that donates the argument's buffer to its function, or if `false` forbids it any write.
pub const WRITABLE: &str = "bufferization.writable";
/// The argument attribute that gives the layout of the argument's buffer.
pub const BUFFER_LAYOUT: &str = "bufferization.buffer_layout";
/// Marks the buffer of a donated tensor, with the position of the one result that may be that buffer.
pub const DONATED: &str = "tessir.donated";

pub(super) fn verify(ir: &Ir, op: Op, site: AttrSite, name: &str, attr: Attr) -> Result {
    let require = |holds, complaint: &str| op.require(ir, holds, format_args!("attribute '{name}' {complaint}"));
    match (site, name) {
        (AttrSite::Argument, WRITABLE) => {
            require(attr.as_bool().is_some(), "is expected to be a boolean attribute")?;
            let has_body = function_body(ir, op).is_some();
            require(has_body, "is invalid on external functions")
        }
        (AttrSite::Argument, ArgumentSummary::ATTRIBUTE) => require(
            attr.as_str(ir).and_then(ArgumentSummary::from_text).is_some(),
            r#"is expected to be "none", "read", "write" or "read-write""#,
        ),
        (AttrSite::Argument, BUFFER_LAYOUT) => require(
            matches!(attr.kind(ir), AttrKind::AffineMap { .. } | AttrKind::Strided { .. }),
            "is expected to be a memref layout attribute",
        ),
        (AttrSite::Op, "bufferization.manual_deallocation") => {
            let mut effects = op.effects(ir).into_iter().flatten();
            let manages_memory = effects.any(|(kind, _)| matches!(kind, EffectKind::Allocates | EffectKind::Frees));
            require(manages_memory, "can be used only on ops that have an allocation and/or free side effect")
        }
        _ => require(false, "is not supported here by the bufferization dialect"),
    }
}
