//! Reads and builds the contents of `dense` and `dense_resource` attributes.

use super::Scalar;
use crate::{Attr, AttrKind, Blob, Context, Type, TypeKind};

impl Type {
    /// The bytes that a number of this type, which may be complex, takes in a dense attribute.
    pub fn byte_size(self, cx: &Context) -> Option<usize> {
        match *self.kind(cx) {
            TypeKind::Complex(part) => Some(2 * part.byte_size(cx)?),
            _ => Some(self.bit_width(cx)?.div_ceil(8).max(1) as usize),
        }
    }
}

/// The numbers in a constant tensor or vector, in row-major order. They keep their blob alive, if they have one.
#[derive(Clone, Debug)]
pub struct Elements<'a> {
    cx: &'a Context,
    element: Type,
    element_size: usize,
    count: usize,
    /// One element if this is a splat, and else `count` of them.
    storage: Storage<'a>,
}

#[derive(Clone, Debug)]
enum Storage<'a> {
    Interned(&'a [u8]),
    Shared(Blob),
}

/// Compares the stored numbers, whatever their shapes.
impl PartialEq for Elements<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.element == other.element && self.count == other.count && self.bytes() == other.bytes()
    }
}

impl Eq for Elements<'_> {}

impl std::hash::Hash for Elements<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.bytes().hash(state);
    }
}

impl<'a> Elements<'a> {
    /// The number of elements, which for a splat can be far more than memory holds.
    pub fn len(&self) -> usize {
        self.count
    }

    /// Whether there is no element.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Whether one stored element stands for all.
    pub fn is_splat(&self) -> bool {
        self.bytes().len() == self.element_size
    }

    /// The little-endian encodings of all elements, or of the one of a splat.
    pub fn bytes(&self) -> &[u8] {
        match &self.storage {
            Storage::Interned(bytes) => bytes,
            Storage::Shared(blob) => blob.bytes(),
        }
    }

    /// The little-endian encoding of the element at `index`. A complex number's real part comes first.
    pub fn bytes_at(&self, index: usize) -> Option<&[u8]> {
        (index < self.count).then(|| self.stored_bytes(index))
    }

    /// As [`bytes_at`](Self::bytes_at), for an index that is in range or a splat, which even an empty shape can be.
    pub(crate) fn stored_bytes(&self, index: usize) -> &[u8] {
        if self.is_splat() { self.bytes() } else { &self.bytes()[index * self.element_size..][..self.element_size] }
    }

    /// The element at `index`, unless that is out of range or the elements are complex.
    pub fn get(&self, index: usize) -> Option<Scalar> {
        Scalar::from_le_bytes(self.cx, self.element, self.bytes_at(index)?)
    }

    /// The element at `index` as an attribute. A complex number is the array `[real, imaginary]`.
    pub fn attr_at(&self, index: usize) -> Option<Attr> {
        let cx = self.cx;
        let bytes = self.bytes_at(index)?;
        let scalar = |ty, bytes| Some(cx.scalar_attr(Scalar::from_le_bytes(cx, ty, bytes)?, ty));
        let TypeKind::Complex(part) = *self.element.kind(cx) else { return scalar(self.element, bytes) };
        let (real, imaginary) = bytes.split_at(bytes.len() / 2);
        Some(cx.array_attr([scalar(part, real)?, scalar(part, imaginary)?]))
    }

    /// Every element, or none if they are complex.
    pub fn iter(self) -> impl Iterator<Item = Scalar> + 'a {
        (0..self.count).map_while(move |index| self.get(index))
    }
}

