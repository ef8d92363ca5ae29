//! How values lie in memory, which is as in MLIR's lowering to LLVM.

use tessir_dialects::core;
use tessir_dialects::memref::MemoryLayout;
use tessir_ir_core::{Context, Extent, Signedness, Type, TypeKind};

use super::pointers;

/// How a value of type `ty`, which may also be a pointer, lies in memory.
pub(crate) fn memory_layout(cx: &Context, ty: Type) -> Option<MemoryLayout> {
    if core::pointer_space(cx, ty).is_some() { Some(MemoryLayout::words(1)) } else { MemoryLayout::of(cx, ty) }
}

/// As [`memory_layout`], for a type that has passed the checks.
pub(super) fn layout_of(cx: &Context, ty: Type) -> MemoryLayout {
    memory_layout(cx, ty).expect("a type that can be lowered has a layout")
}

/// The last size of a vector type.
pub(super) fn row_length(cx: &Context, vector: Type) -> i64 {
    vector.shape(cx).unwrap_or_default().last().map_or(1, |size| size.raw())
}

pub(super) fn row_type(cx: &Context, lanes: i64, element: Type) -> Type {
    cx.vector_type(&[Extent::new(lanes)], element)
}

/// The types of the core that stand for a value of type `ty`, unless that is one itself.
///
/// A memref is the fields of its descriptor, a vector its rows, a complex number its two parts, and a function its
/// address. A scalable vector has its least size, since `vector.vscale` is 1.
pub(super) fn part_types(cx: &Context, ty: Type) -> Option<Vec<Type>> {
    match *ty.kind(cx) {
        TypeKind::Integer { width, signedness } => {
            (signedness != Signedness::Signless).then(|| vec![cx.int_type(width)])
        }
        TypeKind::Complex(part) => Some(parts_of(cx, part).repeat(2)),
        TypeKind::Function { .. } => Some(vec![core::pointer_type(cx)]),
        TypeKind::UnrankedMemRef { .. } => Some(vec![Type::INDEX, core::pointer_type(cx)]),
        TypeKind::MemRef { ref shape, .. } => {
            let pointers = [pointers::pointer_into(cx, ty); 2];
            Some(pointers.into_iter().chain(std::iter::repeat_n(Type::INDEX, 1 + 2 * shape.len())).collect())
        }
        TypeKind::Vector { element, .. } => {
            let lanes = row_length(cx, ty);
            let row = row_type(cx, lanes, part_types(cx, element).map_or(element, |signless| signless[0]));
            (row != ty).then(|| vec![row; (ty.element_count(cx).unwrap_or(lanes) / lanes) as usize])
        }
        _ => None,
    }
}

/// As [`part_types`], but a type of the core stands for itself.
pub(super) fn parts_of(cx: &Context, ty: Type) -> Vec<Type> {
    part_types(cx, ty).unwrap_or_else(|| vec![ty])
}

/// The offset of each of `types` in a C struct, and the layout of that struct.
pub(super) fn struct_layout(cx: &Context, types: &[Type]) -> (Vec<i64>, MemoryLayout) {
    let round_up = |size: i64, alignment: i64| (size + alignment - 1) / alignment * alignment;
    let mut whole = MemoryLayout { size: 0, alignment: 1 };
    let mut offsets = Vec::new();
    for &ty in types {
        let member = layout_of(cx, ty);
        let offset = round_up(whole.size, member.alignment);
        offsets.push(offset);
        whole = MemoryLayout { size: offset + member.size, alignment: whole.alignment.max(member.alignment) };
    }
    (offsets, MemoryLayout { size: round_up(whole.size, whole.alignment), ..whole })
}
