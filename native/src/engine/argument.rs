//! What a call is given: an array that is borrowed or owned, or a number.

use std::marker::PhantomData;

use smallvec::SmallVec;
use tessir_analysis::array::{Array, ArrayBase, ArrayError, ArrayView, ArrayViewMut, ElementType};

use crate::error::Mismatch;

/// What a function may do to an [`Argument`]'s elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// It may only read them.
    Shared,
    /// It may write them: a memref to change it, a tensor if it is donated.
    Mutable,
}

/// An array or a number on its way into a function. Making one copies no elements.
///
/// | from | access |
/// | --- | --- |
/// | `&Array`, `ArrayView`, `ndarray::ArrayView` | shared |
/// | `&mut Array`, `ArrayViewMut`, `ndarray::ArrayViewMut` | mutable |
/// | `Array`, or a number such as `7_i64` | mutable, and dropped after the call |
///
/// ```
/// use tessir_native::{Access, Argument, Array};
///
/// let mut matrix = Array::new(&[2, 3], vec![0.0_f32; 6])?;
/// let columns = Argument::from(matrix.view().transposed());
/// assert_eq!((columns.strides(), columns.access()), (&[1, 3][..], Access::Shared));
/// assert_eq!(Argument::from(&mut matrix).access(), Access::Mutable);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Argument<'a> {
    element: ElementType,
    shape: SmallVec<[usize; 4]>,
    strides: SmallVec<[isize; 4]>,
    /// The element whose indices are all 0. A pointer rather than a slice, as the gaps between elements are not lent.
    first: *mut u8,
    access: Access,
    _owner: Option<Box<Array>>,
    _loan: PhantomData<&'a mut [u8]>,
}

// SAFETY: it stands for a shared or a mutable borrow of plain numbers, and either may be sent.
unsafe impl Send for Argument<'_> {}

impl Argument<'_> {
    /// The array whose element at `indices` lies `indices · strides` elements after `first`.
    ///
    /// # Safety
    /// While the argument lives, each element must be aligned and valid to read, and to write if `access` is mutable.
    /// Nothing but the function that is called may write the elements meanwhile, or read those that are mutable.
    ///
    /// # Panics
    /// If there are not as many strides as sizes.
    pub unsafe fn from_raw_parts(
        element: ElementType,
        first: *mut u8,
        shape: &[usize],
        strides: &[isize],
        access: Access,
    ) -> Self {
        assert_eq!(shape.len(), strides.len(), "each dimension has a size and a stride");
        Self { element, shape: shape.into(), strides: strides.into(), first, access, _owner: None, _loan: PhantomData }
    }

    /// # Safety
    /// `bytes` must be those of `array`, and be lent with this access for as long as the argument lives.
    unsafe fn over<S: AsRef<[u8]>>(array: &ArrayBase<S>, bytes: *mut u8, access: Access) -> Self {
        let first = bytes.wrapping_add(array.offset() * array.element().size());
        // SAFETY: an array's elements are aligned, and lie within its bytes.
        unsafe { Self::from_raw_parts(array.element(), first, array.shape(), array.strides(), access) }
    }

    /// The type of the elements.
    pub fn element(&self) -> ElementType {
        self.element
    }

    /// The size of each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// For each dimension, the distance between neighbours, in elements.
    pub fn strides(&self) -> &[isize] {
        &self.strides
    }

    /// Whether the elements may be written.
    pub fn access(&self) -> Access {
        self.access
    }

    /// The address of the element whose indices are all 0.
    pub fn as_ptr(&self) -> *mut u8 {
        self.first
    }

    /// A copy in row-major order.
    ///
    /// # Errors
    /// If there is no memory for it.
    pub fn to_array(&self) -> Result<Array, ArrayError> {
        let mut copy = Array::zeros(self.element, &self.shape)?;
        let size = self.element.size();
        for (target, source) in copy.bytes_mut().chunks_exact_mut(size).zip(self.addresses()) {
            // SAFETY: the argument's elements are valid to read, and the copy is new.
            unsafe { source.copy_to_nonoverlapping(target.as_mut_ptr(), size) };
        }
        Ok(copy)
    }

    /// Overwrites the elements with those of `source`.
    ///
    /// # Errors
    /// If the argument is not mutable, or `source` has another element type or shape.
    pub fn assign(&mut self, source: &ArrayView) -> Result<(), Mismatch> {
        if self.access != Access::Mutable {
            return Err(Mismatch::ReadOnly);
        }
        if !source.element().is_stored_as(self.element) {
            return Err(Mismatch::ElementType);
        }
        if source.shape() != self.shape() {
            return Err(Mismatch::Size);
        }
        for (target, bytes) in self.addresses().zip(source.encodings()) {
            // SAFETY: the argument's elements are valid to write, so nothing else borrows them.
            unsafe { target.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        }
        Ok(())
    }

    /// The shape and the element type as MLIR spells them, such as `2x3xf32`.
    pub(super) fn type_name(&self) -> String {
        let sizes: String = self.shape.iter().map(|size| format!("{size}x")).collect();
        format!("{sizes}{}", self.element)
    }

    /// The address of each element, in row-major order.
    pub(super) fn addresses(&self) -> impl Iterator<Item = *mut u8> {
        let size = self.element.size() as isize;
        let mut indices = vec![0; self.shape.len()];
        let start = (!self.shape.contains(&0)).then_some(self.first);
        std::iter::successors(start, move |&previous| {
            let mut address = previous;
            for ((index, &extent), &stride) in indices.iter_mut().zip(&self.shape).zip(&self.strides).rev() {
                *index += 1;
                if *index < extent {
                    return Some(address.wrapping_offset(stride * size));
                }
                *index = 0;
                address = address.wrapping_offset(-stride * (extent as isize - 1) * size);
            }
            None
        })
    }
}

impl std::fmt::Debug for Argument<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Argument({}, strides {:?}, {:?})", self.type_name(), self.strides(), self.access)
    }
}

impl<'a> From<ArrayView<'a>> for Argument<'a> {
    fn from(view: ArrayView<'a>) -> Self {
        // SAFETY: the bytes are lent for `'a`, and are only read.
        unsafe { Self::over(&view, view.bytes().as_ptr().cast_mut(), Access::Shared) }
    }
}

impl<'a> From<ArrayViewMut<'a>> for Argument<'a> {
    fn from(mut view: ArrayViewMut<'a>) -> Self {
        let bytes = view.bytes_mut().as_mut_ptr();
        // SAFETY: the bytes are lent for `'a`, and the view that could reach them ends here.
        unsafe { Self::over(&view, bytes, Access::Mutable) }
    }
}

impl<'a> From<&'a Array> for Argument<'a> {
    fn from(array: &'a Array) -> Self {
        array.view().into()
    }
}

impl<'a> From<&'a mut Array> for Argument<'a> {
    fn from(array: &'a mut Array) -> Self {
        array.view_mut().into()
    }
}

impl From<Array> for Argument<'_> {
    fn from(array: Array) -> Self {
        let mut owner = Box::new(array);
        let bytes = owner.bytes_mut().as_mut_ptr();
        // SAFETY: the array is boxed, so its bytes stay where they are, and only the argument can reach it.
        let argument = unsafe { Self::over(&owner, bytes, Access::Mutable) };
        Self { _owner: Some(owner), ..argument }
    }
}

macro_rules! from_numbers {
    ($($number:ty)*) => {$(
        impl From<$number> for Argument<'_> {
            fn from(number: $number) -> Self {
                Array::scalar(number).into()
            }
        }
    )*};
}

from_numbers!(bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64);
