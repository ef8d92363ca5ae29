//! The pointer type, and the ops that compute addresses.

use tessir_ir_core::define::*;
use tessir_ir_core::{Context, Ir, Type, TypeKind};

use crate::memref::AlignmentAttr;

/// `!core.ptr`, which points into the default address space.
pub fn pointer_type(cx: &Context) -> Type {
    pointer_type_in(cx, 0)
}

/// `!core.ptr<space>`.
pub fn pointer_type_in(cx: &Context, space: u32) -> Type {
    let body = if space == 0 { "ptr".into() } else { format!("ptr<{space}>").into() };
    cx.intern_type(TypeKind::Opaque { dialect: cx.ident("core"), body })
}

/// The address space of `ty`, if it is a pointer.
pub fn pointer_space(cx: &Context, ty: Type) -> Option<u32> {
    let TypeKind::Opaque { dialect, body } = ty.kind(cx) else { return None };
    if dialect.as_str(cx) != "core" {
        return None;
    }
    match body.strip_prefix("ptr")? {
        "" => Some(0),
        space => space.strip_prefix('<')?.strip_suffix('>')?.parse().ok(),
    }
}

type_constraints! {
    pub Pointer "pointer" where |cx, ty| pointer_space(cx, ty).is_some();
}

op! {
    list OPS;

    /// The pointer to nothing.
    Null = "core.null" {
        results { result: Pointer }
        traits [Pure]
        syntax "attr-dict `:` type($result)";
    }

    /// The address `index * scale` bytes after another. With `inbounds`, it is poison unless both are in one buffer.
    Offset = "core.offset" {
        operands { base: Pointer, index: Index }
        results { result: Pointer = same(base) }
        attributes { scale: I64Attr }
        flags { is_in_bounds as "inbounds" }
        traits [Pure]
        syntax "(`inbounds` $inbounds^)? $base `[` $index `*` $scale `]` attr-dict `:` type($base)";
        verify |ir: &Ir, offset: Offset| offset.require(ir, offset.scale(ir) > 0, "needs a positive scale");
    }

    /// Rounds an address down to a multiple of the alignment.
    AlignDown = "core.align_down" {
        operands { address: Pointer }
        results { result: Pointer = same(address) }
        attributes { alignment: AlignmentAttr }
        traits [Pure]
        syntax "$address attr-dict `:` type($address)";
    }

    /// Promises that an address is a multiple of the alignment.
    AssumeAligned = "core.assume_aligned" {
        operands { address: Pointer }
        attributes { alignment: AlignmentAttr }
        traits [Observable]
        syntax "$address attr-dict `:` type($address)";
    }

    /// An address as a number.
    ToInt = "core.to_int" {
        operands { address: Pointer }
        results { result: Index = _ }
        traits [Pure]
        syntax "$address attr-dict `:` type($address)";
    }

    /// The same place in another address space.
    SpaceCast = "core.space_cast" {
        operands { address: Pointer }
        results { result: Pointer }
        traits [Pure]
        syntax "$address attr-dict `:` type($address) `to` type($result)";
    }
}
