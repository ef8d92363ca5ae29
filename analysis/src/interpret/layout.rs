//! Where the elements of a tensor or memref lie in a flat list.
//!
//! Arithmetic wraps, as that of compiled code does; a position is checked against the list when it is used.

use smallvec::SmallVec;
use tessir_ir_core::Extent;

/// One number per dimension.
pub(super) type Dims = SmallVec<[i64; 6]>;

/// The element at `indices` lies at `offset + indices · strides`. No size is negative.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Layout {
    pub(super) offset: i64,
    pub(super) sizes: Dims,
    pub(super) strides: Dims,
}

impl Layout {
    pub(super) fn row_major(sizes: &[i64]) -> Self {
        let mut strides = Dims::from_elem(1, sizes.len());
        for dim in (1..sizes.len()).rev() {
            strides[dim - 1] = strides[dim].wrapping_mul(sizes[dim]);
        }
        Self { offset: 0, sizes: sizes.into(), strides }
    }

    /// The layout that keeps the fixed strides and offset and packs the rest, and the length of a list that holds it.
    pub(super) fn strided(sizes: &[i64], strides: &[Extent], offset: Extent) -> (Self, i64) {
        let mut layout = Self::row_major(sizes);
        // How far the elements reach before the first one, and from it on.
        let mut before = 0_i64;
        let mut after = i64::from(layout.count() > 0);
        for (dim, stride) in strides.iter().enumerate().rev() {
            layout.strides[dim] = stride.fixed().unwrap_or(before.saturating_add(after));
            let reach = (sizes[dim] - 1).max(0).saturating_mul(layout.strides[dim]);
            before = before.saturating_sub(reach.min(0));
            after = after.saturating_add(reach.max(0));
        }
        layout.offset = offset.fixed().unwrap_or(before);
        let length = after.saturating_add(layout.offset);
        (layout, length)
    }

    /// The number of elements, or `i64::MAX` if there are more.
    pub(super) fn count(&self) -> i64 {
        element_count(&self.sizes)
    }

    /// The position of an element, if the indices are in bounds.
    #[inline]
    pub(super) fn position(&self, indices: &[i64]) -> Option<i64> {
        let mut position = self.offset;
        for ((&index, &size), &stride) in indices.iter().zip(&self.sizes).zip(&self.strides) {
            if !(0..size).contains(&index) {
                return None;
            }
            position = position.wrapping_add(index.wrapping_mul(stride));
        }
        Some(position)
    }

    /// The position of each element, in row-major order.
    pub(super) fn positions(&self) -> impl Iterator<Item = i64> + '_ {
        let mut indices = Dims::from_elem(0, self.sizes.len());
        (0..self.count()).filter_map(move |_| {
            let position = self.position(&indices);
            advance(&mut indices, &self.sizes);
            position
        })
    }

    /// Whether the strides are those of `other`, which has the same sizes, wherever a step is taken.
    pub(super) fn has_strides_of(&self, other: &Self) -> bool {
        self.count() == 0
            || (0..self.sizes.len()).all(|dim| self.sizes[dim] == 1 || self.strides[dim] == other.strides[dim])
    }

    /// The part that has `sizes`, starts at `offsets` and takes every `steps`th element, if it is in bounds.
    pub(super) fn slice(&self, offsets: &[i64], sizes: &[i64], steps: &[i64]) -> Option<Self> {
        let mut slice = Self { offset: self.offset, sizes: sizes.into(), strides: Dims::new() };
        for (dim, (&bound, &stride)) in self.sizes.iter().zip(&self.strides).enumerate() {
            let first = offsets[dim];
            let size = sizes[dim];
            let step = steps[dim];
            let last = size.checked_sub(1)?.checked_mul(step)?.checked_add(first)?;
            if size < 0 || (!sizes.contains(&0) && ![first, last].iter().all(|end| (0..bound).contains(end))) {
                return None;
            }
            slice.offset = slice.offset.wrapping_add(first.wrapping_mul(stride));
            slice.strides.push(step.wrapping_mul(stride));
        }
        Some(slice)
    }

    /// The layout without the dimensions that are marked.
    pub(super) fn without(self, dropped: &[bool]) -> Self {
        let kept =
            |dims: Dims| dims.into_iter().zip(dropped).filter(|(_, drops)| !**drops).map(|(dim, _)| dim).collect();
        Self { offset: self.offset, sizes: kept(self.sizes), strides: kept(self.strides) }
    }
}

/// The product of the sizes, or `i64::MAX` if it is more.
pub(super) fn element_count(sizes: &[i64]) -> i64 {
    sizes.iter().fold(1, |count: i64, &size| count.saturating_mul(size))
}

/// Moves to the next point in row-major order, and gives the dimension that grew; `None` after the last point.
#[inline]
pub(super) fn advance(indices: &mut [i64], sizes: &[i64]) -> Option<usize> {
    for (dim, (index, &size)) in indices.iter_mut().zip(sizes).enumerate().rev() {
        *index += 1;
        if *index < size {
            return Some(dim);
        }
        *index = 0;
    }
    None
}

/// Calls `visit` with each point of a box, in row-major order.
pub(super) fn for_each_point<E>(sizes: &[i64], mut visit: impl FnMut(&[i64]) -> Result<(), E>) -> Result<(), E> {
    let mut indices = Dims::from_elem(0, sizes.len());
    let mut has_point = sizes.iter().all(|&size| size > 0);
    while has_point {
        visit(&indices)?;
        has_point = advance(&mut indices, sizes).is_some();
    }
    Ok(())
}
