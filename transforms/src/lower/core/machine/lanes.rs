//! How the lanes of a vector are spread over registers.
//!
//! Lanes fill as many 128-bit registers as they can. Those that are left over, and lanes of other types, are scalars.

use tessir_dialects::vector;
use tessir_ir_core::{Builder, Context, Extent, Type, Value};

use crate::lower::arithmetic::Arithmetic;
use crate::lower::core::convert::{Converter, Parts};

/// How many lanes of this type share a register. A mask has the shape of a comparison of 32-bit lanes.
pub(super) fn lanes_per_register(element: Type) -> usize {
    match element {
        Type::F32 | Type::I32 | Type::I1 => 4,
        Type::F64 => 2,
        _ => 1,
    }
}

/// The types of the registers that hold a vector.
pub(super) fn register_types(cx: &Context, ty: Type) -> Option<Vec<Type>> {
    if !ty.is_vector(cx) {
        return None;
    }
    let element = ty.element_or_self(cx);
    let per_register = lanes_per_register(element);
    let count = lane_count(cx, ty);
    let full = if per_register > 1 { count / per_register } else { 0 };
    let mut types = vec![cx.vector_type(&[Extent::new(per_register as i64)], element); full];
    types.resize(full + count - full * per_register, element);
    Some(types)
}

/// The number of lanes; 1 for a scalar.
pub(super) fn lane_count(cx: &Context, ty: Type) -> usize {
    ty.element_count(cx).unwrap_or(1) as usize
}

/// Which register of a vector of type `ty` holds `lane`, and where in it.
pub(super) fn locate(cx: &Context, ty: Type, lane: usize) -> (usize, usize) {
    let per_register = lanes_per_register(ty.element_or_self(cx));
    let full = lane_count(cx, ty) / per_register;
    match lane.checked_sub(full * per_register) {
        Some(left_over) => (full + left_over, 0),
        None => (lane / per_register, lane % per_register),
    }
}

/// The number in one lane of a register. What the register was just made of is not extracted again.
pub(super) fn lane_of_register(b: &mut Builder, register: Value, lane: usize) -> Value {
    let ty = register.ty(b);
    if !ty.is_vector(b) {
        return register;
    }
    if let Some(number) = register.constant(b).and_then(|attr| attr.as_elements(b)?.get(lane)) {
        let element = ty.element_or_self(b);
        return b.constant(number, element);
    }
    let mut source = register;
    for _ in 0..lane_count(b, ty) {
        let Some(op) = source.defining_op(b) else { break };
        if let Some(broadcast) = vector::Broadcast::cast(b, op) {
            return broadcast.source(b);
        }
        let Some(insert) = vector::Insert::cast(b, op) else { break };
        if insert.static_position(b) == [lane as i64] {
            return insert.value(b);
        }
        source = insert.dest(b);
    }
    b.extract_lane(register, lane as i64)
}

/// The numbers in all lanes of a vector that has been converted.
pub(super) fn unpack(c: &mut Converter, vector: Value) -> Vec<Value> {
    let mut numbers = Vec::new();
    for register in c.parts(vector) {
        let count = lane_count(c, register.ty(c));
        numbers.extend((0..count).map(|lane| lane_of_register(c, register, lane)));
    }
    numbers
}

/// The registers of a vector of type `ty` that holds `numbers`.
pub(super) fn pack(c: &mut Converter, ty: Type, mut numbers: &[Value]) -> Parts {
    let mut registers = Parts::new();
    for register_type in c.part_types(ty) {
        let (own, rest) = numbers.split_at(lane_count(c, register_type));
        registers.push(pack_register(c, register_type, own));
        numbers = rest;
    }
    registers
}

pub(super) fn pack_register(b: &mut Builder, ty: Type, numbers: &[Value]) -> Value {
    if ty.is_vector(b) { b.vector_of(ty, |_, lane| numbers[lane as usize]) } else { numbers[0] }
}
