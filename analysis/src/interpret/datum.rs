//! The values that a running program holds.

use std::sync::Arc;

use tessir_ir_core::{ApFloat, ApInt, Attr, AttrKind, Context, Op, Scalar, Type};

use super::layout::{Dims, Layout, element_count};
use super::memory::BufferId;
use crate::array::Array;

/// A value at run time. `==` compares bits.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Datum {
    /// An integer, index or float.
    Scalar(Scalar),
    /// The real and the imaginary part of a complex number.
    Complex(Arc<[ApFloat; 2]>),
    /// Poison, or what memory holds before it is written, with the op that made it. It spreads through arithmetic, and
    /// is an error only once it is printed or decides a branch or an address.
    Undefined(Op),
    /// A tensor or vector.
    Tensor(Arc<Tensor>),
    /// A view of a buffer.
    MemRef(Arc<MemRef>),
    /// A function.
    Function(Op),
}

impl<T: Into<Scalar>> From<T> for Datum {
    #[inline]
    fn from(value: T) -> Self {
        Self::Scalar(value.into())
    }
}

impl Datum {
    /// An `index`.
    #[inline]
    pub fn index(value: i64) -> Self {
        ApInt::from_i64(64, value).into()
    }

    /// A complex number.
    pub fn complex(real: ApFloat, imaginary: ApFloat) -> Self {
        Self::Complex(Arc::new([real, imaginary]))
    }

    /// The real and the imaginary part, if this is a complex number.
    pub fn as_complex(&self) -> Option<[ApFloat; 2]> {
        if let Self::Complex(parts) = self { Some(**parts) } else { None }
    }

    /// The real number, if this is one.
    #[inline]
    pub fn as_scalar(&self) -> Option<&Scalar> {
        if let Self::Scalar(scalar) = self { Some(scalar) } else { None }
    }

    /// The tensor or vector, if this is one.
    #[inline]
    pub fn as_tensor(&self) -> Option<&Tensor> {
        if let Self::Tensor(tensor) = self { Some(tensor) } else { None }
    }

    /// The sizes of a tensor, vector or memref.
    pub fn sizes(&self) -> Option<&[i64]> {
        match self {
            Self::Tensor(tensor) => Some(tensor.sizes()),
            Self::MemRef(memref) => Some(memref.sizes()),
            _ => None,
        }
    }

    /// The value of a number, or of a dense or sparse constant of numbers whose contents are at hand.
    pub(super) fn from_attr(cx: &Context, attr: Attr) -> Option<Self> {
        if let Some(scalar) = attr.as_scalar(cx) {
            return Some(scalar.into());
        }
        let ty = attr.ty(cx)?;
        let sizes = static_sizes(cx, ty)?;
        let tensor = match *attr.kind(cx) {
            AttrKind::Sparse { indices, values, .. } => Tensor::new(&sizes, scattered(cx, ty, indices, values)?)?,
            _ => Tensor::from_array(&Array::from_attr(cx, attr)?.view()),
        };
        Some(tensor.into_datum())
    }
}

/// The sizes of a type that has a static shape.
pub(super) fn static_sizes(cx: &Context, ty: Type) -> Option<Dims> {
    ty.shape(cx)?.iter().map(|size| size.fixed()).collect()
}

/// All elements of a sparse constant.
fn scattered(cx: &Context, ty: Type, indices: Attr, values: Attr) -> Option<Vec<Datum>> {
    let layout = Layout::row_major(&static_sizes(cx, ty)?);
    let mut elements = vec![Scalar::from_le_bytes(cx, ty.element(cx)?, &[])?.into(); layout.count() as usize];
    let coordinates: Vec<_> = indices.as_elements(cx)?.iter().filter_map(|at| at.as_int()?.to_i64()).collect();
    let rank = layout.sizes.len();
    let values: Vec<Scalar> = values.as_elements(cx)?.iter().collect();
    // Of two values for one element, MLIR takes the first.
    for (row, value) in values.into_iter().enumerate().rev() {
        let position = layout.position(coordinates.get(row * rank..)?)?;
        *elements.get_mut(position as usize)? = value.into();
    }
    Some(elements)
}

/// The value of a tensor or vector.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tensor {
    /// Always row-major.
    pub(super) layout: Layout,
    pub(super) elements: Vec<Datum>,
}

impl Tensor {
    /// A tensor of these elements in row-major order, if their number fits the sizes.
    pub fn new(sizes: &[i64], elements: Vec<Datum>) -> Option<Self> {
        let fits = sizes.iter().all(|&size| size >= 0) && element_count(sizes) == elements.len() as i64;
        fits.then(|| Self { layout: Layout::row_major(sizes), elements })
    }

    /// The size of each dimension.
    pub fn sizes(&self) -> &[i64] {
        &self.layout.sizes
    }

    pub(super) fn shape(&self) -> Vec<usize> {
        self.sizes().iter().map(|&size| size as usize).collect()
    }

    /// The elements, in row-major order.
    pub fn elements(&self) -> &[Datum] {
        &self.elements
    }

    /// The tensor as a value.
    pub fn into_datum(self) -> Datum {
        Datum::Tensor(Arc::new(self))
    }

    /// The elements of `part`, a slice of this tensor's layout.
    pub(super) fn gather(&self, part: &Layout) -> Self {
        let elements = part.positions().map(|position| self.elements[position as usize].clone()).collect();
        Self { layout: Layout::row_major(&part.sizes), elements }
    }

    /// Overwrites `part`, a slice of this tensor's layout, with `source`.
    pub(super) fn scatter(&mut self, part: &Layout, source: &[Datum]) {
        for (position, element) in part.positions().zip(source) {
            self.elements[position as usize].clone_from(element);
        }
    }
}

/// The value of a memref: a view of a buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemRef {
    pub(super) buffer: BufferId,
    pub(super) layout: Layout,
    /// Set if the buffer holds bytes and the view wider elements.
    pub(super) overlay: Option<Overlay>,
}

/// How a `memref.view` lays its elements over a buffer of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Overlay {
    pub(super) element: Type,
    pub(super) element_size: i64,
    pub(super) first_byte: i64,
}

impl MemRef {
    /// The size of each dimension.
    pub fn sizes(&self) -> &[i64] {
        &self.layout.sizes
    }

    /// Another view of the same elements.
    pub(super) fn with_layout(&self, layout: Layout) -> Self {
        Self { buffer: self.buffer, layout, overlay: self.overlay }
    }

    pub(super) fn into_datum(self) -> Datum {
        Datum::MemRef(Arc::new(self))
    }
}
