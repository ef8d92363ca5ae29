//! Splits ops on vectors into ops on registers, or on single lanes where there is no instruction.

use tessir_dialects::arith::{self, IntPredicate};
use tessir_dialects::{math, vector};
use tessir_ir_core::{Builder, Op, OpDef, OpState, Result, Scalar, Trait, Type, Value};

use super::lanes::{lane_count, lane_of_register, lanes_per_register, locate, pack, pack_register, unpack};
use super::memory;
use crate::lower::arithmetic::Arithmetic;
use crate::lower::core::convert::{Conversion, Converter, Outcome, Parts};
use crate::lower::core::expand::regroup_bits;

/// The elementwise ops that have an instruction, by the lanes of their last operand.
const ON_FLOATS: &[&OpDef] = &[
    arith::AddF::DEF,
    arith::SubF::DEF,
    arith::MulF::DEF,
    arith::DivF::DEF,
    arith::NegF::DEF,
    arith::MaximumF::DEF,
    arith::MinimumF::DEF,
    arith::CmpF::DEF,
    arith::Select::DEF,
    arith::Bitcast::DEF,
    arith::FPToSI::DEF,
    math::AbsF::DEF,
    math::Sqrt::DEF,
    math::Fma::DEF,
    math::CopySign::DEF,
    math::Ceil::DEF,
    math::Floor::DEF,
    math::Trunc::DEF,
    math::RoundEven::DEF,
];
const ON_INTEGERS: &[&OpDef] = &[
    arith::AddI::DEF,
    arith::SubI::DEF,
    arith::MulI::DEF,
    arith::AndI::DEF,
    arith::OrI::DEF,
    arith::XOrI::DEF,
    arith::MinSI::DEF,
    arith::MaxSI::DEF,
    arith::MinUI::DEF,
    arith::MaxUI::DEF,
    arith::CmpI::DEF,
    arith::Select::DEF,
    arith::Bitcast::DEF,
    arith::SIToFP::DEF,
    arith::UIToFP::DEF,
    math::AbsI::DEF,
];
const ON_MASKS: &[&OpDef] = &[arith::AndI::DEF, arith::OrI::DEF, arith::XOrI::DEF, arith::Select::DEF];
/// These have an instruction if all lanes move by one constant.
const SHIFTS: &[&OpDef] = &[arith::ShLI::DEF, arith::ShRSI::DEF, arith::ShRUI::DEF];

pub(super) struct Splitting;

impl Conversion for Splitting {
    fn convert(&mut self, c: &mut Converter, op: Op) -> Result<Outcome> {
        if memory::convert(c, op) == Outcome::Replaced {
            return Ok(Outcome::Replaced);
        }
        let registers = if let Some(constant) = arith::Constant::cast(c, op) {
            split_constant(c, constant)
        } else if let Some(broadcast) = vector::Broadcast::cast(c, op) {
            split_broadcast(c, broadcast)
        } else if let Some(extract) = vector::Extract::cast(c, op) {
            Parts::from_elem(extract_lane(c, extract), 1)
        } else if let Some(insert) = vector::Insert::cast(c, op) {
            insert_lane(c, insert)
        } else if let Some(shuffle) = vector::Shuffle::cast(c, op) {
            split_shuffle(c, shuffle)
        } else if vector::BitCast::cast(c, op).is_some() {
            split_bitcast(c, op.operands(c)[0], op.results(c)[0].ty(c))
        } else if op.has(c, Trait::Elementwise) && op.operands(c).iter().all(|operand| operand.ty(c).is_vector(c)) {
            split_elementwise(c, op)
        } else {
            return Ok(Outcome::Unknown);
        };
        c.define_result(op, &registers);
        Ok(Outcome::Replaced)
    }
}

fn split_constant(c: &mut Converter, constant: arith::Constant) -> Parts {
    let numbers: Vec<Scalar> = constant.value(c).as_elements(c).into_iter().flat_map(|all| all.iter()).collect();
    let mut numbers = numbers.into_iter();
    let ty = constant.result(c).ty(c);
    let mut registers = Parts::new();
    for ty in c.part_types(ty) {
        let attr = if ty.is_vector(c) {
            c.dense_attr(ty, numbers.by_ref().take(lane_count(c, ty)))
        } else {
            numbers.next().map(|number| c.scalar_attr(number, ty))
        };
        registers.push(arith::constant(c, attr.expect("a constant of the core has a number for each lane")));
    }
    registers
}

fn split_broadcast(c: &mut Converter, broadcast: vector::Broadcast) -> Parts {
    let number = c.value(broadcast.source(c));
    let ty = broadcast.result(c).ty(c);
    let types = c.part_types(ty);
    let full = if types[0].is_vector(c) { vector::Broadcast::build(c, number, types[0]).result(c) } else { number };
    types.iter().map(|ty| if ty.is_vector(c) { full } else { number }).collect()
}

fn extract_lane(c: &mut Converter, extract: vector::Extract) -> Value {
    let source = extract.source(c);
    if let Some(&position) = extract.dynamic_position(c).first() {
        let numbers = unpack(c, source);
        let mut chosen = numbers[0];
        for (lane, &number) in (0..).zip(&numbers).skip(1) {
            let is_wanted = c.compare(IntPredicate::Eq, position, lane);
            chosen = c.select(is_wanted, number, chosen);
        }
        return chosen;
    }
    // Any lane will do for the position -1, which gives poison.
    let (register, lane) = locate(c, source.ty(c), extract.static_position(c)[0].max(0) as usize);
    let register = c.parts(source)[register];
    lane_of_register(c, register, lane)
}

