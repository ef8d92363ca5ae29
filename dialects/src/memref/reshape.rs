//! Views that keep the order of the elements and change the shape.

use tessir_ir_core::define::*;
use tessir_ir_core::{Builder, Changed, Context, Extent, Folded, Ir, Op, Result, Type, Value};

use super::casts::sharper_source;
use super::types::{contiguous_like, has_identity_layout, strided_like, verify_same_storage, wrong_result_type};
use super::{can_cast, cast};
use crate::geometry::{
    Mixed, Reassociation, ReassociationAttr, has_static_operands, is_determined_by_count, is_valid_shape,
};

type_constraints! {
    Sizes "1D memref of signless integer or index values" where |cx, ty| {
        ty.is_memref(cx) && ty.rank(cx) == Some(1) && SignlessIntegerOrIndex::accepts(cx, ty.element_or_self(cx))
    };
}

op! {
    list OPS;

    /// Splits dimensions.
    ExpandShape = "memref.expand_shape" {
        operands { source: StridedMemRef, output_shape: Variadic<Index> }
        results { result: StridedMemRef }
        attributes { reassociation: ReassociationAttr, static_output_shape: DenseI64ArrayAttr }
        traits [Pure]
        syntax "$source $reassociation `output_shape` mixed($output_shape, $static_output_shape) attr-dict
                `:` type($source) `into` type($result)";
        verify verify_expand;
        speculatable has_static_operands;
        fold fold_expand;
        canonicalize simplify_expand;
        names &["expand_shape"];
    }

    /// Merges dimensions that are contiguous.
    CollapseShape = "memref.collapse_shape" {
        operands { source: StridedMemRef }
        results { result: StridedMemRef }
        attributes { reassociation: ReassociationAttr }
        traits [Pure]
        syntax "$source $reassociation attr-dict `:` type($source) `into` type($result)";
        verify verify_collapse;
        speculatable |ir: &Ir, op: CollapseShape| op.source(ir).ty(ir).layout(ir).is_none();
        fold fold_collapse;
        canonicalize simplify_collapse;
        names &["collapse_shape"];
    }

    /// Sees a contiguous buffer with the sizes that another buffer holds.
    Reshape = "memref.reshape" {
        operands { source: AnyMemRef, shape: Sizes }
        results { result: AnyMemRef }
        effects [Reads(shape)]
        syntax "$source `(` $shape `)` attr-dict `:` functional-type(operands, results)";
        verify verify_reshape;
        names &["reshape"];
    }
}

impl ExpandShape {
    /// Makes the op, unless the source is not strided.
    pub fn create(builder: &mut Builder<'_>, source: Value, groups: &Reassociation, sizes: &[Mixed]) -> Option<Self> {
        let ty = Self::infer_type(builder, source.ty(builder), groups, &Mixed::shape(sizes))?;
        let (operands, entries) = Mixed::split(sizes);
        Some(Self::build(builder, source, &operands, groups.clone(), &entries, ty))
    }

    /// The type that `source` expands to, unless it is not strided.
    pub fn infer_type(cx: &Context, source: Type, groups: &Reassociation, shape: &[Extent]) -> Option<Type> {
        if has_identity_layout(cx, source) {
            return Some(contiguous_like(cx, source, shape));
        }
        let (source_strides, offset) = source.strides_and_offset(cx)?;
        let mut strides = vec![Extent::new(1); shape.len()];
        for (group, mut stride) in groups.groups().zip(source_strides) {
            for dim in group.rev() {
                strides[dim] = stride;
                stride = stride * shape[dim];
            }
        }
        Some(strided_like(cx, source, shape, &strides, offset))
    }

    /// The sizes of the result.
    pub fn sizes(self, ir: &Ir) -> Vec<Mixed> {
        Mixed::join(self.static_output_shape(ir), self.output_shape(ir))
    }
}

impl CollapseShape {
    /// Makes the op, unless a group is known not to be contiguous.
    pub fn create(builder: &mut Builder<'_>, source: Value, groups: &Reassociation) -> Option<Self> {
        let ty = Self::infer_type(builder, source.ty(builder), groups)?;
        Some(Self::build(builder, source, groups.clone(), ty))
    }

    /// The type that `source` collapses to, unless a group is known not to be contiguous.
    pub fn infer_type(cx: &Context, source: Type, groups: &Reassociation) -> Option<Type> {
        let shape = groups.collapsed_shape(source.shape(cx)?);
        if has_identity_layout(cx, source) {
            return Some(contiguous_like(cx, source, &shape));
        }
        let (strides, offset) = collapsed_layout(cx, source, groups, Extent::is_compatible_with)?;
        Some(strided_like(cx, source, &shape, &strides, offset))
    }

