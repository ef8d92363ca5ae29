//! Indices that are either part of an op or operands of it.

use tessir_ir_core::{Context, Extent, Folded, Ir, Op, Result, Type, Value};

use super::is_valid_shape;

/// An offset, size or stride: a number, or a value of type `index`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mixed {
    /// Known when the program is compiled.
    Static(i64),
    /// Known when it runs.
    Dynamic(Value),
}

impl From<i64> for Mixed {
    fn from(number: i64) -> Self {
        Self::Static(number)
    }
}

impl From<Value> for Mixed {
    fn from(value: Value) -> Self {
        Self::Dynamic(value)
    }
}

impl Mixed {
    /// The number, if it is static.
    pub fn as_static(self) -> Option<i64> {
        if let Self::Static(number) = self { Some(number) } else { None }
    }

    /// The value, if it is dynamic.
    pub fn as_dynamic(self) -> Option<Value> {
        if let Self::Dynamic(value) = self { Some(value) } else { None }
    }

    /// What a type says of it.
    pub fn extent(self) -> Extent {
        self.as_static().into()
    }

    /// The number, if it is static or the result of a constant op.
    pub fn constant(self, ir: &Ir) -> Option<i64> {
        match self {
            Self::Static(number) => Some(number),
            Self::Dynamic(value) => value.constant_int(ir).and_then(|number| Extent::new(number).fixed()),
        }
    }

    /// The same, but static if it is the result of a constant op.
    #[must_use]
    pub fn folded(self, ir: &Ir) -> Self {
        self.constant(ir).map_or(self, Self::Static)
    }

    /// As [`Mixed::folded`], for a size or an offset: a negative one stays dynamic, as no op may spell it.
    #[must_use]
    pub fn folded_size(self, ir: &Ir) -> Self {
        self.constant(ir).filter(|&number| number >= 0).map_or(self, Self::Static)
    }

    /// What a folder gives for a result that is this index.
    pub(crate) fn to_folded(self, cx: &Context) -> Folded {
        match self {
            Self::Static(number) => cx.index_attr(number).into(),
            Self::Dynamic(value) => value.into(),
        }
    }

    /// The list that an op stores as `entries`, with the next of `operands` for each dynamic one.
    pub fn join(entries: &[i64], operands: &[Value]) -> Vec<Self> {
        Self::fill(entries.iter().map(|&entry| Extent::new(entry)), operands)
    }

    /// The operands and the entries by which an op stores `list`.
    pub fn split(list: &[Self]) -> (Vec<Value>, Vec<i64>) {
        (Self::operands(list), list.iter().map(|item| item.extent().raw()).collect())
    }

    /// The dynamic items of `list`.
    pub fn operands(list: &[Self]) -> Vec<Value> {
        list.iter().filter_map(|item| item.as_dynamic()).collect()
    }

    /// The sizes of the ranked type `ty`, with the next of `dynamic_sizes` for each `?`.
    pub fn sizes(cx: &Context, ty: Type, dynamic_sizes: &[Value]) -> Vec<Self> {
        Self::fill(ty.shape(cx).unwrap_or_default().iter().copied(), dynamic_sizes)
    }

    /// As [`Mixed::sizes`], with the results of constant ops made static; `None` if that gives no better shape.
    pub(crate) fn sharper_sizes(ir: &Ir, ty: Type, dynamic_sizes: &[Value]) -> Option<Vec<Self>> {
        if dynamic_sizes.iter().all(|&size| Self::from(size).folded_size(ir).as_static().is_none()) {
            return None;
        }
        let sizes: Vec<_> = Self::sizes(ir, ty, dynamic_sizes).into_iter().map(|size| size.folded_size(ir)).collect();
        is_valid_shape(&Self::shape(&sizes)).then_some(sizes)
    }

    /// The shape that has `sizes`.
    pub fn shape(sizes: &[Self]) -> Vec<Extent> {
        sizes.iter().map(|size| size.extent()).collect()
    }

    /// Checks that `op` has one of `operands` for each dynamic one of `entries`, which are `what`, such as "size".
    pub fn verify_list(ir: &Ir, op: Op, what: &str, entries: &[i64], operands: &[Value]) -> Result {
        let wanted = entries.iter().filter(|&&entry| Extent::new(entry).is_dynamic()).count();
        let found = operands.len();
        op.require(ir, wanted == found, format_args!("expected {wanted} dynamic {what} values, got {found}"))
    }

    fn fill(extents: impl Iterator<Item = Extent>, operands: &[Value]) -> Vec<Self> {
        let mut operands = operands.iter().copied().map(Self::Dynamic);
        extents.filter_map(|extent| extent.fixed().map(Self::Static).or_else(|| operands.next())).collect()
    }
}
