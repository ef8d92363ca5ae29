//! Changes of shape that keep the order of the elements.

use tessir_ir_core::define::*;
use tessir_ir_core::{Builder, Changed, Folded, Ir, Op, Result, Type, Use, Value};

use super::casts::{replace_with_cast, sharper_source, with_shape};
use super::sizes::{dim, is_size_of};
use super::{FromElements, Splat};
use crate::geometry::{
    Mixed, Reassociation, ReassociationAttr, has_static_operands, is_determined_by_count, is_valid_shape,
};
use crate::interfaces::rewrite_by_source;

type_constraints! {
    Sizes "1D tensor of signless integer or index values" where |cx, ty| {
        ty.is_tensor(cx) && ty.rank(cx) == Some(1) && SignlessIntegerOrIndex::accepts(cx, ty.element_or_self(cx))
    };
}

op! {
    list OPS;

    /// Splits dimensions.
    ExpandShape = "tensor.expand_shape" {
        operands { source: RankedTensor, output_shape: Variadic<Index> }
        results { result: RankedTensor }
        attributes { reassociation: ReassociationAttr, static_output_shape: DenseI64ArrayAttr }
        traits [Pure]
        syntax "$source $reassociation `output_shape` mixed($output_shape, $static_output_shape) attr-dict
                `:` type($source) `into` type($result)";
        verify verify_expand;
        speculatable has_static_operands;
        fold fold_expand;
        canonicalize simplify_expand;
        names &["expanded"];
    }

    /// Merges neighbouring dimensions.
    CollapseShape = "tensor.collapse_shape" {
        operands { source: RankedTensor }
        results { result: RankedTensor }
        attributes { reassociation: ReassociationAttr }
        traits [Pure]
        syntax "$source $reassociation attr-dict `:` type($source) `into` type($result)";
        verify verify_collapse;
        fold fold_collapse;
        canonicalize simplify_collapse;
        names &["collapsed"];
    }

    /// Gives a tensor the sizes that another tensor holds.
    Reshape = "tensor.reshape" {
        operands { source: AnyTensor, shape: Sizes }
        results { result: AnyTensor }
        traits [Pure]
        syntax "$source `(` $shape `)` attr-dict `:` functional-type(operands, results)";
        verify verify_reshape;
        speculatable |_, _: Reshape| false;
        fold fold_static;
        canonicalize |builder: &mut Builder, op| skip_reshape(builder, op).or_else(|| regroup_dimensions(builder, op));
        names &["reshape"];
    }
}

impl ExpandShape {
    /// Makes the op, with a result of these `sizes`.
    pub fn create(builder: &mut Builder<'_>, source: Value, groups: &Reassociation, sizes: &[Mixed]) -> Self {
        let ty = with_shape(builder, source.ty(builder), &Mixed::shape(sizes));
        let (operands, entries) = Mixed::split(sizes);
        Self::build(builder, source, &operands, groups.clone(), &entries, ty)
    }

    /// The sizes of the result. One that its type states is static, even if the op has an operand for it.
    pub fn sizes(self, ir: &Ir) -> Vec<Mixed> {
        let mut sizes = Mixed::join(self.static_output_shape(ir), self.output_shape(ir));
        for (size, stated) in sizes.iter_mut().zip(self.result(ir).ty(ir).shape(ir).unwrap_or_default()) {
            *size = size.as_static().or(stated.fixed()).map_or(*size, Mixed::Static);
        }
        sizes
    }
}

impl CollapseShape {
    /// Makes the op for the ranked `source`.
    pub fn create(builder: &mut Builder<'_>, source: Value, groups: &Reassociation) -> Self {
        let shape = groups.collapsed_shape(source.ty(builder).shape(builder).unwrap_or_default());
        let ty = with_shape(builder, source.ty(builder), &shape);
        Self::build(builder, source, groups.clone(), ty)
    }
}

fn verify_same_elements(ir: &Ir, op: Op) -> Result {
    let source = op.operands(ir)[0].ty(ir);
    let result = op.results(ir)[0].ty(ir);
    op.require(
        ir,
        source.element(ir) == result.element(ir),
        "expects the source and the result to have one element type",
    )
}

fn verify_expand(ir: &Ir, expand: ExpandShape) -> Result {
    let result = expand.result(ir).ty(ir);
    verify_same_elements(ir, *expand)?;
    expand.reassociation(ir).verify(ir, expand, expand.source(ir).ty(ir), result)?;
    Mixed::verify_list(ir, *expand, "output_shape", expand.static_output_shape(ir), expand.output_shape(ir))?;
    let (operands, entries) = Mixed::split(&expand.sizes(ir));
    Reassociation::verify_output_shape(ir, expand, &entries, &operands, result)
}

