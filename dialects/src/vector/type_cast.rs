//! `vector.type_cast`, the view of a memref's rows as vectors.

use tessir_ir_core::define::*;
use tessir_ir_core::{Context, Extent, Ir, Result, Type};

use super::types::scalar_of;
use crate::interfaces::ViewLike;
use crate::typing::StaticMemRef;

op! {
    /// Moves trailing dimensions between a memref and its elements: `memref<2x4xf32>` to `memref<vector<2x4xf32>>`.
    TypeCast = "vector.type_cast" {
        operands { source: StaticMemRef }
        results { result: StaticMemRef }
        traits [Pure]
        syntax "$source attr-dict `:` type($source) `to` type($result)";
        verify verify;
    }
}

pub(super) struct ViewModel;

impl ViewLike for ViewModel {}

/// The sizes of a memref, and then those of its elements.
fn all_sizes(cx: &Context, memref: Type) -> Vec<Extent> {
    [memref, memref.element_or_self(cx)].map(|ty| ty.shape(cx).unwrap_or_default()).concat()
}

fn verify(ir: &Ir, op: TypeCast) -> Result {
    let source = op.source(ir).ty(ir);
    let result = op.result(ir).ty(ir);
    let is_packed = |ty| ty == crate::memref::with_identity_layout(ir, ty);
    op.require(ir, is_packed(source) && is_packed(result), "expects memrefs with the identity layout")?;
    op.require(ir, source.memory_space(ir) == result.memory_space(ir), "expects one memory space")?;
    let number = |memref: Type| scalar_of(ir, memref.element_or_self(ir));
    op.require(ir, number(source) == number(result), "expects one type of numbers")?;
    op.require(ir, all_sizes(ir, source) == all_sizes(ir, result), "expects the same sizes, counting the elements'")
}
