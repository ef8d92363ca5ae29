//! How values lie in memory, which is as in MLIR's lowering to LLVM.

use tessir_dialects::core;
use tessir_ir_core::{Builder, Context, Extent, Signedness, Type, TypeKind, Value};

use super::convert::Parts;
use super::pointers::{self, Pointers, WORD};
use crate::lower::arithmetic::{Arithmetic, Extension, lane_bits};
use tessir_dialects::arith::{Bitcast, OrI, ShLI, ShRUI};

/// The bytes that an element of a buffer takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryLayout {
    /// With padding, so that it is a multiple of the alignment.
    pub size: i64,
    /// What a new buffer of such elements is aligned to.
    pub alignment: i64,
}

/// No number is aligned to more.
const MAX_NUMBER_ALIGNMENT: i64 = 16;

/// How a value of type `ty` lies in memory. A memref is its descriptor, and each row of a vector is padded.
pub fn memory_layout(cx: &Context, ty: Type) -> Option<MemoryLayout> {
    let whole_bytes = |bits: i64| (bits.max(1) as u64).div_ceil(8);
    let (size, alignment) = match ty.kind(cx) {
        TypeKind::Vector { element, .. } => {
            let lanes = row_length(cx, ty);
            let row = whole_bytes(lanes.checked_mul(element.bit_width(cx)?.into())?).next_power_of_two() as i64;
            (row.checked_mul(ty.element_count(cx)? / lanes)?, row)
        }
        &TypeKind::Complex(part) => {
            let part = memory_layout(cx, part)?;
            (2 * part.size, part.alignment)
        }
        TypeKind::MemRef { .. } | TypeKind::UnrankedMemRef { .. } | TypeKind::Function { .. } => {
            (WORD * part_types(cx, ty)?.len() as i64, WORD)
        }
        _ if core::pointer_space(cx, ty).is_some() => (WORD, WORD),
        _ => {
            let bytes = whole_bytes(ty.bit_width(cx)?.into());
            let alignment = bytes.next_power_of_two().min(MAX_NUMBER_ALIGNMENT as u64);
            (bytes.next_multiple_of(alignment) as i64, alignment as i64)
        }
    };
    Some(MemoryLayout { size, alignment })
}

/// As [`memory_layout`], for a type that has passed the checks.
pub(super) fn layout_of(cx: &Context, ty: Type) -> MemoryLayout {
    memory_layout(cx, ty).expect("a type that can be lowered has a layout")
}

