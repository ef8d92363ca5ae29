//! Loads and stores of values of any type.
//!
//! The core accesses only types that fill their bytes. An `i24` is therefore stored as an `i32`, and a `vector<4xi1>`, whose
//! lanes are packed bit by bit, as an `i8`.

use tessir_dialects::arith::{Bitcast, OrI, ShLI, ShRUI};
use tessir_dialects::core;
use tessir_ir_core::{Attr, Builder, Context, Op, Type, Value};

use super::convert::Parts;
use super::layout::{layout_of, parts_of, row_length};
use super::pointers::{Pointers, WORD};
use crate::lower::arithmetic::{Arithmetic, Extension, lane_bits};

/// The alignment that an access may rely on, in any buffer that C passes.
fn access_alignment(cx: &Context, ty: Type) -> i64 {
    let number = if ty.is_vector(cx) { ty.element_or_self(cx) } else { ty };
    layout_of(cx, number).alignment.min(layout_of(cx, ty).alignment).min(WORD)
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

    fn describe(self, b: &mut Builder, op: Op) {
        let alignment = b.int_attr(self.alignment, Type::I64);
        b.set_attr(op, "alignment", alignment);
        if self.is_nontemporal {
            b.set_attr(op, "nontemporal", Attr::UNIT);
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
