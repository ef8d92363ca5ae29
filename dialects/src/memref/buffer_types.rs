//! The types of the buffers that stand for tensors, and the views that stand for their slices.

use tessir_ir_core::{Attr, Builder, Context, Extent, Type, TypeKind, Value};

use super::subview::is_unambiguous_reduction;
use super::types::strided_like;
use super::{ExpandShape, SubView};
use crate::geometry::{Mixed, Reassociation, Slice};

/// The memref type with the shape and the elements of `shaped`. One that is unranked has no layout.
pub fn buffer_for(cx: &Context, shaped: Type, layout: Option<Attr>, space: Option<Attr>) -> Type {
    let element = shaped.element_or_self(cx);
    match shaped.shape(cx) {
        Some(shape) => cx.memref_type(shape, element, layout, space),
        None => cx.intern_type(TypeKind::UnrankedMemRef { element, space }),
    }
}

/// The memref type `ty` with the identity layout.
pub fn with_identity_layout(cx: &Context, ty: Type) -> Type {
    buffer_for(cx, ty, None, ty.memory_space(cx))
}

/// How a slice becomes a view without some of its unit dimensions.
pub(crate) struct Part<'a> {
    slice: &'a Slice,
    shape: Vec<Extent>,
    subview: Type,
    /// Where any subview of that shape is ambiguous, it drops all unit dimensions, and these groups bring some back.
    regrouping: Option<Reassociation>,
}

impl<'a> Part<'a> {
    /// The view with `shape` of `slice` of a memref of the strided type `source`.
    pub(crate) fn new(cx: &Context, source: Type, slice: &'a Slice, shape: &[Extent]) -> Self {
        let is_plain = |dropped: &Vec<bool>| is_unambiguous_reduction(cx, source, slice, dropped);
        let plain =
            slice.dropped_dims(shape).filter(is_plain).or_else(|| earliest_units(slice, shape).filter(is_plain));
        let regrouping = plain.is_none().then(|| unit_groups(shape));
        let dropped = plain.unwrap_or_else(|| slice.sizes.iter().map(|&size| size == Mixed::Static(1)).collect());

        let (strides, offset) =
            SubView::infer_type(cx, source, slice).strides_and_offset(cx).expect("a subview is strided");
        let sizes = Slice::kept(&slice.shape(), &dropped);
        let subview = strided_like(cx, source, &sizes, &Slice::kept(&strides, &dropped), offset);
        Self { slice, shape: shape.to_vec(), subview, regrouping }
    }

    /// The type of the view.
    pub(crate) fn ty(&self, cx: &Context) -> Option<Type> {
        match &self.regrouping {
            Some(groups) => ExpandShape::infer_type(cx, self.subview, groups, &self.shape),
            None => Some(self.subview),
        }
    }

    /// Makes the view.
    pub(crate) fn build(&self, builder: &mut Builder, source: Value) -> Value {
        let subview = SubView::create_typed(builder, source, self.slice, self.subview).result(builder);
        let Some(groups) = &self.regrouping else { return subview };
        let like = builder.tensor_type(&self.shape, Type::INDEX);
        let sizes = Mixed::sizes(builder, like, &Mixed::operands(&self.slice.sizes));
        ExpandShape::create(builder, subview, groups, &sizes).expect("a subview is strided").result(builder)
    }
}

/// The dimensions of `slice` to drop for `shape`, with the first of each run of unit dimensions preferred.
fn earliest_units(slice: &Slice, shape: &[Extent]) -> Option<Vec<bool>> {
    let mut mirrored = slice.clone();
    mirrored.sizes.reverse();
    let mut dropped = mirrored.dropped_dims(&shape.iter().rev().copied().collect::<Vec<_>>())?;
    dropped.reverse();
    Some(dropped)
}

/// Groups the dimensions of `shape` so that each group has one whose size is not 1.
fn unit_groups(shape: &[Extent]) -> Reassociation {
    let mut sizes = Vec::new();
    let mut units = 0;
    for size in shape {
        if size.fixed() == Some(1) {
            units += 1;
        } else {
            sizes.push(std::mem::take(&mut units) + 1);
        }
    }
    if let Some(last) = sizes.last_mut() {
        *last += units;
    }
    Reassociation::from_sizes(sizes)
}
