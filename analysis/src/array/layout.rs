//! Where the elements of an array lie in its memory.

use smallvec::SmallVec;

use super::{ArrayError, Result};

type Strides = SmallVec<[isize; 4]>;

/// The element at `indices` lies at `offset + indices · strides`. A layout without elements has the offset 0.
#[derive(Clone)]
pub(super) struct Layout {
    pub(super) shape: SmallVec<[usize; 4]>,
    pub(super) strides: Strides,
    pub(super) offset: usize,
}

/// The product of the sizes, unless it, or its part without zeros, exceeds an `isize`.
pub(super) fn element_count(shape: &[usize]) -> Option<usize> {
    let without_zeros = shape.iter().try_fold(1_usize, |count, &size| count.checked_mul(size.max(1)))?;
    isize::try_from(without_zeros).ok()?;
    Some(shape.iter().product())
}

/// `shape` must have an [`element_count`].
pub(super) fn row_major_strides(shape: &[usize]) -> Strides {
    let mut strides = Strides::from_elem(1, shape.len());
    for dim in (1..shape.len()).rev() {
        strides[dim - 1] = strides[dim] * shape[dim] as isize;
    }
    strides
}

impl Layout {
    pub(super) fn row_major(shape: &[usize]) -> Self {
        Self { shape: shape.into(), strides: row_major_strides(shape), offset: 0 }
    }

    /// The layout, if each of its positions is below `available`.
    pub(super) fn within(shape: &[usize], strides: &[isize], offset: usize, available: usize) -> Result<Self> {
        let layout = Self { shape: shape.into(), strides: strides.into(), offset };
        if shape.len() == strides.len() {
            if layout.len() == 0 {
                return Ok(Self { offset: 0, ..layout });
            }
            if layout.last_position().is_some_and(|last| last < available) {
                return Ok(layout);
            }
        }
        Err(ArrayError::Bounds { shape: shape.into(), strides: strides.into(), offset, available })
    }

    /// The highest position of a layout that has elements, unless one is negative or too large.
    fn last_position(&self) -> Option<usize> {
        let mut lowest = self.offset;
        let mut highest = self.offset;
        for (&size, &stride) in self.shape.iter().zip(&self.strides) {
            let reach = (size - 1).checked_mul(stride.unsigned_abs())?;
            if stride < 0 {
                lowest = lowest.checked_sub(reach)?;
            } else {
                highest = highest.checked_add(reach)?;
            }
        }
        Some(highest)
    }

    pub(super) fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// A stride along which no step is taken does not count.
    pub(super) fn is_row_major(&self) -> bool {
        let packed = row_major_strides(&self.shape);
        self.len() == 0 || (0..packed.len()).all(|dim| self.shape[dim] == 1 || self.strides[dim] == packed[dim])
    }

    /// The position of each element, in row-major order.
    pub(super) fn positions(&self) -> impl Iterator<Item = usize> {
        (0..self.len()).map(|mut number| {
            let mut position = self.offset;
            for (&size, &stride) in self.shape.iter().zip(&self.strides).rev() {
                position = position.wrapping_add_signed((number % size) as isize * stride);
                number /= size;
            }
            position
        })
    }
}
