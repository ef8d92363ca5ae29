//! What the ops on tensors and memrefs require of their dynamic sizes.
//!
//! A requirement must hold in every run of the op that is defined, so a check of it never stops a valid program. For
//!
//! ```mlir
//! %part = tensor.extract_slice %whole[%offset] [3] [1] : tensor<?xf32> to tensor<3xf32>
//! ```
//!
//! they are `%offset + 3 <= dim(%whole)` and `0 <= %offset`. This module has the rules that tensors and memrefs share.
//! Those of other ops are in their dialects.

use tessir_ir_core::affine::{AffineExpr, BinaryOp};
use tessir_ir_core::{Builder, Ir, Op, OpDef, Registry, Trait, Value};

use crate::arith::{self, IntPredicate};
use crate::geometry::{Mixed, Reassociation, Slice};
use crate::interfaces::{Requires, RequiresSizes, SizeRelation, SizeRequirement, SizeRequirements, operands_agree};
use crate::linalg::Structured;
use crate::shaped::SizeResolver;
use crate::{affine, bufferization, memref, tensor};

/// What `op` requires of its dynamic sizes. The sizes come from `resolver`, and the rest is built with `builder`.
pub fn size_requirements(builder: &mut Builder<'_>, op: Op, resolver: &mut SizeResolver) -> Vec<SizeRequirement> {
    let model = op.interface::<dyn RequiresSizes>(builder);
    let is_dynamic = |value: &Value| is_shaped(builder, *value) && !value.ty(builder).has_static_shape(builder);
    let has_indices = || op.operands(builder).iter().any(|&operand| !is_shaped(builder, operand));
    let has_dynamic_result = || op.results(builder).iter().any(is_dynamic);
    let depends_on_run =
        op.operands(builder).iter().any(is_dynamic) || (model.is_some() && (has_indices() || has_dynamic_result()));
    // The verifier has checked the static sizes.
    if !depends_on_run {
        return Vec::new();
    }

    let is_elementwise = op.has(builder, Trait::Elementwise)
        && !arith::Select::cast(builder, op).is_some_and(|select| select.picks_whole(builder));
    let size_of = &mut |ir: &mut Ir, shaped, dimension| resolver.size(ir, shaped, dimension);
    let mut requirements = SizeRequirements { builder, size_of, found: Vec::new() };
    if let Some(model) = model {
        model.require(op, &mut requirements);
    } else if let Some(structured) = Structured::cast(requirements.builder, op) {
        loops_fit(structured, &mut requirements);
    } else if is_elementwise {
        operands_agree(op, &mut requirements);
    }
    requirements.found
}

