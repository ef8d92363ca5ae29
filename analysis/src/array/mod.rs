//! Arrays of numbers in plain memory: the arguments and results of interpreted and of compiled code.
//!
//! An [`Array`] owns its bytes, and an [`ArrayView`] or [`ArrayViewMut`] borrows them. None of them needs a
//! [`Context`](tessir_ir_core::Context). A scalar is an array of rank 0.
//!
//! ```
//! use tessir_analysis::array::ArrayView;
//!
//! let matrix = ArrayView::new(&[2, 3], &[1, 2, 3, 4, 5, 6])?;
//! let columns = matrix.transposed();
//! assert_eq!(columns.type_name(), "3x2xi32");
//! assert_eq!(columns.to_vec::<i32>()?, [1, 4, 2, 5, 3, 6]);
//! # Ok::<(), tessir_analysis::array::ArrayError>(())
//! ```

mod attributes;
mod buffer;
mod element;
mod layout;
pub(crate) mod text;

pub use buffer::Buffer;
pub(crate) use element::Number;
pub use element::{Element, ElementType};
use layout::Layout;

/// A shape with strides over the bytes that `S` holds. Every element lies within them, and is aligned.
#[derive(Clone)]
pub struct ArrayBase<S> {
    element: ElementType,
    layout: Layout,
    bytes: S,
}

/// An array that owns its elements.
pub type Array = ArrayBase<Buffer>;

/// An array that borrows its elements.
pub type ArrayView<'a> = ArrayBase<&'a [u8]>;

/// An array that borrows its elements, and may change them.
pub type ArrayViewMut<'a> = ArrayBase<&'a mut [u8]>;

/// Why an array cannot be made, or cannot be read in the way that was asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its variant means")]
pub enum ArrayError {
    #[error("the shape {shape:?} of '{element}' does not fit {bytes} bytes")]
    Length { element: ElementType, shape: Vec<usize>, bytes: usize },
    #[error("the shape {shape:?} with strides {strides:?} and offset {offset} does not fit {available} elements")]
    Bounds { shape: Vec<usize>, strides: Vec<isize>, offset: usize, available: usize },
    #[error("an array of shape {shape:?} does not fit in memory")]
    TooLarge { shape: Vec<usize> },
    #[error("the elements are not aligned to {alignment} bytes")]
    Misaligned { alignment: usize },
    #[error("the elements are '{found}', not '{wanted}'")]
    ElementType { found: ElementType, wanted: ElementType },
    #[error("the elements are not contiguous and in row-major order")]
    NotRowMajor,
    #[error("an array of shape {shape:?} is not a scalar")]
    NotScalar { shape: Vec<usize> },
    #[error("an 'i1' is neither 0 nor 1")]
    InvalidBool,
}

type Result<T> = std::result::Result<T, ArrayError>;

impl Array {
    /// An array of these elements in row-major order.
    pub fn new<T: Element>(shape: &[usize], elements: Vec<T>) -> Result<Self> {
        Self::from_bytes(T::TYPE, shape, T::into_buffer(elements))
    }

    /// An array of rank 0.
    pub fn scalar<T: Element>(value: T) -> Self {
        Self::new(&[], vec![value]).expect("a scalar has one element")
    }

    /// A row-major array whose bytes are all 0.
    pub fn zeros(element: ElementType, shape: &[usize]) -> Result<Self> {
        let buffer = byte_count(element, shape).and_then(Buffer::try_zeroed);
        let buffer = buffer.ok_or_else(|| ArrayError::TooLarge { shape: shape.into() })?;
        Self::from_bytes(element, shape, buffer)
    }
}

impl<'a> ArrayView<'a> {
    /// A view of these elements in row-major order.
    pub fn new<T: Element>(shape: &[usize], elements: &'a [T]) -> Result<Self> {
        Self::from_bytes(T::TYPE, shape, bytemuck::cast_slice(elements))
    }
}

impl<'a> ArrayViewMut<'a> {
    /// A view of these elements in row-major order. They cannot be `bool`s, as any byte may be written to them.
    pub fn new<T: Element + bytemuck::Pod>(shape: &[usize], elements: &'a mut [T]) -> Result<Self> {
        Self::from_bytes(T::TYPE, shape, bytemuck::cast_slice_mut(elements))
    }
}

fn byte_count(element: ElementType, shape: &[usize]) -> Option<usize> {
    layout::element_count(shape)?.checked_mul(element.size())
}

impl<S: AsRef<[u8]>> ArrayBase<S> {
    /// An array whose elements fill `bytes` in row-major order, each of them little-endian.
    pub fn from_bytes(element: ElementType, shape: &[usize], bytes: S) -> Result<Self> {
        let length = bytes.as_ref().len();
        if byte_count(element, shape) != Some(length) {
            return Err(ArrayError::Length { element, shape: shape.into(), bytes: length });
        }
        Self::from_strided_bytes(element, shape, &layout::row_major_strides(shape), 0, bytes)
    }