fn insert_lane(c: &mut Converter, insert: vector::Insert) -> Parts {
    let number = insert.value(c);
    let dest = insert.dest(c);
    let ty = dest.ty(c);
    if let Some(&position) = insert.dynamic_position(c).first() {
        let mut numbers = unpack(c, dest);
        for (lane, old) in (0..).zip(&mut numbers) {
            let is_replaced = c.compare(IntPredicate::Eq, position, lane);
            *old = c.select(is_replaced, number, *old);
        }
        return pack(c, ty, &numbers);
    }
    let (register, lane) = locate(c, ty, insert.static_position(c)[0].max(0) as usize);
    let mut registers = c.parts(dest);
    let old = registers[register];
    registers[register] = if old.ty(c).is_vector(c) { c.insert_lane(old, lane as i64, number) } else { number };
    registers
}

fn split_shuffle(c: &mut Converter, shuffle: vector::Shuffle) -> Parts {
    let mut places: Vec<(Value, usize)> = Vec::new();
    for register in c.all_parts(shuffle.operands(c)) {
        places.extend((0..lane_count(c, register.ty(c))).map(|lane| (register, lane)));
    }
    let picked: Vec<_> = shuffle.mask(c).iter().map(|&lane| places[lane.max(0) as usize]).collect();
    let mut picked = picked.as_slice();
    let ty = shuffle.results(c)[0].ty(c);
    let mut registers = Parts::new();
    for ty in c.part_types(ty) {
        let (own, rest) = picked.split_at(lane_count(c, ty));
        registers.push(gather_places(c, ty, own));
        picked = rest;
    }
    registers
}

/// A register of type `ty` whose lanes come from these lanes of other registers.
fn gather_places(b: &mut Builder, ty: Type, places: &[(Value, usize)]) -> Value {
    let first = places[0].0;
    let second = places.iter().map(|place| place.0).find(|&register| register != first).unwrap_or(first);
    let has_two_sources = places.iter().all(|place| [first, second].contains(&place.0));
    if !(has_two_sources && first.ty(b) == ty && second.ty(b) == ty) {
        let numbers: Vec<Value> = places.iter().map(|&(register, lane)| lane_of_register(b, register, lane)).collect();
        return pack_register(b, ty, &numbers);
    }
    let position = |&(register, lane): &(Value, usize)| if register == first { lane } else { places.len() + lane };
    let mask: Vec<i64> = places.iter().map(|place| position(place) as i64).collect();
    if mask.iter().copied().eq(0..mask.len() as i64) {
        return first;
    }
    vector::Shuffle::build(b, first, second, &mask, ty).results(b)[0]
}

fn split_bitcast(c: &mut Converter, source: Value, ty: Type) -> Parts {
    let lanes = unpack(c, source);
    let element = ty.element_or_self(c);
    let numbers = regroup_bits(c, &lanes, element);
    pack(c, ty, &numbers)
}

fn split_elementwise(c: &mut Converter, op: Op) -> Parts {
    let operands = op.operands(c).to_vec();
    let ty = op.results(c)[0].ty(c);
    if has_instruction(c, op) {
        let operands: Vec<Parts> = operands.iter().map(|&operand| c.parts(operand)).collect();
        let types = c.part_types(ty).into_iter().enumerate();
        return types.map(|(position, ty)| repeat(c, op, operands.iter().map(|parts| parts[position]), ty)).collect();
    }
    let operands: Vec<Vec<Value>> = operands.iter().map(|&operand| unpack(c, operand)).collect();
    let element = ty.element_or_self(c);
    let numbers: Vec<Value> =
        (0..lane_count(c, ty)).map(|lane| repeat(c, op, operands.iter().map(|all| all[lane]), element)).collect();
    pack(c, ty, &numbers)
}

fn has_instruction(c: &Converter, op: Op) -> bool {
    let element = |value: &Value| value.ty(c).element_or_self(c);
    let Some(last) = op.operands(c).last() else { return false };
    let mut values = op.operands(c).iter().chain(op.results(c));
    if values.any(|value| lanes_per_register(element(value)) != lanes_per_register(element(last))) {
        return false;
    }
    let def = op.def(c);
    match element(last) {
        Type::I32 if SHIFTS.contains(&def) => {
            c.parts(*last).iter().all(|amount| amount.constant(c).is_some_and(|attr| attr.as_uniform(c).is_some()))
        }
        Type::I32 => ON_INTEGERS.contains(&def),
        Type::F32 | Type::F64 => ON_FLOATS.contains(&def) && !converts_to_mask(c, op),
        Type::I1 => ON_MASKS.contains(&def),
        _ => false,
    }
}

fn converts_to_mask(c: &Converter, op: Op) -> bool {
    op.def(c) == arith::FPToSI::DEF && op.results(c)[0].ty(c).element_or_self(c) == Type::I1
}

/// Makes an op like the elementwise `op` on other operands.
fn repeat(b: &mut Builder, op: Op, operands: impl Iterator<Item = Value>, result: Type) -> Value {
    let mut state = OpState::of(b, op);
    state.clear_operands().clear_results().add_results(&[result]);
    for operand in operands {
        state.add_operands(&[operand]);
    }
    b.create(&state).results(b)[0]
}
