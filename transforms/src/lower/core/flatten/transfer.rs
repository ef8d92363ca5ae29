//! The ops of `vector` that read and write memory.

use tessir_dialects::arith::MulI;
use tessir_dialects::core;
use tessir_dialects::shaped::Mixed;
use tessir_dialects::vector::{self, Gather, Load, MaskedLoad, MaskedStore, Scatter, Store};
use tessir_ir_core::{Op, Result, Type, Value};

use super::access::{access_of, load_element, store_element};
use super::descriptor::{Descriptor, folded};
use super::{Converter, Outcome, rules};
use crate::lower::arithmetic::{Arithmetic, Extension};
use crate::lower::core::memory::{Access, pad_lanes, padded_type, unpad_lanes};
use crate::lower::core::refusal;

pub(super) fn convert(c: &mut Converter, op: Op) -> Result<Outcome> {
    rules! {
        c, op;
        Load => load,
        Store => store,
        MaskedLoad => masked_load,
        MaskedStore => masked_store,
        Gather => gather,
        Scatter => scatter,
    }
    Ok(Outcome::Unknown)
}

fn holds_vectors(c: &Converter, memref: Value) -> bool {
    memref.ty(c).element_or_self(c).is_vector(c)
}

/// The address of each row of a vector of type `ty` that lies in the last dimensions of `base`, and how it is accessed.
fn rows_in(c: &mut Converter, op: Op, base: Value, indices: &[Value], ty: Type) -> Result<Vec<(Value, Access)>> {
    let descriptor = Descriptor::of(c, base);
    let mut sizes = vector::sizes(c, ty);
    let row_length = sizes.pop().unwrap_or(1);
    let is_dense = descriptor.layout.strides.last().is_none_or(|&stride| stride == Mixed::Static(1));
    if (row_length > 1 && !is_dense) || ty.rank(c) > base.ty(c).rank(c) {
        return Err(refusal(c, op, "the memref needs the rank of the vector, and a last stride of 1"));
    }
    let start = folded(c, indices);
    let first = access_of(c, op, ty.element_or_self(c));
    let others = Access { alignment: Access::plain(c, ty.element_or_self(c)).alignment.min(first.alignment), ..first };
    let row_at = |(row, point): (usize, Vec<i64>)| {
        let mut indices = start.clone();
        for (index, &step) in indices.iter_mut().rev().skip(1).zip(point.iter().rev()) {
            *index = index.add(c, Mixed::Static(step));
        }
        (descriptor.address_in_bounds(c, &indices), if row == 0 { first } else { others })
    };
    Ok(vector::points(&sizes).enumerate().map(row_at).collect())
}

fn load(c: &mut Converter, op: Load) -> Result {
    let indices = op.indices(c).to_vec();
    if holds_vectors(c, op.base(c)) {
        return load_element(c, *op);
    }
    let ty = op.result(c).ty(c);
    let row_type = c.part_types(ty)[0];
    let padded = padded_type(c, row_type);
    let mut rows = Vec::new();
    for (address, access) in rows_in(c, *op, op.base(c), &indices, ty)? {
        let loaded = access.load(c, address, padded);
        rows.push(unpad_lanes(c, loaded, row_type));
    }
    c.define_result(op, &rows);
    Ok(())
}

fn store(c: &mut Converter, op: Store) -> Result {
    let indices = op.indices(c).to_vec();
    let value = op.value(c);
    if holds_vectors(c, op.base(c)) {
        return store_element(c, *op);
    }
    let places = rows_in(c, *op, op.base(c), &indices, value.ty(c))?;
    for (row, (address, access)) in c.parts(value).into_iter().zip(places) {
        let padded = pad_lanes(c, row);
        access.store(c, padded, address);
    }
    Ok(())
}

/// Where the lanes of a masked access are.
struct Lanes {
    start: Value,
    /// For each lane, how many elements after the start it is; `None` if they follow each other.
    distances: Option<Value>,
    mask: Value,
    alignment: i64,
}