impl Attr {
    /// The numbers of a `dense` attribute, or of a `dense_resource` whose blob is present and of the right size.
    pub fn as_elements(self, cx: &Context) -> Option<Elements<'_>> {
        let ty = self.ty(cx)?;
        let element = ty.element(cx)?;
        let element_size = element.byte_size(cx)?;
        let count = usize::try_from(ty.element_count(cx)?).ok()?;
        let is_whole = |blob: &Blob| Some(blob.bytes().len()) == count.checked_mul(element_size);
        let storage = match self.kind(cx) {
            AttrKind::Dense { bytes, .. } => Storage::Interned(bytes),
            AttrKind::DenseResource { resource, .. } => Storage::Shared(resource.blob(cx).filter(is_whole)?),
            _ => return None,
        };
        Some(Elements { cx, element, element_size, count, storage })
    }

    /// The one number that a scalar attribute holds, or that every element of a splat equals.
    pub fn as_uniform(self, cx: &Context) -> Option<Scalar> {
        self.as_scalar(cx).or_else(|| self.as_elements(cx).filter(|elements| elements.is_splat())?.get(0))
    }

    /// The same elements under another static shape. A splat fits any shape, anything else one of as many elements.
    pub fn reshaped(self, cx: &Context, ty: Type) -> Option<Attr> {
        let old = self.ty(cx).filter(|old| old.element(cx) == ty.element(cx))?;
        match self.kind(cx) {
            AttrKind::Dense { bytes, .. } => cx.dense_attr_from_bytes(ty, bytes.to_vec()),
            &AttrKind::DenseResource { resource, .. } if old.element_count(cx)? == ty.element_count(cx)? => {
                Some(cx.intern_attr(AttrKind::DenseResource { ty, resource }))
            }
            _ => None,
        }
    }
}

impl Context {
    /// `dense<...> : ty` from every element, or from one that stands for all. A complex number is given as two parts.
    ///
    /// `None` if `ty` is not a static shape of numbers, or the numbers are of another type or do not fit it in count.
    pub fn dense_attr(&self, ty: Type, elements: impl IntoIterator<Item = Scalar>) -> Option<Attr> {
        let number = ty.element(self)?.part_or_self(self);
        let mut bytes = Vec::new();
        for element in elements {
            if !element.has_type(self, number) {
                return None;
            }
            element.write_le_bytes(&mut bytes);
        }
        self.dense_attr_from_bytes(ty, bytes)
    }

    /// As [`dense_attr`](Self::dense_attr), from elements of [`Type::byte_size`] little-endian bytes each.
    pub fn dense_attr_from_bytes(&self, ty: Type, mut bytes: Vec<u8>) -> Option<Attr> {
        if !ty.has_static_shape(self) {
            return None;
        }
        let element = ty.element(self)?;
        let size = element.byte_size(self)?;
        if bytes.len() != size && bytes.len() != usize::try_from(ty.element_count(self)?).ok()?.checked_mul(size)? {
            return None;
        }
        self.clear_padding(element, &mut bytes);
        // All elements are equal exactly if the bytes equal themselves moved by one element.
        if bytes.len() > size && bytes[size..] == bytes[..bytes.len() - size] {
            bytes.truncate(size);
        }
        Some(self.intern_attr(AttrKind::Dense { ty, bytes: bytes.into() }))
    }

    /// As [`dense_attr_from_bytes`](Self::dense_attr_from_bytes), from the bytes that MLIR stores.
    ///
    /// Booleans come eight to a byte, the first in the lowest bit, or as one byte whose bits are all alike.
    pub(crate) fn dense_attr_from_raw(&self, ty: Type, bytes: Vec<u8>) -> Option<Attr> {
        if ty.element(self)?.bit_width(self) != Some(1) || matches!(*bytes, [0 | 0xFF]) {
            return self.dense_attr_from_bytes(ty, bytes);
        }
        let count = usize::try_from(ty.element_count(self)?).ok().filter(|count| count.div_ceil(8) == bytes.len())?;
        self.dense_attr_from_bytes(ty, (0..count).map(|index| bytes[index / 8] >> (index % 8) & 1).collect())
    }

    /// `value` as a constant of type `ty`: a scalar, or a splat if `ty` is a static shape of such scalars.
    ///
    /// `None` if `ty` is neither, as when the value has another width or format.
    pub fn uniform_attr(&self, value: impl Into<Scalar>, ty: Type) -> Option<Attr> {
        let value = value.into();
        if value.has_type(self, ty) { Some(self.scalar_attr(value, ty)) } else { self.splat_attr(value, ty) }
    }

    fn splat_attr(&self, value: Scalar, ty: Type) -> Option<Attr> {
        if value.has_type(self, ty.element(self)?) { self.dense_attr(ty, [value]) } else { None }
    }

    /// Clears the bits above each number's width, so that equal constants are one attribute.
    fn clear_padding(&self, element: Type, bytes: &mut [u8]) {
        let number = element.part_or_self(self);
        let (Some(width), Some(size)) = (number.bit_width(self), number.byte_size(self)) else { return };
        let padding = 8 * size as u32 - width;
        if padding > 0 {
            bytes.iter_mut().skip(size - 1).step_by(size).for_each(|top| *top &= u8::MAX.unbounded_shr(padding));
        }
    }
}
