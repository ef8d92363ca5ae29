//! The types of the buffers that stand for tensors.

use tessir_ir_core::{Attr, Context, Registry, Type, TypeKind};

use super::{AllocaScope, AllocaScopeReturn};
use crate::interfaces::{Bufferizable, Forwarding};

pub(super) fn attach(registry: &mut Registry) {
    for def in [AllocaScope::DEF, AllocaScopeReturn::DEF] {
        registry.attach::<dyn Bufferizable>(def, &Forwarding);
    }
}

/// The memref type with the shape and the elements of `shaped`. One that is unranked has no layout.
pub fn buffer_for(cx: &Context, shaped: Type, layout: Option<Attr>, space: Option<Attr>) -> Type {
    let element = shaped.element_or_self(cx);
    match shaped.shape(cx) {
        Some(shape) => cx.memref_type(shape, element, layout, space),
        None => cx.intern_type(TypeKind::UnrankedMemRef { element, space }),
    }
}

/// The memref type `ty` with the identity layout.
pub fn with_identity_layout(cx: &Context, ty: Type) -> Type {
    buffer_for(cx, ty, None, ty.memory_space(cx))
}
