//! Values to and from [arrays](crate::array).

use super::layout::{Dims, Layout};
use super::{Datum, Tensor};
use crate::array::{Array, ArrayView, ElementType, Number};

impl Datum {
    fn from_number(number: Number) -> Self {
        match number {
            Number::Real(scalar) => scalar.into(),
            Number::Complex([real, imaginary]) => Self::complex(real, imaginary),
        }
    }

    pub(super) fn to_number(&self) -> Option<Number> {
        match self {
            Self::Scalar(scalar) => Some(Number::Real(scalar.clone())),
            _ => self.as_complex().map(Number::Complex),
        }
    }

    /// The value, whose numbers have the type `element`, with 0 for each one that is undefined.
    pub(super) fn to_array(&self, element: ElementType) -> Option<Array> {
        match self {
            Self::Tensor(tensor) => {
                Some(Array::from_numbers(element, &tensor.shape(), tensor.elements.iter().map(Self::to_number)))
            }
            Self::Scalar(_) | Self::Complex(_) | Self::Undefined(_) => {
                Some(Array::from_numbers(element, &[], [self.to_number()]))
            }
            _ => None,
        }
    }
}

impl Tensor {
    pub(super) fn from_array(array: &ArrayView) -> Self {
        let sizes: Dims = array.shape().iter().map(|&size| size as i64).collect();
        Self { layout: Layout::row_major(&sizes), elements: array.numbers().map(Datum::from_number).collect() }
    }
}
