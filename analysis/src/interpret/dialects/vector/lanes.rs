//! Ops that make and move lanes.

use std::cell::OnceCell;

use tessir_dialects::shaped::Mixed;
use tessir_dialects::vector::{self, BitCast, ConstantMask, CreateMask, ToElements, flat_shuffle, points};
use tessir_ir_core::{Op, Scalar, Value};

use super::{Compiled, Numbers};
use crate::interpret::layout::Layout;
use crate::interpret::{Compiler, Datum, Machine, Outcome, Step, Tensor};

/// The vector of these lanes, which are as many as `sizes` asks for.
pub(super) fn vector_of(sizes: &[i64], elements: Vec<Datum>) -> Datum {
    Tensor { layout: Layout::row_major(sizes), elements }.into_datum()
}

/// An op whose only result is the vector of the lanes that `compute` gives.
pub(super) fn making<'ir>(
    c: &mut Compiler<'ir>,
    result: Value,
    compute: impl Fn(&mut Machine<'ir>, &[i64]) -> Outcome<Vec<Datum>> + 'ir,
) -> Compiled<'ir> {
    let sizes = vector::sizes(c.ir(), result.ty(c.ir()));
    Ok(Step::computing(c.slot(result), move |m| {
        m.reserve(&sizes)?;
        compute(m, &sizes).map(|lanes| vector_of(&sizes, lanes))
    }))
}

pub(super) fn rearrange<'ir>(c: &mut Compiler<'ir>, op: Op) -> Compiled<'ir> {
    let ir = c.ir();
    let operands = c.operands();
    let sizes = vector::sizes(ir, op.results(ir)[0].ty(ir));
    let results: Vec<_> = op.results(ir).iter().map(|&result| (result, c.slot(result), OnceCell::new())).collect();
    Ok(Step::new(move |m| {
        for (result, slot, mask) in &results {
            m.reserve(&sizes)?;
            let mask = mask.get_or_init(|| flat_shuffle(ir, *result).expect("the op only moves lanes"));
            let first = m.tensor(operands[0])?.elements();
            let last = m.tensor(operands[operands.len() - 1])?.elements();
            let pick = |&lane: &i64| match usize::try_from(lane) {
                Ok(lane) if lane < first.len() => first[lane].clone(),
                Ok(lane) => last[lane - first.len()].clone(),
                Err(_) => Datum::Undefined(op),
            };
            let lanes = mask.iter().map(pick).collect();
            m.set(*slot, vector_of(&sizes, lanes));
        }
        Ok(())
    }))
}

pub(super) fn from_elements<'ir>(c: &mut Compiler<'ir>, op: Op) -> Compiled<'ir> {
    let operands = c.operands();
    making(c, op.results(c.ir())[0], move |m, _| Ok(operands.iter().map(|&operand| m.get(operand).clone()).collect()))
}

pub(super) fn to_elements<'ir>(c: &mut Compiler<'ir>, op: ToElements) -> Compiled<'ir> {
    let source = c.slot(op.source(c.ir()));
    let results = c.results();
    Ok(Step::new(move |m| {
        let mut lanes = m.take_tensor(source)?.elements;
        m.set_all(&results, &mut lanes);
        Ok(())
    }))
}

pub(super) fn step<'ir>(c: &mut Compiler<'ir>, op: Op) -> Compiled<'ir> {
    making(c, op.results(c.ir())[0], |_, sizes| Ok((0..sizes[0]).map(Datum::index).collect()))
}

pub(super) fn create_mask<'ir>(c: &mut Compiler<'ir>, op: CreateMask) -> Compiled<'ir> {
    let bounds: Vec<_> = op.bounds(c.ir()).iter().map(|&bound| Mixed::from(bound)).collect();
    mask(c, op.result(c.ir()), &bounds)
}

pub(super) fn constant_mask<'ir>(c: &mut Compiler<'ir>, op: ConstantMask) -> Compiled<'ir> {
    let bounds: Vec<_> = op.bounds(c.ir()).iter().map(|&bound| Mixed::Static(bound)).collect();
    mask(c, op.result(c.ir()), &bounds)
}

fn mask<'ir>(c: &mut Compiler<'ir>, result: Value, bounds: &[Mixed]) -> Compiled<'ir> {
    let bounds = Numbers::of(c, bounds);
    making(c, result, move |m, sizes| {
        let bounds = bounds.get(m)?;
        let is_set = |point: Vec<i64>| point.iter().zip(&bounds).all(|(index, bound)| index < bound);
        Ok(points(if sizes.is_empty() { &[1] } else { sizes }).map(|point| is_set(point).into()).collect())
    })
}

/// A lane of the result is undefined if any of its bits is.
pub(super) fn bitcast<'ir>(c: &mut Compiler<'ir>, op: BitCast) -> Compiled<'ir> {
    let ir = c.ir();
    let source = c.slot(op.source(ir));
    let element = op.result(ir).ty(ir).element_or_self(ir);
    let widths = op.source(ir).ty(ir).element_or_self(ir).bit_width(ir).zip(element.bit_width(ir));
    let Some((from @ 1.., to @ 1..)) = widths else { return Err(c.unsupported("its elements have no bits")) };
    making(c, op.result(ir), move |m, _| {
        let mut bits = Vec::new();
        for lane in m.tensor(source)?.elements() {
            let mut bytes = Vec::new();
            if let Some(number) = lane.as_scalar() {
                number.write_le_bytes(&mut bytes);
            }
            bits.extend((0..from as usize).map(|bit| bytes.get(bit / 8).map(|byte| byte >> (bit % 8) & 1).ok_or(lane)));
        }
        let lane = |bits: &[Result<u8, &Datum>]| {
            let mut bytes = vec![0; bits.len().div_ceil(8)];
            for (position, bit) in bits.iter().enumerate() {
                match *bit {
                    Ok(bit) => bytes[position / 8] |= bit << (position % 8),
                    Err(undefined) => return undefined.clone(),
                }
            }
            Scalar::from_le_bytes(ir, element, &bytes).map_or(Datum::Undefined(*op), Datum::from)
        };
        Ok(bits.chunks(to as usize).map(lane).collect())
    })
}