fn verify_collapse(ir: &Ir, collapse: CollapseShape) -> Result {
    verify_same_elements(ir, *collapse)?;
    collapse.reassociation(ir).verify(ir, collapse, collapse.result(ir).ty(ir), collapse.source(ir).ty(ir))
}

fn may_have_same_count(ir: &Ir, ours: Type, theirs: Type) -> bool {
    ours.element_count(ir).zip(theirs.element_count(ir)).is_none_or(|(ours, theirs)| ours == theirs)
}

fn verify_reshape(ir: &Ir, reshape: Reshape) -> Result {
    let source = reshape.source(ir).ty(ir);
    let result = reshape.result(ir).ty(ir);
    verify_same_elements(ir, *reshape)?;

    let complaint = "source and destination tensor should have the same number of elements";
    reshape.require(ir, may_have_same_count(ir, source, result), complaint)?;
    let length = reshape.shape(ir).ty(ir).element_count(ir);
    let complaint = "expects the static length of the shape operand to be the rank of the result";
    reshape.require(ir, result.rank(ir).is_none_or(|rank| length == Some(rank as i64)), complaint)
}

/// A reshape to a static shape does nothing if the source has that shape, and reshapes a constant.
fn fold_static(ir: &Ir, op: Op) -> Option<Folded> {
    let source = op.operands(ir)[0];
    let ty = op.results(ir)[0].ty(ir);
    if !ty.has_static_shape(ir) {
        return None;
    }
    if source.ty(ir) == ty { Some(source.into()) } else { Some(source.constant(ir)?.reshaped(ir, ty)?.into()) }
}

fn fold_expand(ir: &Ir, expand: ExpandShape) -> Option<Folded> {
    let source = expand.source(ir);
    if let Some(collapse) = CollapseShape::defining(ir, source)
        && restores(ir, expand, collapse.source(ir))
    {
        return Some(collapse.source(ir).into());
    }
    if source.ty(ir) == expand.result(ir).ty(ir) {
        return Some(source.into());
    }
    fold_static(ir, *expand)
}

/// Whether the result of `expand` has the type and the sizes of `origin`, which has as many elements.
fn restores(ir: &Ir, expand: ExpandShape, origin: Value) -> bool {
    let ty = expand.result(ir).ty(ir);
    if origin.ty(ir) != ty {
        return false;
    }
    is_determined_by_count(ty.shape(ir).unwrap_or_default())
        || expand.sizes(ir).into_iter().enumerate().all(|(dim, size)| is_size_of(ir, size, origin, dim))
}

fn fold_collapse(ir: &Ir, collapse: CollapseShape) -> Option<Folded> {
    let source = collapse.source(ir);
    let ty = collapse.result(ir).ty(ir);
    let undoes =
        |expand: &ExpandShape| ty.has_static_shape(ir) || expand.reassociation(ir) == collapse.reassociation(ir);
    let origin = ExpandShape::defining(ir, source).filter(undoes).map(|expand| expand.source(ir));
    let unchanged = [Some(source), origin].into_iter().flatten().find(|value| value.ty(ir) == ty);
    unchanged.map(Folded::from).or_else(|| fold_static(ir, *collapse))
}

fn skip_reshape(builder: &mut Builder, reshape: Reshape) -> Option<Changed> {
    let origin = Reshape::defining(builder, reshape.source(builder))?.source(builder);
    if !may_have_same_count(builder, origin.ty(builder), reshape.result(builder).ty(builder)) {
        return None;
    }
    builder.set_operand(Use::new(*reshape, 0), origin);
    Some(Changed)
}

/// Replaces the reshape `op` with one that splits or merges dimensions of `origin`, if the types alone tell how.
fn reshape_directly(builder: &mut Builder, op: Op, origin: Value) -> Option<Changed> {
    let old = origin.ty(builder).shape(builder)?.to_vec();
    let new = op.results(builder)[0].ty(builder).shape(builder)?.to_vec();
    if !is_determined_by_count(&old) || !is_determined_by_count(&new) {
        return None;
    }
    if old.len() > new.len() {
        let groups = Reassociation::between(&old, &new)?;
        let collapsed = CollapseShape::create(builder, origin, &groups).result(builder);
        return replace_with_cast(builder, op, collapsed);
    }
    let groups = Reassociation::between(&new, &old)?;
    let mut sizes: Vec<_> = new.iter().map(|size| Mixed::Static(size.raw())).collect();
    if let Some(source_dim) = old.iter().position(|size| size.is_dynamic()) {
        let mut others = groups.group(source_dim).filter(|&dim| new[dim].fixed() != Some(1));
        let (Some(only), None) = (others.next(), others.next()) else { return None };
        sizes[only] = dim(builder, origin, source_dim);
    }
    let expanded = ExpandShape::create(builder, origin, &groups, &sizes).result(builder);
    replace_with_cast(builder, op, expanded)
}

