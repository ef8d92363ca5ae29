//! Accesses to memrefs and tensors.

use tessir_dialects::vector::*;
use tessir_ir_core::affine::AffineMap;
use tessir_ir_core::{Attr, Ir, Op, Type, Value};

use super::Compiled;
use crate::interpret::datum::static_sizes;
use crate::interpret::layout::{Dims, for_each_point};
use crate::interpret::{Compiler, Datum, Machine, Outcome, Slot, Step, Tensor};

/// How a vector lies over a memref or tensor.
pub(in crate::interpret::dialects) struct Access {
    base: Slot,
    vector_sizes: Dims,
    /// For each of the vector's leading dimensions, the dimension of the base that it runs along, if any. The
    /// vector's other dimensions are those of an element.
    along: Vec<Option<usize>>,
    /// The dimensions of the base in which what is out of bounds is skipped.
    clipped: Vec<usize>,
    /// The op's own mask, and that of a `vector.mask` around it.
    masks: Vec<Slot>,
}

impl Access {
    /// An access along the base's last dimensions.
    pub(in crate::interpret::dialects) fn plain(c: &mut Compiler, base: Value, vector: Type) -> Self {
        let ir = c.ir();
        let rank = base.ty(ir).rank(ir).unwrap_or(0);
        let vector_sizes = static_sizes(ir, vector).unwrap_or_default();
        let leading = if base.ty(ir).element(ir) == Some(vector) { 0 } else { vector_sizes.len() };
        let along = (0..leading).map(|dim| (rank + dim).checked_sub(leading)).collect();
        Self { base: c.slot(base), vector_sizes, along, clipped: Vec::new(), masks: Vec::new() }
    }

    fn permuted(self, ir: &Ir, map: AffineMap, in_bounds: &[Attr], masks: Vec<Slot>) -> Self {
        let along: Vec<_> = map.results(ir).iter().map(|result| result.as_dim(ir)).collect();
        let unproven = along.iter().zip(in_bounds).filter(|&(_, &is_inside)| is_inside != Attr::TRUE);
        let clipped = unproven.filter_map(|(&dim, _)| dim);
        Self { clipped: clipped.collect(), along, masks, ..self }
    }

    /// The indices in the base of each part of the vector; `None` for a part that is masked or clipped.
    fn places(&self, m: &mut Machine, start: &[i64]) -> Outcome<Vec<Option<Dims>>> {
        let mut places = Vec::with_capacity(m.reserve(&self.vector_sizes)?);
        let bounds = m.sizes(self.base)?;
        for_each_point(&self.vector_sizes[..self.along.len()], |point| {
            let mut moves: Vec<_> = self.along.iter().zip(point).filter_map(|(dim, &by)| Some(((*dim)?, by))).collect();
            // A mask has the order of the base's dimensions, not that of the vector's.
            moves.sort_unstable();
            let mut indices = Dims::from(start);
            moves.iter().for_each(|&(dim, by)| indices[dim] = indices[dim].wrapping_add(by));
            let mut is_active = self.clipped.iter().all(|&dim| indices[dim] < bounds[dim]);
            for &mask in &self.masks {
                let lane: Dims = moves.iter().map(|&(_, by)| by).collect();
                is_active &= !m.as_int(&m.element(m.get(mask), &lane)?)?.is_zero();
            }
            places.push(is_active.then_some(indices));
            Ok(())
        })?;
        Ok(places)
    }

    /// The sizes of the part of the vector that one element of the base holds.
    fn part_sizes(&self) -> &[i64] {
        &self.vector_sizes[self.along.len()..]
    }

    pub(in crate::interpret::dialects) fn read(
        &self,
        m: &mut Machine,
        start: &[i64],
        padding: Option<Slot>,
    ) -> Outcome<Datum> {
        let mut elements = Vec::new();
        for place in self.places(m, start)? {
            let part = match (place, padding) {
                (Some(indices), _) => m.element(m.get(self.base), &indices)?,
                (None, padding) => padding.map_or(Datum::Undefined(m.current), |padding| m.get(padding).clone()),
            };
            match part {
                Datum::Tensor(part) => elements.extend_from_slice(part.elements()),
                part => elements.resize(elements.len() + self.part_sizes().iter().product::<i64>() as usize, part),
            }
        }
        let vector = Tensor::new(&self.vector_sizes, elements);
        vector.map(Tensor::into_datum).ok_or_else(|| m.unsupported("it reinterprets the elements"))
    }

