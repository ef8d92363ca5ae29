//! Where the elements of a view lie, given where those of its source do.

use tessir_dialects::arith::IntPredicate;
use tessir_dialects::memref::{CollapseShape, ExpandShape, ReinterpretCast, SubView, Transpose};
use tessir_dialects::shaped::{Mixed, Slice};
use tessir_ir_core::{Builder, Context, Extent, Op, Type};

use super::arithmetic::Arithmetic;

/// The offset, the sizes and the strides of a ranked memref. They count elements.
#[derive(Clone)]
pub(super) struct Strided {
    pub(super) offset: Mixed,
    pub(super) sizes: Vec<Mixed>,
    pub(super) strides: Vec<Mixed>,
}

impl Strided {
    /// Elements in row-major order, with no gaps and no offset.
    pub(super) fn contiguous(b: &mut Builder, sizes: Vec<Mixed>) -> Self {
        let strides = row_major_strides(b, &sizes, Mixed::Static(1));
        Self { offset: Mixed::Static(0), sizes, strides }
    }

    /// From the offset, the sizes and the strides in one list.
    pub(super) fn from_fields(fields: &[Mixed]) -> Self {
        let (sizes, strides) = fields[1..].split_at(fields.len() / 2);
        Self { offset: fields[0], sizes: sizes.to_vec(), strides: strides.to_vec() }
    }

    pub(super) fn fields(&self) -> Vec<Mixed> {
        [&[self.offset][..], &self.sizes, &self.strides].concat()
    }

    /// The same, with a static value for each field that the memref type `ty` fixes.
    pub(super) fn refined_by(&self, cx: &Context, ty: Type) -> Self {
        let Some((strides, offset)) = ty.strides_and_offset(cx) else { return self.clone() };
        let extents = [offset].into_iter().chain(ty.shape(cx).unwrap_or_default().iter().copied()).chain(strides);
        let refine = |(field, extent): (Mixed, Extent)| extent.fixed().map_or(field, Mixed::Static);
        Self::from_fields(&self.fields().into_iter().zip(extents).map(refine).collect::<Vec<_>>())
    }

    /// How many elements after the start of the buffer the one at `indices` is.
    pub(super) fn position(&self, b: &mut Builder, indices: &[Mixed]) -> Mixed {
        indices.iter().zip(&self.strides).fold(self.offset, |position, (index, &stride)| {
            let distance = index.mul(b, stride);
            position.add(b, distance)
        })
    }

    /// The layout of what `view` makes of a source with this one; `None` for an op that is no such view.
    pub(super) fn viewed_by(&self, b: &mut Builder, view: Op) -> Option<Self> {
        Some(if let Some(subview) = SubView::cast(b, view) {
            self.sliced(b, subview)
        } else if let Some(expand) = ExpandShape::cast(b, view) {
            self.expanded(b, expand)
        } else if let Some(collapse) = CollapseShape::cast(b, view) {
            self.collapsed(b, collapse)
        } else if let Some(transpose) = Transpose::cast(b, view) {
            let dims = transpose.permutation(b).results(b).iter().filter_map(|result| result.as_dim(b));
            let (sizes, strides) = dims.map(|dim| (self.sizes[dim], self.strides[dim])).unzip();
            Self { offset: self.offset, sizes, strides }
        } else {
            Self::stated_by(b, ReinterpretCast::cast(b, view)?)
        })
    }

    pub(super) fn stated_by(b: &Builder, cast: ReinterpretCast) -> Self {
        let Slice { offsets, sizes, strides, .. } = cast.layout(b);
        Self { offset: offsets[0], sizes, strides }
    }

    fn sliced(&self, b: &mut Builder, subview: SubView) -> Self {
        let slice = subview.slice(b);
        let dropped = subview.dropped_dims(b);
        let offset = self.position(b, &slice.offsets);
        let steps = Slice::kept(&slice.strides, &dropped);
        let strides = Slice::kept(&self.strides, &dropped).into_iter().zip(steps).map(|(it, step)| it.mul(b, step));
        Self { offset, strides: strides.collect(), sizes: Slice::kept(&slice.sizes, &dropped) }
    }

    fn expanded(&self, b: &mut Builder, expand: ExpandShape) -> Self {
        let sizes = expand.sizes(b);
        let mut strides = vec![Mixed::Static(1); sizes.len()];
        for (group, &stride) in expand.reassociation(b).groups().zip(&self.strides) {
            strides[group.clone()].copy_from_slice(&row_major_strides(b, &sizes[group], stride));
        }
        Self { offset: self.offset, sizes, strides }
    }

    /// A group's stride is that of its innermost dimension whose size is not one: the others' strides mean nothing.
    fn collapsed(&self, b: &mut Builder, collapse: CollapseShape) -> Self {
        let mut result = Self { offset: self.offset, sizes: Vec::new(), strides: Vec::new() };
        for group in collapse.reassociation(b).groups() {
            result.sizes.push(Mixed::product(b, &self.sizes[group.clone()]));
            let mut stride = self.strides[group.start];
            for dim in group.skip(1) {
                stride = match self.sizes[dim] {
                    Mixed::Static(1) => stride,
                    Mixed::Static(_) => self.strides[dim],
                    Mixed::Dynamic(size) => {
                        let is_unit = b.compare(IntPredicate::Eq, size, 1);
                        let outer = stride.to_value(b);
                        let inner = self.strides[dim].to_value(b);
                        Mixed::Dynamic(b.select(is_unit, outer, inner))
                    }
                };
            }
            result.strides.push(stride);
        }
        result
    }
}

/// The strides of a buffer without gaps that has these sizes, given the last stride.
fn row_major_strides(b: &mut Builder, sizes: &[Mixed], innermost: Mixed) -> Vec<Mixed> {
    let mut strides = vec![innermost; sizes.len()];
    for dim in (1..sizes.len()).rev() {
        strides[dim - 1] = strides[dim].mul(b, sizes[dim]);
    }
    strides
}
