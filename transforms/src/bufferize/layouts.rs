//! The layouts of buffers where control flow joins and where functions meet.

use serde::{Deserialize, Serialize};
use tessir_dialects::memref::{buffer_for, with_identity_layout};
use tessir_ir_core::{Attr, Context, Extent, Type};

/// Which layout a buffer gets where its maker and its user do not see each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Layouts {
    /// For a function's result, that of what it returns. Elsewhere as `FullyDynamicLayoutMap`.
    InferLayoutMap,
    /// The identity: the fastest code, but a view that is not contiguous must be copied.
    IdentityLayoutMap,
    /// Any strides and offset.
    FullyDynamicLayoutMap,
}

impl Layouts {
    /// The buffer type for a tensor of which nothing is known.
    pub(super) fn buffer_type(self, cx: &Context, shaped: Type, space: Option<Attr>) -> Type {
        let rank = if self == Self::IdentityLayoutMap { None } else { shaped.rank(cx) };
        let layout = rank.map(|rank| cx.strided_attr(&vec![Extent::DYNAMIC; rank], Extent::DYNAMIC));
        buffer_for(cx, shaped, layout, space)
    }
}

/// The type of a buffer of type `buffer` when it holds a tensor of type `tensor`, which may know more or fewer sizes.
pub(super) fn seen_as(cx: &Context, buffer: Type, tensor: Type) -> Type {
    match buffer.shape(cx) {
        shape if shape == tensor.shape(cx) => buffer,
        Some(_) => buffer_for(cx, tensor, buffer.layout(cx), buffer.memory_space(cx)),
        None => Layouts::FullyDynamicLayoutMap.buffer_type(cx, tensor, buffer.memory_space(cx)),
    }
}

/// The most exact type to which buffers of two types of one shape can be cast, or what they disagree on.
pub(super) fn join(cx: &Context, a: Type, b: Type) -> Result<Type, &'static str> {
    if a == b {
        return Ok(a);
    }
    if with_identity_layout(cx, a) != with_identity_layout(cx, b) {
        return Err("memory spaces");
    }
    let (ours, our_offset) = a.strides_and_offset(cx).ok_or("layouts")?;
    let (theirs, their_offset) = b.strides_and_offset(cx).ok_or("layouts")?;
    let common = |a: Extent, b: Extent| if a == b { a } else { Extent::DYNAMIC };
    let strides: Vec<Extent> = ours.into_iter().zip(theirs).map(|(a, b)| common(a, b)).collect();
    let layout = cx.strided_attr(&strides, common(our_offset, their_offset));
    Ok(buffer_for(cx, a, Some(layout), a.memory_space(cx)))
}