    /// Gives the changed tensor, if the base is one.
    pub(in crate::interpret::dialects) fn write(
        &self,
        m: &mut Machine,
        start: &[i64],
        vector: Slot,
    ) -> Outcome<Option<Datum>> {
        let places = self.places(m, start)?;
        let part = |elements: &[Datum]| match Tensor::new(self.part_sizes(), elements.to_vec()) {
            Some(part) if !part.sizes().is_empty() => part.into_datum(),
            _ => elements[0].clone(),
        };
        let elements = m.tensor(vector)?.elements();
        let parts: Vec<_> = elements.chunks(elements.len() / places.len()).map(part).collect();
        let mut writes = places.into_iter().zip(parts).filter_map(|(place, part)| Some((place?, part)));
        if let Datum::MemRef(_) = m.get(self.base) {
            writes.try_for_each(|(indices, part)| m.store(self.base, &indices, part))?;
            return Ok(None);
        }
        let mut tensor = m.take_tensor(self.base)?;
        for (indices, part) in writes {
            let position = m.position_in(&tensor, &indices)?;
            tensor.elements[position] = part;
        }
        Ok(Some(tensor.into_datum()))
    }
}

pub(super) fn load<'ir>(c: &mut Compiler<'ir>, load: Load) -> Compiled<'ir> {
    let ir = c.ir();
    let access = Access::plain(c, load.base(ir), load.result(ir).ty(ir));
    let start = c.slots(load.indices(ir));
    Ok(Step::computing(c.result(), move |m| access.read(m, &m.indices(&start)?, None)))
}

pub(super) fn store<'ir>(c: &mut Compiler<'ir>, store: Store) -> Compiled<'ir> {
    let ir = c.ir();
    let access = Access::plain(c, store.base(ir), store.value(ir).ty(ir));
    let start = c.slots(store.indices(ir));
    let vector = c.slot(store.value(ir));
    Ok(Step::new(move |m| access.write(m, &m.indices(&start)?, vector).map(drop)))
}

fn masks(c: &mut Compiler, op: Op, own: Option<Value>) -> Vec<Slot> {
    own.into_iter().chain(enclosing_mask(c.ir(), op)).map(|mask| c.slot(mask)).collect()
}

pub(super) fn transfer_read<'ir>(c: &mut Compiler<'ir>, read: TransferRead) -> Compiled<'ir> {
    let ir = c.ir();
    let start = c.slots(read.indices(ir));
    let padding = c.slot(read.padding(ir));
    let masks = masks(c, *read, read.mask(ir));
    let access = Access::plain(c, read.base(ir), read.result(ir).ty(ir));
    let access = access.permuted(ir, read.permutation_map(ir), read.in_bounds(ir), masks);
    Ok(Step::computing(c.result(), move |m| access.read(m, &m.indices(&start)?, Some(padding))))
}

pub(super) fn transfer_write<'ir>(c: &mut Compiler<'ir>, write: TransferWrite) -> Compiled<'ir> {
    let ir = c.ir();
    let start = c.slots(write.indices(ir));
    let vector = c.slot(write.value(ir));
    let masks = masks(c, *write, write.mask(ir));
    let access = Access::plain(c, write.base(ir), write.value(ir).ty(ir));
    let access = access.permuted(ir, write.permutation_map(ir), write.in_bounds(ir), masks);
    let results = c.results();
    Ok(Step::new(move |m| {
        let changed = access.write(m, &m.indices(&start)?, vector)?;
        results.iter().zip(changed).for_each(|(&result, tensor)| m.set(result, tensor));
        Ok(())
    }))
}
