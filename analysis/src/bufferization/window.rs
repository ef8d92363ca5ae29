//! Slices whose bounds are linear in the values of the program, so that they can be composed and compared.
//!
//! `[%i + 4] [4] [1]` and `[%i] [4] [1]` are disjoint whatever `%i` is, as their bounds differ by constants.

use std::rc::Rc;

use tessir_dialects::shaped::Slice;
use tessir_ir_core::{Extent, Ir, Linear, Value};

use crate::access::linear_form;

/// An offset, a size or a stride. Most are constants, and a [`Linear`] form is several times as large.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Bound {
    Constant(i64),
    /// It has at least one term.
    Variable(Box<Linear<Value>>),
}

impl From<Linear<Value>> for Bound {
    fn from(form: Linear<Value>) -> Self {
        form.as_constant().map_or_else(|| Self::Variable(form.into()), Self::Constant)
    }
}

impl Bound {
    fn as_constant(&self) -> Option<i64> {
        if let Self::Constant(constant) = *self { Some(constant) } else { None }
    }

    fn linear(&self) -> Linear<Value> {
        match self {
            Self::Constant(constant) => (*constant).into(),
            Self::Variable(form) => (**form).clone(),
        }
    }

    fn terms(&self) -> &[(Value, i64)] {
        if let Self::Variable(form) = self { form.terms() } else { &[] }
    }
}

/// The indices `offset`, `offset + stride` and so on, `size` of them.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Progression {
    offset: Bound,
    size: Bound,
    stride: Bound,
}

impl Progression {
    fn new(offset: Bound, size: Bound, stride: Bound) -> Self {
        let stride = if size.as_constant() == Some(1) { Bound::Constant(1) } else { stride };
        Self { offset, size, stride }
    }

    fn start(&self) -> Linear<Value> {
        self.offset.linear()
    }

    /// One past the last index, if the indices ascend.
    fn end(&self) -> Option<Linear<Value>> {
        let stride = self.stride.as_constant().filter(|&stride| stride > 0)?;
        self.start().plus_multiple(&self.size.linear(), stride)?.plus(1 - stride)
    }

    fn precedes(&self, other: &Self) -> Option<bool> {
        // If the other's indices may descend, its start is not its least index.
        other.end()?;
        Some(other.start().offset_from(&self.end()?)? >= 0)
    }

    fn interleaves(&self, other: &Self) -> Option<bool> {
        let stride = self.stride.as_constant()?;
        Some(stride > 1 && self.stride == other.stride && other.start().offset_from(&self.start())? % stride != 0)
    }

    fn surrounds(&self, other: &Self) -> Option<bool> {
        Some(other.start().offset_from(&self.start())? >= 0 && self.end()?.offset_from(&other.end()?)? >= 0)
    }

    fn is_disjoint_from(&self, other: &Self) -> bool {
        [self.precedes(other), other.precedes(self), self.interleaves(other)].contains(&Some(true))
    }

    fn contains(&self, other: &Self) -> bool {
        self == other || (self.stride.as_constant() == Some(1) && self.surrounds(other) == Some(true))
    }

    /// Whether these are the indices from 0 to below `size`.
    fn is_whole(&self, size: i64) -> bool {
        [&self.offset, &self.size, &self.stride].map(Bound::as_constant) == [Some(0), Some(size), Some(1)]
    }

    fn symbols(&self) -> impl Iterator<Item = Value> {
        [&self.offset, &self.size, &self.stride].into_iter().flat_map(Bound::terms).map(|&(symbol, _)| symbol)
    }
}

/// A progression of indices in each dimension of a tensor. All answers are "no" unless "yes" is certain.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Window(Rc<[Progression]>);

impl Window {
    pub(super) fn new(ir: &Ir, slice: &Slice) -> Self {
        let bound = |index| Bound::from(linear_form(ir, index));
        let progression = |((&offset, &size), &stride)| Progression::new(bound(offset), bound(size), bound(stride));
        Self(slice.offsets.iter().zip(&slice.sizes).zip(&slice.strides).map(progression).collect())
    }

    pub(super) fn rank(&self) -> usize {
        self.0.len()
    }

    /// The window that `inner`, a window into this one, is in the whole tensor.
    pub(super) fn compose(&self, inner: &Self) -> Option<Self> {
        let compose = |(outer, inner): (&Progression, &Progression)| {
            let stride = outer.stride.as_constant()?;
            let offset = outer.start().plus_multiple(&inner.start(), stride)?;
            let stride = inner.stride.linear().times(&stride.into())?;
            Some(Progression::new(offset.into(), inner.size.clone(), stride.into()))
        };
        self.0.iter().zip(inner.0.iter()).map(compose).collect::<Option<_>>().map(Self)
    }

    /// Whether the window is all of a tensor of this shape.
    pub(super) fn is_whole(&self, shape: &[Extent]) -> bool {
        self.0.iter().zip(shape).all(|(indices, size)| size.fixed().is_some_and(|size| indices.is_whole(size)))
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
            let width = indices.end()?.offset_from(&indices.start())?;
            let advance = indices.start().coefficient(&counter).checked_mul(step)?.checked_abs()?;
            Some(advance >= width && indices.symbols().all(|symbol| symbol == counter || is_fixed(symbol)))
        };
        self.0.iter().any(|indices| clears(indices) == Some(true))
    }
}