/// The operands that all masked accesses have.
struct Masked {
    op: Op,
    base: Value,
    indices: Vec<Value>,
    /// The index of each lane along the last dimension, from the start. `None` if it is the number of the lane.
    steps: Option<Value>,
    mask: Value,
}

impl Masked {
    fn locate(&self, c: &mut Converter) -> Result<Lanes> {
        if self.mask.ty(c).rank(c) != Some(1) {
            return Err(refusal(c, self.op, "run --lower-vector-ops first"));
        }
        let descriptor = Descriptor::of(c, self.base);
        let indices = folded(c, &self.indices);
        let start = descriptor.address(c, &indices);
        let stride = descriptor.layout.strides.last().copied().unwrap_or(Mixed::Static(1));
        let mask = c.value(self.mask);
        let ty = mask.ty(c).with_element(c, Type::INDEX);
        let mut distances = self.steps.map(|steps| {
            let steps = c.value(steps);
            c.resize_int(steps, Type::INDEX, Extension::Sign)
        });
        if stride != Mixed::Static(1) {
            let steps = distances.unwrap_or_else(|| vector::Step::build(c, ty).result(c));
            let stride = stride.to_value(c);
            let strides = vector::Broadcast::build(c, stride, ty).result(c);
            distances = Some(c.binary(MulI::DEF, steps, strides));
        }
        let element = self.base.ty(c).element_or_self(c);
        // The op's alignment is that of its start. It does not hold for each lane of a load that has become a gather.
        let is_spread = self.steps.is_none() && distances.is_some();
        let access = if is_spread { Access::plain(c, element) } else { access_of(c, self.op, element) };
        Ok(Lanes { start, distances, mask, alignment: access.alignment })
    }

    fn read(&self, c: &mut Converter, passthrough: Value) -> Result {
        let Lanes { start, distances, mask, alignment } = self.locate(c)?;
        let passthrough = c.value(passthrough);
        let padded = pad_lanes(c, passthrough);
        let loaded = match distances {
            Some(distances) => core::Gather::build(c, start, distances, mask, padded, alignment).result(c),
            None => core::MaskedLoad::build(c, start, mask, padded, alignment).result(c),
        };
        let ty = passthrough.ty(c);
        let result = unpad_lanes(c, loaded, ty);
        c.define_result(self.op, &[result]);
        Ok(())
    }

    fn write(&self, c: &mut Converter, value: Value) -> Result {
        let Lanes { start, distances, mask, alignment } = self.locate(c)?;
        let value = c.value(value);
        let padded = pad_lanes(c, value);
        match distances {
            Some(distances) => _ = core::Scatter::build(c, padded, start, distances, mask, alignment),
            None => _ = core::MaskedStore::build(c, padded, start, mask, alignment),
        }
        Ok(())
    }
}

fn masked_load(c: &mut Converter, op: MaskedLoad) -> Result {
    let access = Masked { op: *op, base: op.base(c), indices: op.indices(c).to_vec(), steps: None, mask: op.mask(c) };
    access.read(c, op.pass_thru(c))
}

fn masked_store(c: &mut Converter, op: MaskedStore) -> Result {
    let access = Masked { op: *op, base: op.base(c), indices: op.indices(c).to_vec(), steps: None, mask: op.mask(c) };
    access.write(c, op.value(c))
}

fn gather(c: &mut Converter, op: Gather) -> Result {
    let steps = Some(op.indices(c));
    let access = Masked { op: *op, base: op.base(c), indices: op.offsets(c).to_vec(), steps, mask: op.mask(c) };
    access.read(c, op.pass_thru(c))
}

fn scatter(c: &mut Converter, op: Scatter) -> Result {
    let steps = Some(op.indices(c));
    let access = Masked { op: *op, base: op.base(c), indices: op.offsets(c).to_vec(), steps, mask: op.mask(c) };
    access.write(c, op.value(c))
}
