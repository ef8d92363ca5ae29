//! What the models of tensors and memrefs share: sizes, slices and reshapes.

use tessir_dialects::shaped::{Mixed, Reassociation, Slice};
use tessir_ir_core::{Extent, Op, Type, Value};

use super::Compiled;
use crate::interpret::layout::{Dims, Layout, element_count};
use crate::interpret::{Compiler, Datum, Machine, Outcome, Slot, Step};

/// A list of indices, of which some are fixed and some are operands.
pub(super) struct Numbers {
    fixed: Dims,
    /// Each with its position in the list.
    operands: Vec<(usize, Slot)>,
}

impl Numbers {
    pub(super) fn of(c: &mut Compiler, list: &[Mixed]) -> Self {
        let operands = list.iter().enumerate().filter_map(|(at, entry)| Some((at, c.slot(entry.as_dynamic()?))));
        Self { operands: operands.collect(), fixed: list.iter().map(|entry| entry.as_static().unwrap_or(0)).collect() }
    }

    /// The list as ops store it, with the next of `operands` for each dynamic entry.
    pub(super) fn new(c: &mut Compiler, entries: &[i64], operands: &[Value]) -> Self {
        Self::of(c, &Mixed::join(entries, operands))
    }

    /// The sizes of `result`.
    pub(super) fn sizes(c: &mut Compiler, result: Value, dynamic_sizes: &[Value]) -> Self {
        Self::of(c, &Mixed::sizes(c.ir(), result.ty(c.ir()), dynamic_sizes))
    }

    pub(super) fn get(&self, m: &Machine) -> Outcome<Dims> {
        let mut numbers = self.fixed.clone();
        for &(position, operand) in &self.operands {
            numbers[position] = m.index(operand)?;
        }
        Ok(numbers)
    }
}

/// The offsets, sizes and strides of an op.
pub(super) struct Window([Numbers; 3]);

impl Window {
    pub(super) fn new(c: &mut Compiler, op: Op) -> Self {
        let Slice { offsets, sizes, strides } = Slice::of(c.ir(), op);
        Self([offsets, sizes, strides].map(|list| Numbers::of(c, &list)))
    }

    pub(super) fn get(&self, m: &Machine) -> Outcome<[Dims; 3]> {
        Ok([self.0[0].get(m)?, self.0[1].get(m)?, self.0[2].get(m)?])
    }

    /// The part of `whole` that the window shows.
    pub(super) fn within(&self, m: &Machine, whole: &Layout) -> Outcome<Layout> {
        let [offsets, sizes, strides] = self.get(m)?;
        whole.slice(&offsets, &sizes, &strides).ok_or_else(|| {
            let bounds = &whole.sizes;
            m.fault(format_args!("is out of bounds: the slice {offsets:?} {sizes:?} {strides:?} of size {bounds:?}"))
        })
    }
}

/// The sizes that are left when each group of dimensions becomes one.
pub(super) fn collapsed_sizes(groups: &Reassociation, sizes: &[i64]) -> Dims {
    groups.groups().map(|group| element_count(&sizes[group])).collect()
}

impl Machine<'_> {
    /// Checks that `sizes` are those of a value of type `ty`.
    pub(super) fn require_shape(&self, sizes: &[i64], ty: Type) -> Outcome {
        let fits = |shape: &[Extent]| {
            shape.len() == sizes.len()
                && shape.iter().zip(sizes).all(|(it, &size)| it.is_compatible_with(Extent::new(size)))
        };
        if ty.shape(self.ir).is_none_or(fits) && sizes.iter().all(|&size| size >= 0) {
            return Ok(());
        }
        Err(self.fault(format_args!("gives a value of size {sizes:?} the type '{}'", ty.to_text(self.ir))))
    }

    pub(super) fn require_sizes(&self, found: &[i64], wanted: &[i64]) -> Outcome {
        if found == wanted {
            Ok(())
        } else {
            Err(self.fault(format_args!("needs size {wanted:?}, but is given {found:?}")))
        }
    }

    /// The new sizes of a value of size `old`, as a list of integers holds them.
    pub(super) fn reshaped_sizes(&self, old: &[i64], list: &[Datum], ty: Type) -> Outcome<Dims> {
        let sizes: Dims = list.iter().map(|size| self.as_index(size)).collect::<Outcome<_>>()?;
        self.require_shape(&sizes, ty)?;
        self.require_sizes(&[element_count(&sizes)], &[element_count(old)]).map(|()| sizes)
    }
}

pub(super) fn dim<'ir>(c: &mut Compiler<'ir>, _: Op) -> Compiled<'ir> {
    let operands = c.operands();
    Ok(Step::computing(c.result(), move |m| {
        let sizes = m.sizes(operands[0])?;
        let dim = m.index(operands[1])?;
        let size = sizes.get(dim as usize).map(|&size| Datum::index(size));
        size.ok_or_else(|| m.fault(format_args!("asks for dimension {dim} of a value of rank {}", sizes.len())))
    }))
}

pub(super) fn rank<'ir>(c: &mut Compiler<'ir>, _: Op) -> Compiled<'ir> {
    let source = c.operands()[0];
    Ok(Step::computing(c.result(), move |m| Ok(Datum::index(m.sizes(source)?.len() as i64))))
}

/// An op whose operands are a tensor or memref, and the indices of the element that is its result.
pub(super) fn element<'ir>(c: &mut Compiler<'ir>, _: Op) -> Compiled<'ir> {
    let operands = c.operands();
    Ok(Step::computing(c.result(), move |m| m.element(m.get(operands[0]), &m.indices(&operands[1..])?)))
}
