//! What makes a builtin type well formed, for the readers of text and of bytecode.

use crate::{Attr, AttrKind, Context, Type, TypeKind};

pub(crate) const MAX_INTEGER_WIDTH: u32 = (1 << 24) - 1;

/// A kind of type that has elements.
#[derive(Clone, Copy)]
pub(crate) enum Container {
    Complex,
    Vector,
    Tensor,
    MemRef,
}

impl Container {
    pub(crate) fn check_element(self, cx: &Context, element: Type) -> Result<(), &'static str> {
        let kind = element.kind(cx);
        let is_number = matches!(kind, TypeKind::Integer { .. } | TypeKind::Float(_));
        // Another dialect's type may be a scalar, such as a pointer.
        let is_scalar = is_number || matches!(kind, TypeKind::Index | TypeKind::Opaque { .. });
        let is_value = is_scalar || matches!(kind, TypeKind::Complex(_) | TypeKind::Vector { .. });
        match self {
            Self::Complex if !is_number => Err("invalid element type for complex"),
            Self::Vector if !is_scalar => {
                Err("failed to verify 'elementType': vector elements must be int/index/float type")
            }
            Self::Tensor if !is_value => Err("invalid tensor element type"),
            Self::MemRef if !is_value && !element.is_memref(cx) => Err("invalid memref element type"),
            _ => Ok(()),
        }
    }
}

/// Interning drops an identity map of any rank, so a memref's layout is checked before.
pub(crate) fn check_layout(cx: &Context, layout: Attr, rank: usize) -> Result<(), String> {
    match layout.kind(cx) {
        &AttrKind::AffineMap { dims, .. } if dims as usize != rank => {
            Err(format!("memref layout mismatch between rank and affine map: {rank} != {dims}"))
        }
        AttrKind::Strided { strides, .. } if strides.len() != rank => {
            Err("expected the number of strides to match the rank".into())
        }
        AttrKind::AffineMap { .. } | AttrKind::Strided { .. } => Ok(()),
        _ => Err("the layout of a memref must be an affine map or strided".into()),
    }
}

pub(crate) fn check_sizes_and_space(cx: &Context, ty: Type) -> Result<(), &'static str> {
    let sizes = || ty.shape(cx).unwrap_or_default().iter().filter_map(|size| size.fixed());
    if ty.is_vector(cx) && sizes().any(|size| size == 0) {
        return Err("vector types must have positive constant sizes but got 0");
    }
    if sizes().try_fold(1_i64, |product, size| product.checked_mul(size.max(1))).is_none() {
        return Err("the product of the sizes overflows a signed 64-bit integer");
    }
    match ty.memory_space(cx).map(|space| space.kind(cx)) {
        None
        | Some(AttrKind::Integer { .. } | AttrKind::String { .. } | AttrKind::Dictionary(_))
        | Some(AttrKind::Enum { .. } | AttrKind::Opaque { .. }) => Ok(()),
        Some(_) => Err("unsupported memory space Attribute"),
    }
}