    /// Whether the groups are contiguous in every memref of type `source`.
    pub(crate) fn is_always_possible(cx: &Context, source: Type, groups: &Reassociation) -> bool {
        let are_equal = |needed: Extent, found: Extent| !needed.is_dynamic() && needed == found;
        has_identity_layout(cx, source) || collapsed_layout(cx, source, groups, are_equal).is_some()
    }
}

/// The strides and the offset after a collapse, if each stride `fits` the one that would make its group contiguous.
fn collapsed_layout(
    cx: &Context,
    source: Type,
    groups: &Reassociation,
    fits: fn(Extent, Extent) -> bool,
) -> Option<(Vec<Extent>, Extent)> {
    let shape = source.shape(cx)?;
    let (strides, offset) = source.strides_and_offset(cx)?;
    let collapsed = groups.groups().map(|group| {
        // The stride of a dimension of size 1 means nothing, and a dynamic size may be 1.
        let mut dims = group.clone().rev().filter(|&dim| shape[dim].fixed() != Some(1));
        let innermost = dims.next().unwrap_or(group.start);
        let stride =
            if shape[innermost].is_dynamic() && innermost > group.start { Extent::DYNAMIC } else { strides[innermost] };
        let next = |needed: Extent, dim: usize| fits(needed, strides[dim]).then(|| needed * shape[dim]);
        dims.try_fold(stride * shape[innermost], next).and(Some(stride))
    });
    Some((collapsed.collect::<Option<_>>()?, offset))
}

fn verify_inferred(ir: &Ir, op: Op, what: &str, inferred: Option<Type>) -> Result {
    match inferred {
        Some(wanted) if wanted == op.results(ir)[0].ty(ir) => Ok(()),
        Some(wanted) => Err(wrong_result_type(ir, op, what, wanted)),
        None => Err(op.error(ir, "invalid source layout map or collapsing non-contiguous dims")),
    }
}

fn verify_expand(ir: &Ir, expand: ExpandShape) -> Result {
    let source = expand.source(ir).ty(ir);
    let result = expand.result(ir).ty(ir);
    let groups = expand.reassociation(ir);
    groups.verify(ir, expand, source, result)?;
    let inferred = ExpandShape::infer_type(ir, source, &groups, result.shape(ir).unwrap_or_default());
    verify_inferred(ir, *expand, "expanded", inferred)?;
    Reassociation::verify_output_shape(ir, expand, expand.static_output_shape(ir), expand.output_shape(ir), result)
}

fn verify_collapse(ir: &Ir, collapse: CollapseShape) -> Result {
    let source = collapse.source(ir).ty(ir);
    let groups = collapse.reassociation(ir);
    groups.verify(ir, collapse, collapse.result(ir).ty(ir), source)?;
    verify_inferred(ir, *collapse, "collapsed", CollapseShape::infer_type(ir, source, &groups))
}

fn verify_reshape(ir: &Ir, reshape: Reshape) -> Result {
    let source = reshape.source(ir).ty(ir);
    let result = reshape.result(ir).ty(ir);
    verify_same_storage(ir, *reshape)?;
    reshape.require(ir, has_identity_layout(ir, source), "source memref type should have identity affine map")?;
    reshape.require(ir, has_identity_layout(ir, result), "result memref type should have identity affine map")?;
    let fault = match (result.rank(ir), reshape.shape(ir).ty(ir).element_count(ir)) {
        (Some(_), None) => "cannot use shape operand with dynamic length to reshape to statically-ranked memref type",
        (Some(rank), Some(length)) if rank as i64 != length => {
            "length of shape operand differs from the result's memref rank"
        }
        _ => return Ok(()),
    };
    Err(reshape.error(ir, fault))
}

/// A reshape that changes no type, or that restores a type whose sizes leave no choice, does nothing.
fn fold_expand(ir: &Ir, expand: ExpandShape) -> Option<Folded> {
    let source = expand.source(ir);
    let ty = expand.result(ir).ty(ir);
    if source.ty(ir) == ty {
        return Some(source.into());
    }
    let collapse = CollapseShape::defining(ir, source).filter(|collapse| collapse.source(ir).ty(ir) == ty)?;
    let groups = expand.reassociation(ir);
    let shape = ty.shape(ir)?;
    let are_determined = groups.groups().all(|group| is_determined_by_count(&shape[group]));
    let is_inverse = ty.has_static_shape(ir) || (collapse.reassociation(ir) == groups && are_determined);
    is_inverse.then(|| collapse.source(ir).into())
}

fn fold_collapse(ir: &Ir, collapse: CollapseShape) -> Option<Folded> {
    let source = collapse.source(ir);
    let ty = collapse.result(ir).ty(ir);
    if source.ty(ir) == ty {
        return Some(source.into());
    }
    let expand = ExpandShape::defining(ir, source).filter(|expand| expand.source(ir).ty(ir) == ty)?;
    let is_inverse = ty.has_static_shape(ir) || expand.reassociation(ir) == collapse.reassociation(ir);
    is_inverse.then(|| expand.source(ir).into())
}

