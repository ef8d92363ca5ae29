//! Arrays beside the IR: as attributes, and as values of its types.

use tessir_ir_core::{Attr, Context, Extent, Type, TypeKind};

use super::{Array, ArrayBase, ElementType, Number};

impl Array {
    /// The value of a number, or of a dense constant whose contents are at hand and fit in memory.
    pub fn from_attr(cx: &Context, attr: Attr) -> Option<Self> {
        let ty = attr.ty(cx)?;
        let element = ElementType::of(cx, ty)?;
        if let Some(scalar) = attr.as_scalar(cx) {
            return Some(Self::from_numbers(element, &[], [Some(Number::Real(scalar))]));
        }
        let contents = attr.as_elements(cx)?;
        let shape: Vec<_> = ty.shape(cx)?.iter().map(|size| size.fixed()?.try_into().ok()).collect::<Option<_>>()?;
        let mut array = Self::zeros(element, &shape).ok()?;
        for (index, target) in array.bytes_mut().chunks_exact_mut(element.size()).enumerate() {
            // An attribute does not pad its numbers to a power of two.
            let parts = contents.bytes_at(index)?.chunks(element.unpadded_part_size());
            for (padded, part) in target.chunks_exact_mut(element.part_size()).zip(parts) {
                padded[..part.len()].copy_from_slice(part);
            }
        }
        Some(array)
    }

    /// A row-major array of as many numbers as `shape` has elements. One that is absent becomes 0.
    pub(crate) fn from_numbers(
        element: ElementType,
        shape: &[usize],
        numbers: impl IntoIterator<Item = Option<Number>>,
    ) -> Self {
        let mut bytes = Vec::new();
        for number in numbers {
            match number {
                Some(number) => element.encode(&number, &mut bytes),
                None => bytes.resize(bytes.len() + element.size(), 0),
            }
        }
        let mut aligned = super::Buffer::zeroed(bytes.len());
        aligned.as_mut().copy_from_slice(&bytes);
        Self::from_bytes(element, shape, aligned).expect("there is a number for each element")
    }
}

impl ElementType {
    fn unpadded_part_size(self) -> usize {
        self.part_width().div_ceil(8).max(1) as usize
    }
}

impl<S: AsRef<[u8]>> ArrayBase<S> {
    /// The value of each element, in row-major order.
    pub(crate) fn numbers(&self) -> impl Iterator<Item = Number> {
        self.encodings().map(|bytes| self.element.decode(bytes))
    }

    /// A real scalar as a number, and anything else as a dense tensor. The attribute stays in the context for good.
    pub fn to_attr(&self, cx: &Context) -> Option<Attr> {
        let element = self.element.to_type(cx);
        if let ([], Some(Number::Real(scalar))) = (self.shape(), self.numbers().next()) {
            return Some(cx.scalar_attr(scalar, element));
        }
        let shape: Vec<_> = self.shape().iter().map(|&size| Extent::new(size as i64)).collect();
        let parts = self.encodings().flat_map(|bytes| bytes.chunks_exact(self.element.part_size()));
        let bytes = parts.flat_map(|part| &part[..self.element.unpadded_part_size()]);
        cx.dense_attr_from_bytes(cx.tensor_type(&shape, element), bytes.copied().collect())
    }

    /// Whether the array can stand for a value of type `ty`: a number, tensor, vector or memref. Strides do not count.
    pub fn fits(&self, cx: &Context, ty: Type) -> bool {
        let has_shape = |shape: &[Extent]| {
            let agrees = |(extent, &size): (&Extent, &usize)| extent.is_compatible_with(Extent::new(size as i64));
            shape.len() == self.shape().len() && shape.iter().zip(self.shape()).all(agrees)
        };
        let is_unranked = matches!(ty.kind(cx), TypeKind::UnrankedTensor { .. } | TypeKind::UnrankedMemRef { .. });
        let has_element = ElementType::of(cx, ty).is_some_and(|element| element.is_stored_as(self.element));
        has_element && (is_unranked || has_shape(ty.shape(cx).unwrap_or_default()))
    }
}
