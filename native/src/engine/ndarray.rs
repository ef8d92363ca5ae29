//! Views of the crate `ndarray` as arguments.

use ndarray::{ArrayView, ArrayViewMut, Dimension};
use tessir_analysis::array::Element;

use super::{Access, Argument};

impl<'a, T: Element, D: Dimension> From<ArrayView<'a, T, D>> for Argument<'a> {
    fn from(view: ArrayView<'a, T, D>) -> Self {
        let first = view.as_ptr().cast_mut().cast();
        // SAFETY: the view lends these very elements for `'a`, and they are only read.
        unsafe { Self::from_raw_parts(T::TYPE, first, view.shape(), view.strides(), Access::Shared) }
    }
}

/// The elements cannot be `bool`s, as any byte may be written to them.
impl<'a, T: Element + bytemuck::Pod, D: Dimension> From<ArrayViewMut<'a, T, D>> for Argument<'a> {
    fn from(mut view: ArrayViewMut<'a, T, D>) -> Self {
        let first = view.as_mut_ptr().cast();
        // SAFETY: the view lends these very elements for `'a`, and ends here.
        unsafe { Self::from_raw_parts(T::TYPE, first, view.shape(), view.strides(), Access::Mutable) }
    }
}