/// Other passes see through `expand_shape` and `collapse_shape`, but not through a tensor of sizes.
fn regroup_dimensions(builder: &mut Builder, reshape: Reshape) -> Option<Changed> {
    let source = reshape.source(builder);
    reshape_directly(builder, *reshape, source)
}

/// Replaces `collapse`, whose source `expand` gives, with one reshape, if the groups of one refine the other's.
fn merge_groups(builder: &mut Builder, expand: ExpandShape, collapse: CollapseShape) -> Option<Changed> {
    let origin = expand.source(builder);
    let wide = expand.result(builder).ty(builder).shape(builder)?;
    let split = expand.reassociation(builder);
    let merged = collapse.reassociation(builder);
    if let Some(groups) = split.between_groups(&merged, wide) {
        let collapsed = CollapseShape::create(builder, origin, &groups).result(builder);
        return replace_with_cast(builder, *collapse, collapsed);
    }
    let groups = merged.between_groups(&split, wide)?;
    let wide_sizes = expand.sizes(builder);
    let mut sizes = Vec::new();
    for (group, stated) in merged.groups().zip(merged.collapsed_shape(wide)) {
        sizes.push(match stated.fixed() {
            Some(size) => Mixed::Static(size),
            None => Mixed::product(builder, &wide_sizes[group]).to_value(builder).into(),
        });
    }
    let expanded = ExpandShape::create(builder, origin, &groups, &sizes).result(builder);
    replace_with_cast(builder, *collapse, expanded)
}

/// Makes a tensor that is built from scalars in the shape that the reshape `op` gives it.
fn remake_from_scalars(builder: &mut Builder, op: Op) -> Option<Changed> {
    let source = op.operands(builder)[0];
    let ty = op.results(builder)[0].ty(builder);
    if let Some(list) = FromElements::defining(builder, source)
        && ty.has_static_shape(builder)
    {
        let elements = list.elements(builder).to_vec();
        let remade = FromElements::build(builder, &elements, ty).result(builder);
        return replace_with_cast(builder, op, remade);
    }
    let Some(splat) = Splat::defining(builder, source) else { return rewrite_by_source(builder, op) };
    if !ty.has_static_shape(builder) {
        return None;
    }
    let value = splat.input(builder);
    let remade = Splat::build(builder, value, &[], ty).result(builder);
    replace_with_cast(builder, op, remade)
}

fn simplify_expand(builder: &mut Builder, expand: ExpandShape) -> Option<Changed> {
    let source = expand.source(builder);
    let groups = expand.reassociation(builder);
    let old_sizes = expand.sizes(builder);
    if let Some(collapse) = CollapseShape::defining(builder, source) {
        return reshape_directly(builder, *expand, collapse.source(builder));
    }
    let sizes: Vec<_> = old_sizes.iter().map(|size| size.folded_size(builder)).collect();
    let (source, groups) = match (ExpandShape::defining(builder, source), sharper_source(builder, source)) {
        (Some(earlier), _) => (earlier.source(builder), groups.compose(&earlier.reassociation(builder))),
        (None, Some(sharper)) => (sharper, groups),
        (None, None) if sizes != old_sizes => (source, groups),
        (None, None) => return remake_from_scalars(builder, *expand),
    };
    let shape = Mixed::shape(&sizes);
    if !is_valid_shape(&shape) || groups.collapsed_shape(&shape) != source.ty(builder).shape(builder)? {
        return None;
    }
    let expanded = ExpandShape::create(builder, source, &groups, &sizes).result(builder);
    replace_with_cast(builder, *expand, expanded)
}

fn simplify_collapse(builder: &mut Builder, collapse: CollapseShape) -> Option<Changed> {
    let source = collapse.source(builder);
    let groups = collapse.reassociation(builder);
    if let Some(expand) = ExpandShape::defining(builder, source) {
        let origin = expand.source(builder);
        return reshape_directly(builder, *collapse, origin).or_else(|| merge_groups(builder, expand, collapse));
    }
    let (source, groups) = match (CollapseShape::defining(builder, source), sharper_source(builder, source)) {
        (Some(earlier), _) => (earlier.source(builder), earlier.reassociation(builder).compose(&groups)),
        (None, Some(sharper)) => (sharper, groups),
        (None, None) => return remake_from_scalars(builder, *collapse),
    };
    let collapsed = CollapseShape::create(builder, source, &groups).result(builder);
    replace_with_cast(builder, *collapse, collapsed)
}