pub(crate) fn attach(registry: &mut Registry) {
    let rules: [(&[&'static OpDef], &'static Requires); _] = [
        (&[memref::Copy::DEF, bufferization::MaterializeInDestination::DEF], &Requires(operands_agree)),
        (&[tensor::Cast::DEF, tensor::Bitcast::DEF], &Requires(source_fits_result)),
        (&[memref::Cast::DEF, bufferization::Clone::DEF], &Requires(source_fits_result)),
        (&[tensor::ExtractSlice::DEF, memref::SubView::DEF], &Requires(taken_slice_fits)),
        (&[tensor::InsertSlice::DEF, tensor::ParallelInsertSlice::DEF], &Requires(inserted_slice_fits)),
        (&[tensor::ExpandShape::DEF, memref::ExpandShape::DEF], &Requires(factors_fit)),
        (&[tensor::Reshape::DEF, memref::Reshape::DEF], &Requires(counts_agree)),
        (&[tensor::Extract::DEF, memref::Load::DEF], &Requires(|op, all| subscripts_fit(op, 0, all))),
        (&[tensor::Insert::DEF, memref::Store::DEF], &Requires(|op, all| subscripts_fit(op, 1, all))),
        (&[affine::Load::DEF, affine::Store::DEF], &Requires(affine_subscripts_fit)),
    ];
    for (defs, rule) in rules {
        defs.iter().for_each(|def| registry.attach::<dyn RequiresSizes>(def, rule));
    }
}

fn is_shaped(builder: &Builder, value: Value) -> bool {
    value.ty(builder).is_tensor(builder) || value.ty(builder).is_memref(builder)
}

/// `index`, or 0 if one of `sizes` is not positive: what has no elements reaches no index.
fn unless_empty(builder: &mut Builder, mut index: Mixed, sizes: &[Mixed]) -> Mixed {
    for &size in sizes {
        index = match size.constant(builder) {
            Some(1..) => index,
            Some(_) => Mixed::Static(0),
            None => {
                let [size, index, zero] = [size, index, Mixed::Static(0)].map(|it| it.to_value(builder));
                let has_elements = arith::CmpI::build(builder, size, zero, IntPredicate::Sgt).result(builder);
                arith::Select::build(builder, has_elements, index, zero).result(builder).into()
            }
        };
    }
    index
}

fn may_be_negative(ir: &Ir, index: Mixed) -> bool {
    let is_bounded = |value| affine::Interval::of(ir, value).is_at_least(0);
    !index.is_non_negative(ir) && !index.as_dynamic().is_some_and(is_bounded)
}

fn source_fits_result(op: Op, requirements: &mut SizeRequirements) {
    let builder = &mut *requirements.builder;
    let source = op.operands(builder)[0];
    let Some(rank) = op.results(builder)[0].ty(builder).rank(builder) else { return };
    if source.ty(builder).rank(builder).is_some() {
        let sizes = requirements.sizes(source);
        return requirements.add_result_sizes(op, &sizes);
    }
    let is_tensor = source.ty(builder).is_tensor(builder);
    let actual_rank = match is_tensor {
        true => tensor::Rank::build(builder, source).result(builder),
        false => memref::Rank::build(builder, source).result(builder),
    };
    let size = |dimension: usize| {
        let dimension = arith::index_constant(builder, dimension as i64);
        Mixed::from(match is_tensor {
            true => tensor::Dim::build(builder, source, dimension).result(builder),
            false => memref::Dim::build(builder, source, dimension).result(builder),
        })
    };
    let sizes: Vec<_> = (0..rank).map(size).collect();
    requirements.add(actual_rank.into(), SizeRelation::Equal, Mixed::Static(rank as i64));
    requirements.add_result_sizes(op, &sizes);
}

/// Requires each dynamic dimension of `shaped` to hold its `subscript`.
fn dimensions_hold(
    shaped: Value,
    requirements: &mut SizeRequirements,
    subscript: impl Fn(&mut Builder, usize) -> Value,
) {
    let ty = shaped.ty(requirements.builder);
    if ty.has_static_shape(requirements.builder) {
        return;
    }
    let shape = ty.shape(requirements.builder).unwrap_or_default().to_vec();
    for (dimension, size) in requirements.sizes(shaped).into_iter().enumerate() {
        if shape[dimension].is_dynamic() {
            let subscript = subscript(requirements.builder, dimension);
            requirements.add(subscript.into(), SizeRelation::Indexes, size);
        }
    }
}

/// For an op whose subscripts follow the tensor or memref at `position`.
fn subscripts_fit(op: Op, position: usize, requirements: &mut SizeRequirements) {
    let shaped = op.operands(requirements.builder)[position];
    dimensions_hold(shaped, requirements, |builder, dimension| op.operands(builder)[position + 1 + dimension]);
}

fn affine_subscripts_fit(op: Op, requirements: &mut SizeRequirements) {
    let Some(access) = affine::AccessOp::cast(requirements.builder, op) else { return };
    let memref = access.memref(requirements.builder);
    dimensions_hold(memref, requirements, |builder, dimension| {
        access.subscripts(builder).build_result(builder, dimension)
    });
}

/// Requires the first and the last index of `slice` in each dimension to lie within `whole`.
fn slice_fits(slice: &Slice, whole: Value, requirements: &mut SizeRequirements) {
    for (dimension, extent) in requirements.sizes(whole).into_iter().enumerate() {
        let size = slice.sizes[dimension];
        requirements.add(Mixed::Static(0), SizeRelation::AtMost, size);

        let builder = &mut *requirements.builder;
        let first = slice.offsets[dimension];
        let stride = slice.strides[dimension];
        let is_prefix = first.constant(builder) == Some(0) && stride.constant(builder) == Some(1);
        if is_prefix && size.folded(builder) == extent.folded(builder) {
            continue;
        }
        let last = size.add(builder, Mixed::Static(-1)).mul(builder, stride).add(builder, first);
        let (lowest, highest) = if may_be_negative(builder, stride) {
            (&[first, last][..], &[first, last][..])
        } else {
            (&[first][..], &[last][..])
        };

        for index in highest {
            let end = index.add(requirements.builder, Mixed::Static(1));
            let end = unless_empty(requirements.builder, end, &slice.sizes);
            requirements.add(end, SizeRelation::AtMost, extent);
        }
        for &index in lowest {
            if may_be_negative(requirements.builder, index) {
                let start = unless_empty(requirements.builder, index, &slice.sizes);
                requirements.add(Mixed::Static(0), SizeRelation::AtMost, start);
            }
        }
    }
}

fn taken_slice_fits(op: Op, requirements: &mut SizeRequirements) {
    let slice = Slice::of(requirements.builder, op);
    slice_fits(&slice, op.operands(requirements.builder)[0], requirements);
}

fn inserted_slice_fits(op: Op, requirements: &mut SizeRequirements) {
    let ir = &*requirements.builder;
    let [source, whole] = [0, 1].map(|position| op.operands(ir)[position]);
    let slice = Slice::of(ir, op);
    let dropped = slice.dropped_dims(source.ty(ir).shape(ir).unwrap_or_default()).expect("the op is valid");
    let sizes = requirements.sizes(source);
    requirements.add_equal(&sizes, &Slice::kept(&slice.sizes, &dropped));
    slice_fits(&slice, whole, requirements);
}

fn factors_fit(op: Op, requirements: &mut SizeRequirements) {
    let ir = &*requirements.builder;
    let of_tensor = tensor::ExpandShape::cast(ir, op).map(|op| (op.reassociation(ir), op.sizes(ir)));
    let of_memref = memref::ExpandShape::cast(ir, op).map(|op| (op.reassociation(ir), op.sizes(ir)));
    let Some((groups, factors)): Option<(Reassociation, _)> = of_tensor.or(of_memref) else { return };
    let sizes = requirements.sizes(op.operands(ir)[0]);
    for (size, group) in sizes.into_iter().zip(groups.groups()) {
        let count = Mixed::product(requirements.builder, &factors[group]);
        requirements.add(size, SizeRelation::Equal, count);
    }
}

fn counts_agree(op: Op, requirements: &mut SizeRequirements) {
    let ir = &*requirements.builder;
    let sides = [op.operands(ir)[0], op.results(ir)[0]];
    if sides.iter().all(|side| side.ty(ir).rank(ir).is_some()) {
        let [before, after] = sides.map(|side| {
            let sizes = requirements.sizes(side);
            Mixed::product(requirements.builder, &sizes)
        });
        requirements.add(before, SizeRelation::Equal, after);
    }
}

/// A dimension that one loop runs along has that loop's size, and any other holds each index that the loops reach.
fn loops_fit(op: Structured, requirements: &mut SizeRequirements) {
    let sources = op.loop_size_sources(requirements.builder);
    let mut loop_sizes = Vec::new();
    for (operand, dimension) in sources {
        loop_sizes.push(requirements.sizes(operand.value(requirements.builder))[dimension]);
    }
    let operands = op.operands(requirements.builder).to_vec();
    for (operand, map) in operands.into_iter().zip(op.indexing_maps(requirements.builder)) {
        if !is_shaped(requirements.builder, operand) {
            continue;
        }
        let subscripts = map.results(requirements.builder).to_vec();
        for (size, subscript) in requirements.sizes(operand).into_iter().zip(subscripts) {
            if let Some(counter) = subscript.as_dim(requirements.builder) {
                requirements.add(loop_sizes[counter], SizeRelation::Equal, size);
            } else {
                window_fits(subscript, &loop_sizes, size, requirements);
            }
        }
    }
}

/// Requires `subscript` to stay within `size`, if it is a sum of multiples of loop counters or a quotient of one.
fn window_fits(subscript: AffineExpr, loop_sizes: &[Mixed], size: Mixed, requirements: &mut SizeRequirements) {
    let builder = &mut *requirements.builder;
    let quotient = subscript.as_binary_with_constant(builder, BinaryOp::FloorDiv);
    let (sum, divisor) = quotient.filter(|&(_, divisor)| divisor > 0).unwrap_or((subscript, 1));
    let Some(end) = end_of(builder, sum, loop_sizes) else { return };
    let limit = size.mul(builder, divisor.into());
    let start = start_of(builder, sum, loop_sizes);
    requirements.add(end, SizeRelation::AtMost, limit);
    if let Some(start) = start {
        requirements.add(Mixed::Static(0), SizeRelation::AtMost, start);
    }
}

/// The least value of `subscript`, if that is a sum of multiples of loop counters which may be negative.
fn start_of(builder: &mut Builder, subscript: AffineExpr, loop_sizes: &[Mixed]) -> Option<Mixed> {
    let sum = subscript.linear_form(builder)?;
    if sum.constant() >= 0 && sum.terms().iter().all(|&(_, factor)| factor >= 0) {
        return None;
    }
    // The least value is minus the greatest of the negated subscript.
    let negated = subscript.mul(builder, -1);
    let negated_end = end_of(builder, negated, loop_sizes)?;
    Some(negated_end.mul(builder, Mixed::Static(-1)).add(builder, Mixed::Static(1)))
}

/// One more than the greatest value of `subscript`, if that is a sum of multiples of loop counters.
fn end_of(builder: &mut Builder, subscript: AffineExpr, loop_sizes: &[Mixed]) -> Option<Mixed> {
    let sum = subscript.linear_form(builder)?;
    let mut end = Mixed::Static(sum.constant().checked_add(1)?);
    for &(atom, factor) in sum.terms() {
        let size = loop_sizes[atom.as_dim()?];
        let reach = size.add(builder, Mixed::Static(-1)).mul(builder, factor.max(0).into());
        end = end.add(builder, reach);
    }
    Some(unless_empty(builder, end, loop_sizes))
}
