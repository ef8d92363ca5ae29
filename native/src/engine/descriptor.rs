//! Memref descriptors: the words `allocated`, `aligned` and `offset`, then the sizes, then the strides.

use smallvec::SmallVec;
use tessir_analysis::array::ElementType;

use super::{Access, Argument};
use crate::error::Mismatch;
use crate::interface::{Layout, Parameter};

pub(super) type Words = SmallVec<[i64; 12]>;

const LEADING_WORDS: usize = 3;

impl Layout {
    /// How many words the code takes or gives. A number has one.
    pub(super) fn word_count(&self) -> usize {
        match self {
            Self::Number => 1,
            Self::Unranked => 2,
            Self::RowMajor { rank } => LEADING_WORDS + 2 * rank,
            Self::Strided { strides, .. } => LEADING_WORDS + 2 * strides.len(),
        }
    }
}

/// Whether `array` has the element type and the shape of `parameter`.
pub(super) fn check_type(parameter: &Parameter, array: &Argument) -> Result<(), Mismatch> {
    if !array.element().is_stored_as(parameter.element()) {
        return Err(Mismatch::ElementType);
    }
    let Some(shape) = parameter.shape() else { return Ok(()) };
    if shape.len() != array.shape().len() {
        return Err(Mismatch::Rank);
    }
    let mut sizes = shape.iter().zip(array.shape());
    let fits = sizes.all(|(wanted, &size)| wanted.fixed().is_none_or(|wanted| wanted as usize == size));
    if fits { Ok(()) } else { Err(Mismatch::Size) }
}

/// The ranked descriptor of `array`, unless the layout rules out its strides. Its `allocated` is null.
pub(super) fn describe(array: &Argument, layout: &Layout) -> Option<Words> {
    let shape = array.shape();
    let mut strides: Words = array.strides().iter().map(|&stride| stride as i64).collect();
    let mut row_major_stride = 1_i64;
    for dimension in (0..shape.len()).rev() {
        let required = match layout {
            Layout::RowMajor { .. } => Some(row_major_stride),
            Layout::Strided { strides, .. } => strides[dimension].fixed(),
            Layout::Number | Layout::Unranked => None,
        };
        // The stride of a dimension with one element or none does not matter. The usual one saves the entry a copy.
        if shape[dimension] == 1 || shape.contains(&0) {
            strides[dimension] = required.unwrap_or(row_major_stride);
        } else if required.is_some_and(|required| required != strides[dimension]) {
            return None;
        }
        row_major_stride = row_major_stride.wrapping_mul(shape[dimension] as i64);
    }
    let offset = if let Layout::Strided { offset, .. } = layout { offset.fixed().unwrap_or(0) } else { 0 };
    let aligned = (array.as_ptr() as i64).wrapping_sub(offset.wrapping_mul(array.element().size() as i64));
    Some([0, aligned, offset].into_iter().chain(shape.iter().map(|&size| size as i64)).chain(strides).collect())
}

/// Makes a descriptor of elements at the address `old` one that owns their copy at `new`.
pub(super) fn relocate(words: &mut Words, old: i64, new: i64) {
    words[0] = new;
    words[1] += new - old;
}

/// The array that compiled code has described, and the allocation that it lies in.
///
/// # Safety
/// `words` must be a value of this layout, and what they point to must be valid for `access` during `'a`.
pub(super) unsafe fn read<'a>(
    words: &[i64],
    layout: &Layout,
    element: ElementType,
    access: Access,
) -> (Argument<'a>, usize) {
    let words = match (layout, words) {
        // SAFETY: an unranked memref points to a descriptor of its rank.
        (Layout::Unranked, &[rank, ranked]) => unsafe {
            std::slice::from_raw_parts(ranked as *const i64, LEADING_WORDS + 2 * rank as usize)
        },
        _ => words,
    };
    let (&[allocated, aligned, offset], rest) =
        words.split_first_chunk().expect("a descriptor has three leading words");
    let (sizes, strides) = rest.split_at(rest.len() / 2);
    let shape: Vec<usize> = sizes.iter().map(|&size| size as usize).collect();
    let strides: Vec<isize> = strides.iter().map(|&stride| stride as isize).collect();
    let first = (aligned as *mut u8).wrapping_offset(offset as isize * element.size() as isize);
    // SAFETY: the caller vouches for the elements.
    (unsafe { Argument::from_raw_parts(element, first, &shape, &strides, access) }, allocated as usize)
}