/// The alignment that an access may rely on, in any buffer that C passes.
pub(super) fn access_alignment(cx: &Context, ty: Type) -> i64 {
    let number = if ty.is_vector(cx) { ty.element_or_self(cx) } else { ty };
    layout_of(cx, number).alignment.min(layout_of(cx, ty).alignment).min(WORD)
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
/// A memref is the fields of its descriptor, a vector its rows, and a function its address.
pub(super) fn part_types(cx: &Context, ty: Type) -> Option<Vec<Type>> {
    match *ty.kind(cx) {
        TypeKind::Integer { width, signedness } => {
            (signedness != Signedness::Signless).then(|| vec![cx.int_type(width)])
        }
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

/// How a load or a store is made.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub(super) alignment: i64,
    pub(super) is_nontemporal: bool,
}

impl Access {
    pub(super) fn plain(cx: &Context, ty: Type) -> Self {
        Self { alignment: access_alignment(cx, ty), is_nontemporal: false }
    }

    /// The same for what lies `offset` bytes further.
    pub(super) fn after(self, offset: i64) -> Self {
        let step = if offset == 0 { self.alignment } else { 1 << offset.trailing_zeros().min(62) };
        Self { alignment: self.alignment.min(step), ..self }
    }

    pub(super) fn load(self, b: &mut Builder, address: Value, ty: Type) -> Value {
        let load = core::Load::build(b, address, ty);
        self.describe(b, *load);
        load.result(b)
    }

    pub(super) fn store(self, b: &mut Builder, value: Value, address: Value) {
        let store = core::Store::build(b, value, address);
        self.describe(b, *store);
    }

    fn describe(self, b: &mut Builder, op: tessir_ir_core::Op) {
        let alignment = b.int_attr(self.alignment, Type::I64);
        b.set_attr(op, "alignment", alignment);
        if self.is_nontemporal {
            b.set_attr(op, "nontemporal", tessir_ir_core::Attr::UNIT);
        }
    }
}

/// Reads a value of type `ty`, and gives its parts.
pub(super) fn load_parts(b: &mut Builder, address: Value, ty: Type, access: Access) -> Parts {
    let types = parts_of(b, ty);
    let stride = layout_of(b, types[0]).size;
    let load = |(position, part): (i64, Type)| {
        let place = b.offset_by(address, position * stride);
        let stored = stored_type(b, part);
        let loaded = access.after(position * stride).load(b, place, stored);
        from_stored(b, loaded, part)
    };
    (0..).zip(types).map(load).collect()
}

/// Writes the parts of one value.
pub(super) fn store_parts(b: &mut Builder, parts: &[Value], address: Value, access: Access) {
    let stride = layout_of(b, parts[0].ty(b)).size;
    for (position, &part) in (0..).zip(parts) {
        let place = b.offset_by(address, position * stride);
        let stored = to_stored(b, part);
        access.after(position * stride).store(b, stored, place);
    }
}

/// Whether a number of this type fills its bytes, as do the lanes of a vector that is laid out like an array.
fn fills_its_bytes(cx: &Context, number: Type) -> bool {
    number.bit_width(cx).is_none_or(|width| i64::from(width) == 8 * layout_of(cx, number).size)
}

/// The type as which a part is read and written: an integer, if it has spare bits.
fn stored_type(cx: &Context, part: Type) -> Type {
    if part.is_float(cx) || fills_its_bytes(cx, part.element_or_self(cx)) {
        return part;
    }
    cx.int_type(8 * layout_of(cx, part).size as u32)
}

fn to_stored(b: &mut Builder, part: Value) -> Value {
    let ty = part.ty(b);
    let stored = stored_type(b, ty);
    if stored == ty {
        return part;
    }
    if !ty.is_vector(b) {
        return b.resize_int(part, stored, Extension::Zero);
    }
    let width = i64::from(lane_bits(b, ty));
    let lanes = b.bits_of(part);
    let empty = b.constant(0, stored);
    (0..row_length(b, ty)).fold(empty, |packed, lane| {
        let number = b.extract_lane(lanes, lane);
        let wide = b.resize_int(number, stored, Extension::Zero);
        let placed = b.binary(ShLI::DEF, wide, lane * width);
        b.binary(OrI::DEF, packed, placed)
    })
}

fn from_stored(b: &mut Builder, stored: Value, part: Type) -> Value {
    if stored.ty(b) == part {
        return stored;
    }
    if !part.is_vector(b) {
        return b.resize_int(stored, part, Extension::Zero);
    }
    let width = lane_bits(b, part);
    let bits = b.int_type(width);
    let element = part.element_or_self(b);
    b.vector_of(part, |b, lane| {
        let shifted = b.binary(ShRUI::DEF, stored, lane * i64::from(width));
        let number = b.resize_int(shifted, bits, Extension::Zero);
        b.convert(Bitcast::DEF, number, element)
    })
}

/// The vector whose lanes are laid out as the elements of a buffer are: each padded to whole bytes.
pub(super) fn padded_type(cx: &Context, vector: Type) -> Type {
    let element = vector.element_or_self(cx);
    if fills_its_bytes(cx, element) {
        return vector;
    }
    vector.with_element(cx, cx.int_type(8 * layout_of(cx, element).size as u32))
}

/// `vector` as its [`padded_type`].
pub(super) fn pad_lanes(b: &mut Builder, vector: Value) -> Value {
    let padded = padded_type(b, vector.ty(b));
    if padded == vector.ty(b) {
        return vector;
    }
    let bits = b.bits_of(vector);
    let lane = padded.element_or_self(b);
    b.resize_int(bits, lane, Extension::Zero)
}

/// The vector of type `ty` that [`pad_lanes`] makes `padded` of.
pub(super) fn unpad_lanes(b: &mut Builder, padded: Value, ty: Type) -> Value {
    if padded.ty(b) == ty {
        return padded;
    }
    let bits = b.int_type(lane_bits(b, ty));
    let narrow = b.resize_int(padded, bits, Extension::Zero);
    let lane = ty.element_or_self(b);
    b.convert(Bitcast::DEF, narrow, lane)
}
