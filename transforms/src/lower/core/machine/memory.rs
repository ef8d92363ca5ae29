//! Splits the loads and stores of vectors.
//!
//! A masked access needs no branches: a lane whose mask is clear goes to a spare slot of the frame instead.

use tessir_dialects::{arith, core};
use tessir_ir_core::{Builder, Op, Type, Value};

use super::lanes::{lane_count, pack, unpack};
use crate::lower::arithmetic::{Arithmetic, lane_bits};
use crate::lower::core::convert::{Converter, Outcome, Parts};

/// The size of the widest lane.
const SPARE_BYTES: i64 = 16;

pub(super) fn convert(c: &mut Converter, op: Op) -> Outcome {
    if let Some(load) = core::Load::cast(c, op) {
        let ty = load.result(c).ty(c);
        let addresses = register_addresses(c, load.address(c), ty);
        let types = c.part_types(ty);
        let registers: Parts = addresses.into_iter().zip(types).map(|(address, ty)| read(c, address, ty)).collect();
        c.define_result(op, &registers);
    } else if let Some(store) = core::Store::cast(c, op) {
        let value = store.value(c);
        let addresses = register_addresses(c, store.address(c), value.ty(c));
        for (register, address) in c.parts(value).into_iter().zip(addresses) {
            core::Store::build(c, register, address);
        }
    } else if let Some(load) = core::MaskedLoad::cast(c, op) {
        let addresses = adjacent_addresses(c, load.address(c), load.result(c).ty(c));
        read_lanes(c, op, &addresses, load.mask(c), load.passthrough(c));
    } else if let Some(store) = core::MaskedStore::cast(c, op) {
        let addresses = adjacent_addresses(c, store.address(c), store.value(c).ty(c));
        write_lanes(c, &addresses, store.mask(c), store.value(c));
    } else if let Some(gather) = core::Gather::cast(c, op) {
        let addresses = indexed_addresses(c, gather.base(c), gather.indices(c), gather.result(c).ty(c));
        read_lanes(c, op, &addresses, gather.mask(c), gather.passthrough(c));
    } else if let Some(scatter) = core::Scatter::cast(c, op) {
        let addresses = indexed_addresses(c, scatter.base(c), scatter.indices(c), scatter.value(c).ty(c));
        write_lanes(c, &addresses, scatter.mask(c), scatter.value(c));
    } else {
        return Outcome::Unknown;
    }
    Outcome::Replaced
}

fn read(b: &mut Builder, address: Value, ty: Type) -> Value {
    core::Load::build(b, address, ty).result(b)
}

/// The address of the element at `index`, among elements like the lanes of `ty`.
fn element_address(b: &mut Builder, base: Value, index: Value, ty: Type) -> Value {
    let scale = i64::from(lane_bits(b, ty) / 8);
    core::Offset::build(b, base, index, scale).result(b)
}

fn lane_address(b: &mut Builder, base: Value, lane: usize, ty: Type) -> Value {
    if lane == 0 {
        return base;
    }
    let index = arith::index_constant(b, lane as i64);
    element_address(b, base, index, ty)
}

fn register_addresses(c: &mut Converter, base: Value, ty: Type) -> Vec<Value> {
    let mut addresses = Vec::new();
    let mut lane = 0;
    for register_type in c.part_types(ty) {
        addresses.push(lane_address(c, base, lane, ty));
        lane += lane_count(c, register_type);
    }
    addresses
}

fn adjacent_addresses(c: &mut Converter, base: Value, ty: Type) -> Vec<Value> {
    (0..lane_count(c, ty)).map(|lane| lane_address(c, base, lane, ty)).collect()
}

fn indexed_addresses(c: &mut Converter, base: Value, indices: Value, ty: Type) -> Vec<Value> {
    unpack(c, indices).into_iter().map(|index| element_address(c, base, index, ty)).collect()
}

fn spare_slot(b: &mut Builder, like: Value) -> Value {
    let slot = core::Slot::build(b, SPARE_BYTES, SPARE_BYTES, core::pointer_type(b)).result(b);
    if slot.ty(b) == like.ty(b) { slot } else { core::SpaceCast::build(b, slot, like.ty(b)).result(b) }
}

/// Whether a lane's mask is set, if that is a constant.
fn known(b: &Builder, is_set: Value) -> Option<bool> {
    is_set.constant(b)?.as_bool()
}

fn read_lanes(c: &mut Converter, op: Op, addresses: &[Value], mask: Value, passthrough: Value) {
    let ty = passthrough.ty(c);
    let element = ty.element_or_self(c);
    let spare = spare_slot(c, addresses[0]);
    let mut numbers = unpack(c, passthrough);
    for ((number, &address), is_set) in numbers.iter_mut().zip(addresses).zip(unpack(c, mask)) {
        match known(c, is_set) {
            Some(false) => {}
            Some(true) => *number = read(c, address, element),
            None => {
                let address = c.select(is_set, address, spare);
                let loaded = read(c, address, element);
                *number = c.select(is_set, loaded, *number);
            }
        }
    }
    let registers = pack(c, ty, &numbers);
    c.define_result(op, &registers);
}

fn write_lanes(c: &mut Converter, addresses: &[Value], mask: Value, value: Value) {
    let spare = spare_slot(c, addresses[0]);
    for ((number, &address), is_set) in unpack(c, value).into_iter().zip(addresses).zip(unpack(c, mask)) {
        let address = match known(c, is_set) {
            Some(false) => continue,
            Some(true) => address,
            None => c.select(is_set, address, spare),
        };
        core::Store::build(c, number, address);
    }
}
