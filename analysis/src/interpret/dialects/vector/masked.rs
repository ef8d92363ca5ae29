//! Accesses that touch only the lanes whose mask is set.

use tessir_dialects::vector::{CompressStore, ExpandLoad, Gather, Mask, Scatter, enclosing_mask, points};
use tessir_ir_core::Op;

use super::Compiled;
use crate::interpret::layout::{Dims, Layout};
use crate::interpret::{Compiler, Datum, Machine, Outcome, Slot, Step};

/// Which element of the base a lane stands for.
enum Addressing {
    /// The vector lies over the base's last dimensions.
    Box,
    /// The set lanes stand for consecutive elements.
    Compressed,
    /// Each lane has its distance from the start in this vector.
    Indexed(Slot),
}

/// The operands that the six ops share, in their order: base, start, any indices, mask, vector.
struct Access {
    base: Slot,
    start: Vec<Slot>,
    addressing: Addressing,
    mask: Slot,
    enclosing_mask: Option<Slot>,
    vector: Slot,
}

impl Access {
    fn new(c: &mut Compiler, op: Op) -> Self {
        let ir = c.ir();
        let operands = c.operands();
        let count = operands.len();
        let addressing = if Gather::cast(ir, op).is_some() || Scatter::cast(ir, op).is_some() {
            Addressing::Indexed(operands[count - 3])
        } else if ExpandLoad::cast(ir, op).is_some() || CompressStore::cast(ir, op).is_some() {
            Addressing::Compressed
        } else {
            Addressing::Box
        };
        let start = c.slots(op.operand_group(ir, 1));
        let enclosing_mask = enclosing_mask(ir, op).map(|mask| c.slot(mask));
        Self {
            base: operands[0],
            start,
            addressing,
            mask: operands[count - 2],
            enclosing_mask,
            vector: operands[count - 1],
        }
    }

    /// Each set lane, with the indices of its element.
    fn places(&self, m: &Machine) -> Outcome<Vec<(usize, Dims)>> {
        let start = m.indices(&self.start)?;
        let mask = m.tensor(self.mask)?;
        let mut places = Vec::new();
        for (lane, point) in points(mask.sizes()).enumerate() {
            if !is_set(m, self.enclosing_mask, lane)? || !is_set(m, Some(self.mask), lane)? {
                continue;
            }
            let indices = match self.addressing {
                Addressing::Box => moved(&start, &point),
                Addressing::Compressed => self.past(m, &start, places.len() as i64)?,
                Addressing::Indexed(distances) => {
                    self.past(m, &start, m.as_index(&m.tensor(distances)?.elements()[lane])?)?
                }
            };
            places.push((lane, indices));
        }
        Ok(places)
    }

    /// The indices of the element that lies `distance` past `start`. It is in another row only if the rows adjoin.
    fn past(&self, m: &Machine, start: &[i64], distance: i64) -> Outcome<Dims> {
        let sizes = m.sizes(self.base)?;
        let mut indices = moved(start, &[distance]);
        let packed = Layout::row_major(sizes);
        let has_gaps = matches!(m.get(self.base), Datum::MemRef(memref) if !memref.layout.has_strides_of(&packed));
        if has_gaps || packed.count() == 0 {
            return Ok(indices);
        }
        for dim in (1..indices.len()).rev() {
            indices[dim - 1] = indices[dim - 1].wrapping_add(indices[dim].div_euclid(sizes[dim]));
            indices[dim] = indices[dim].rem_euclid(sizes[dim]);
        }
        Ok(indices)
    }
}

/// `start`, moved in its last dimensions.
fn moved(start: &[i64], by: &[i64]) -> Dims {
    let mut indices = Dims::from(start);
    indices.iter_mut().rev().zip(by.iter().rev()).for_each(|(index, &by)| *index = index.wrapping_add(by));
    indices
}

pub(super) fn read<'ir>(c: &mut Compiler<'ir>, op: Op) -> Compiled<'ir> {
    let access = Access::new(c, op);
    Ok(Step::computing(c.result(), move |m| {
        let places = access.places(m)?;
        let mut vector = m.take_tensor(access.vector)?;
        for (lane, indices) in places {
            vector.elements[lane] = m.element(m.get(access.base), &indices)?;
        }
        Ok(vector.into_datum())
    }))
}

pub(super) fn write<'ir>(c: &mut Compiler<'ir>, op: Op) -> Compiled<'ir> {
    let access = Access::new(c, op);
    let result = c.results().pop();
    Ok(Step::new(move |m| {
        let places = access.places(m)?;
        let lanes = m.take_tensor(access.vector)?.elements;
        let mut writes = places.into_iter().map(|(lane, indices)| (indices, lanes[lane].clone()));
        let Some(result) = result else {
            return writes.try_for_each(|(indices, value)| m.store(access.base, &indices, value));
        };
        let mut tensor = m.take_tensor(access.base)?;
        for (indices, value) in writes {
            let position = m.position_in(&tensor, &indices)?;
            tensor.elements[position] = value;
        }
        m.set(result, tensor.into_datum());
        Ok(())
    }))
}

/// Whether `mask` lets a lane take part. No mask lets all.
pub(super) fn is_set(m: &Machine, mask: Option<Slot>, lane: usize) -> Outcome<bool> {
    mask.map_or(Ok(true), |mask| Ok(!m.as_int(&m.tensor(mask)?.elements()[lane])?.is_zero()))
}

/// The op within heeds the mask itself.
pub(super) fn mask<'ir>(c: &mut Compiler<'ir>, op: Mask) -> Compiled<'ir> {
    let ir = c.ir();
    let mask = c.slot(op.mask(ir));
    let pass_thru = op.pass_thru(ir).map(|value| c.slot(value));
    let body = c.region(op.regions(ir)[0]);
    let results = c.results();
    Ok(Step::new(move |m| {
        body.run_into(m, &results)?;
        let Some(pass_thru) = pass_thru else { return Ok(()) };
        let mut vector = m.take_tensor(pass_thru)?;
        for (lane, computed) in m.tensor(results[0])?.elements().iter().enumerate() {
            if is_set(m, Some(mask), lane)? {
                vector.elements[lane].clone_from(computed);
            }
        }
        m.set(results[0], vector.into_datum());
        Ok(())
    }))
}