/// One reshape that can stand for another.
enum Replacement {
    Expand(Value, Reassociation, Vec<Mixed>),
    Collapse(Value, Reassociation),
}

impl Replacement {
    /// The single reshape from `source` to the static shape of `ty`, if there is one.
    fn between(ir: &Ir, source: Value, ty: Type) -> Option<Self> {
        if !ty.has_static_shape(ir) {
            return None;
        }
        let from = source.ty(ir).shape(ir)?;
        let to = ty.shape(ir)?;
        if from.len() > to.len() {
            Some(Self::Collapse(source, Reassociation::between(from, to)?))
        } else {
            Some(Self::Expand(source, Reassociation::between(to, from)?, Mixed::sizes(ir, ty, &[])))
        }
    }

    /// The single reshape that does as `expand` and then a collapse by `merged`, if that needs no new size.
    fn by_groups(ir: &Ir, expand: ExpandShape, merged: &Reassociation) -> Option<Self> {
        let wide = expand.result(ir).ty(ir).shape(ir)?;
        let split = expand.reassociation(ir);
        if let Some(groups) = split.between_groups(merged, wide) {
            return Some(Self::Collapse(expand.source(ir), groups));
        }
        let wide_sizes = expand.sizes(ir);
        let size_of = |(group, stated): (std::ops::Range<usize>, Extent)| {
            let mut factors = wide_sizes[group].iter().copied().filter(|&size| size != Mixed::Static(1));
            match (stated.fixed(), factors.next(), factors.next()) {
                (Some(size), ..) => Some(Mixed::Static(size)),
                (None, only, None) => only,
                _ => None,
            }
        };
        let sizes = merged.groups().zip(merged.collapsed_shape(wide)).map(size_of).collect::<Option<_>>()?;
        Some(Self::Expand(expand.source(ir), merged.between_groups(&split, wide)?, sizes))
    }

    /// Replaces `op`, if the new result can be cast to its type.
    fn apply(self, builder: &mut Builder, op: Op) -> Option<Changed> {
        let ty = op.results(builder)[0].ty(builder);
        let fits = |inferred: &Type| can_cast(builder, *inferred, ty);
        let reshaped = match self {
            Self::Expand(source, groups, sizes) => {
                let from = source.ty(builder);
                let shape = Mixed::shape(&sizes);
                if !is_valid_shape(&shape) || from.shape(builder)? != groups.collapsed_shape(&shape) {
                    return None;
                }
                ExpandShape::infer_type(builder, from, &groups, &shape).filter(fits)?;
                ExpandShape::create(builder, source, &groups, &sizes)?.result(builder)
            }
            Self::Collapse(source, groups) => {
                CollapseShape::infer_type(builder, source.ty(builder), &groups).filter(fits)?;
                CollapseShape::create(builder, source, &groups)?.result(builder)
            }
        };
        let reshaped = cast(builder, reshaped, ty);
        builder.replace(op, &[reshaped]);
        Some(Changed)
    }
}

fn simplify_expand(builder: &mut Builder, expand: ExpandShape) -> Option<Changed> {
    let source = expand.source(builder);
    let groups = expand.reassociation(builder);
    let sizes = expand.sizes(builder);
    let replacement = if let Some(earlier) = ExpandShape::defining(builder, source) {
        Replacement::Expand(earlier.source(builder), groups.compose(&earlier.reassociation(builder)), sizes)
    } else if let Some(collapse) = CollapseShape::defining(builder, source) {
        Replacement::between(builder, collapse.source(builder), expand.result(builder).ty(builder))?
    } else {
        let sizes = sizes.iter().map(|size| size.folded_size(builder)).collect();
        Replacement::Expand(sharper_source(builder, source)?, groups, sizes)
    };
    replacement.apply(builder, *expand)
}

fn simplify_collapse(builder: &mut Builder, collapse: CollapseShape) -> Option<Changed> {
    let source = collapse.source(builder);
    let groups = collapse.reassociation(builder);
    let replacement = if let Some(earlier) = CollapseShape::defining(builder, source) {
        Replacement::Collapse(earlier.source(builder), earlier.reassociation(builder).compose(&groups))
    } else if let Some(expand) = ExpandShape::defining(builder, source) {
        let by_shapes = Replacement::between(builder, expand.source(builder), collapse.result(builder).ty(builder));
        by_shapes.or_else(|| Replacement::by_groups(builder, expand, &groups))?
    } else {
        Replacement::Collapse(sharper_source(builder, source)?, groups)
    };
    replacement.apply(builder, *collapse)
}
