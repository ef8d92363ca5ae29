//! Slices whose bounds are linear in the values of the program, so that they can be composed and compared.

use std::rc::Rc;

use tessir_dialects::shaped::Slice;
use tessir_ir_core::{Extent, Ir, Linear, Value};

use crate::access::linear_form;

/// The indices `offset`, `offset + stride` and so on, `size` of them.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Progression {
    offset: Linear<Value>,
    size: Linear<Value>,
    stride: Linear<Value>,
}

impl Progression {
    fn new(offset: Linear<Value>, size: Linear<Value>, stride: Linear<Value>) -> Self {
        let stride = if size.as_constant() == Some(1) { 1.into() } else { stride };
        Self { offset, size, stride }
    }

    /// One past the last index, if the indices ascend.
    fn end(&self) -> Option<Linear<Value>> {
        let stride = self.stride.as_constant().filter(|&stride| stride > 0)?;
        self.offset.clone().plus_multiple(&self.size, stride)?.plus(1 - stride)
    }

    fn precedes(&self, other: &Self) -> Option<bool> {
        other.end()?;
        Some(other.offset.offset_from(&self.end()?)? >= 0)
    }

    fn interleaves(&self, other: &Self) -> Option<bool> {
        let stride = self.stride.as_constant().filter(|&stride| stride > 1 && self.stride == other.stride)?;
        Some(other.offset.offset_from(&self.offset)? % stride != 0)
    }

    fn is_disjoint_from(&self, other: &Self) -> bool {
        [self.precedes(other), other.precedes(self), self.interleaves(other)].contains(&Some(true))
    }

    fn contains(&self, other: &Self) -> bool {
        let surrounds =
            || Some(other.offset.offset_from(&self.offset)? >= 0 && self.end()?.offset_from(&other.end()?)? >= 0);
        self == other || (self.stride.as_constant() == Some(1) && surrounds() == Some(true))
    }

    fn symbols(&self) -> impl Iterator<Item = Value> {
        [&self.offset, &self.size, &self.stride].into_iter().flat_map(Linear::terms).map(|&(symbol, _)| symbol)
    }
}

/// A progression of indices in each dimension of a tensor. All answers are "no" unless "yes" is certain.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Window(Rc<[Progression]>);

impl Window {
    pub(super) fn new(ir: &Ir, slice: &Slice) -> Self {
        let linear = |bound| linear_form(ir, bound);
        let bounds = slice.offsets.iter().zip(&slice.sizes).zip(&slice.strides);
        Self(
            bounds
                .map(|((&offset, &size), &stride)| Progression::new(linear(offset), linear(size), linear(stride)))
                .collect(),
        )
    }

    pub(super) fn rank(&self) -> usize {
        self.0.len()
    }

    /// The window that `inner`, a window into this one, is in the whole tensor.
    pub(super) fn compose(&self, inner: &Self) -> Option<Self> {
        let compose = |(outer, inner): (&Progression, &Progression)| {
            let stride = outer.stride.as_constant()?;
            let offset = outer.offset.clone().plus_multiple(&inner.offset, stride)?;
            Some(Progression::new(offset, inner.size.clone(), inner.stride.times(&outer.stride)?))
        };
        self.0.iter().zip(inner.0.iter()).map(compose).collect::<Option<_>>().map(Self)
    }

    /// Whether the window is all of a tensor of this shape.
    pub(super) fn is_whole(&self, shape: &[Extent]) -> bool {
        let is_whole = |indices: &Progression, size: i64| *indices == Progression::new(0.into(), size.into(), 1.into());
        self.0.iter().zip(shape).all(|(indices, size)| size.fixed().is_some_and(|size| is_whole(indices, size)))
    }

    pub(super) fn is_disjoint_from(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0.iter()).any(|(ours, theirs)| ours.is_disjoint_from(theirs))
    }

    pub(super) fn contains(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0.iter()).all(|(ours, theirs)| ours.contains(theirs))
    }

    /// The values on which the bounds depend.
    pub(super) fn symbols(&self) -> impl Iterator<Item = Value> {
        self.0.iter().flat_map(Progression::symbols)
    }

    /// Whether the window never meets itself when `counter` grows by `step` and only the `is_fixed` values stay.
    pub(super) fn is_disjoint_across_iterations(
        &self,
        counter: Value,
        step: i64,
        is_fixed: impl Fn(Value) -> bool,
    ) -> bool {
        let clears = |indices: &Progression| {
            let width = indices.end()?.offset_from(&indices.offset)?;
            let advance = indices.offset.coefficient(&counter).checked_mul(step)?.checked_abs()?;
            Some(advance >= width && indices.symbols().all(|symbol| symbol == counter || is_fixed(symbol)))
        };
        self.0.iter().any(|indices| clears(indices) == Some(true))
    }
}