    /// An array whose element at `indices` is element number `offset + indices · strides` of `bytes`.
    pub fn from_strided_bytes(
        element: ElementType,
        shape: &[usize],
        strides: &[isize],
        offset: usize,
        bytes: S,
    ) -> Result<Self> {
        if byte_count(element, shape).is_none() {
            return Err(ArrayError::TooLarge { shape: shape.into() });
        }
        let layout = Layout::within(shape, strides, offset, bytes.as_ref().len() / element.size())?;
        let alignment = element.alignment();
        if layout.len() > 0 && !bytes.as_ref().as_ptr().addr().is_multiple_of(alignment) {
            return Err(ArrayError::Misaligned { alignment });
        }
        Ok(Self { element, layout, bytes })
    }

    /// The same bytes under another layout.
    pub fn strided(self, shape: &[usize], strides: &[isize], offset: usize) -> Result<Self> {
        Self::from_strided_bytes(self.element, shape, strides, offset, self.bytes)
    }

    /// The same elements with the dimensions in reverse order. Nothing is copied.
    #[must_use]
    pub fn transposed(mut self) -> Self {
        self.layout.shape.reverse();
        self.layout.strides.reverse();
        self
    }

    /// The type of the elements.
    pub fn element(&self) -> ElementType {
        self.element
    }

    /// The size of each dimension.
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// For each dimension, the distance between neighbours, in elements.
    pub fn strides(&self) -> &[isize] {
        &self.layout.strides
    }

    /// How many elements of [`bytes`](Self::bytes) precede the one whose indices are all 0.
    pub fn offset(&self) -> usize {
        self.layout.offset
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.layout.len()
    }

    /// Whether a dimension has size 0.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the elements follow each other without gaps, in row-major order.
    pub fn is_row_major(&self) -> bool {
        self.layout.is_row_major()
    }

    /// The memory that the offset and the strides refer to.
    pub fn bytes(&self) -> &[u8] {
        self.bytes.as_ref()
    }

    /// Gives up the layout, and leaves the memory.
    pub fn into_bytes(self) -> S {
        self.bytes
    }

    /// A view of the same elements.
    pub fn view(&self) -> ArrayView<'_> {
        ArrayBase { element: self.element, layout: self.layout.clone(), bytes: self.bytes() }
    }

    /// The bytes of each element, in row-major order.
    pub fn encodings(&self) -> impl Iterator<Item = &[u8]> {
        let size = self.element.size();
        self.layout.positions().map(move |position| &self.bytes()[position * size..][..size])
    }

    /// The bytes of all elements, if they are in row-major order.
    fn packed_bytes(&self) -> Option<&[u8]> {
        let size = self.element.size();
        self.is_row_major().then(|| &self.bytes()[self.offset() * size..][..self.len() * size])
    }

    /// A copy in row-major order.
    pub fn to_array(&self) -> Array {
        let size = self.element.size();
        let mut buffer = Buffer::zeroed(self.len() * size);
        match self.packed_bytes() {
            Some(bytes) => buffer.as_mut().copy_from_slice(bytes),
            None => {
                for (target, source) in buffer.as_mut().chunks_exact_mut(size).zip(self.encodings()) {
                    target.copy_from_slice(source);
                }
            }
        }
        ArrayBase { element: self.element, layout: Layout::row_major(self.shape()), bytes: buffer }
    }

    /// The elements of a row-major array, without a copy. An integer may be read as signed or as unsigned.
    pub fn as_slice<T: Element>(&self) -> Result<&[T]> {
        if !self.element.is_stored_as(T::TYPE) {
            return Err(ArrayError::ElementType { found: self.element, wanted: T::TYPE });
        }
        match self.packed_bytes() {
            None => Err(ArrayError::NotRowMajor),
            Some([]) => Ok(&[]),
            Some(bytes) => bytemuck::checked::try_cast_slice(bytes).map_err(|_| ArrayError::InvalidBool),
        }
    }

    /// The elements in row-major order.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        if self.is_row_major() { Ok(self.as_slice()?.to_vec()) } else { Ok(self.to_array().as_slice()?.to_vec()) }
    }

    /// The element of an array of rank 0.
    pub fn to_scalar<T: Element>(&self) -> Result<T> {
        if !self.shape().is_empty() {
            return Err(ArrayError::NotScalar { shape: self.shape().into() });
        }
        Ok(self.as_slice()?[0])
    }

    /// The shape and the element type as MLIR spells them, such as `2x3xf32`.
    pub fn type_name(&self) -> String {
        let sizes: String = self.shape().iter().map(|size| format!("{size}x")).collect();
        format!("{sizes}{}", self.element)
    }
}

impl<S: AsMut<[u8]>> ArrayBase<S> {
    /// The memory that the offset and the strides refer to, for writing.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.bytes.as_mut()
    }

    /// A view through which the elements may be changed.
    pub fn view_mut(&mut self) -> ArrayViewMut<'_> {
        ArrayBase { element: self.element, layout: self.layout.clone(), bytes: self.bytes.as_mut() }
    }
}

/// Arrays are equal if their shapes and their elements' bits are, whatever their strides.
impl<S: AsRef<[u8]>, T: AsRef<[u8]>> PartialEq<ArrayBase<T>> for ArrayBase<S> {
    fn eq(&self, other: &ArrayBase<T>) -> bool {
        self.element.is_stored_as(other.element)
            && self.shape() == other.shape()
            && self.encodings().eq(other.encodings())
    }
}
