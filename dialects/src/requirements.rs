//! What the ops on tensors and memrefs require of their dynamic sizes.

use tessir_ir_core::affine::AffineExpr;
use tessir_ir_core::{Builder, Ir, Op, OpDef, Registry, Trait, Value};

use crate::arith::{self, IntPredicate};
use crate::geometry::{Mixed, Reassociation, Slice};
use crate::interfaces::{RequiresSizes, SizeRelation, SizeRequirement, SizeRequirements};
use crate::linalg::Structured;
use crate::shaped::SizeResolver;
use crate::{affine, bufferization, memref, tensor, tm_tensor};

/// What `op` requires of its dynamic sizes. The sizes come from `resolver`, and the rest is built with `builder`.
pub fn size_requirements(builder: &mut Builder<'_>, op: Op, resolver: &mut SizeResolver) -> Vec<SizeRequirement> {
    let is_dynamic = |value: &Value| is_shaped(builder, *value) && !value.ty(builder).has_static_shape(builder);
    let has_indices = || op.operands(builder).iter().any(|&operand| !is_shaped(builder, operand));
    let model = op.interface::<dyn RequiresSizes>(builder);
    let is_open = op.operands(builder).iter().any(is_dynamic) || (model.is_some() && has_indices());
    // The verifier has seen to static sizes.
    if !is_open {
        return Vec::new();
    }
    let size_of = &mut |ir: &mut Ir, shaped, dimension| resolver.size(ir, shaped, dimension);
    let mut requirements = SizeRequirements { builder, size_of, found: Vec::new() };
    if let Some(model) = model {
        model.require(op, &mut requirements);
    } else if let Some(structured) = Structured::cast(requirements.builder, op) {
        loops_fit(structured, &mut requirements);
    } else if op.has(requirements.builder, Trait::Elementwise) && !picks_whole(requirements.builder, op) {
        operands_agree(op, &mut requirements);
    }
    requirements.found
}

struct Rule(fn(Op, &mut SizeRequirements));

impl RequiresSizes for Rule {
    fn require(&self, op: Op, requirements: &mut SizeRequirements) {
        self.0(op, requirements);
    }
}

pub(crate) fn attach(registry: &mut Registry) {
    let rules: [(&[&'static OpDef], &'static Rule); _] = [
        (
            &[memref::Copy::DEF, bufferization::MaterializeInDestination::DEF, tm_tensor::Sort::DEF],
            &Rule(operands_agree),
        ),
        (&[tensor::Cast::DEF, memref::Cast::DEF], &Rule(source_fits_result)),
        (&[tensor::ExtractSlice::DEF, memref::SubView::DEF], &Rule(taken_slice_fits)),
        (&[tensor::InsertSlice::DEF, tensor::ParallelInsertSlice::DEF], &Rule(inserted_slice_fits)),
        (&[tensor::Pad::DEF], &Rule(padding_fits)),
        (&[tensor::Concat::DEF], &Rule(pieces_fit)),
        (&[tensor::ExpandShape::DEF, memref::ExpandShape::DEF], &Rule(factors_fit)),
        (&[tensor::Reshape::DEF], &Rule(counts_agree)),
        (&[tensor::Extract::DEF, memref::Load::DEF], &Rule(|op, all| subscripts_fit(op, 0, all))),
        (&[tensor::Insert::DEF, memref::Store::DEF], &Rule(|op, all| subscripts_fit(op, 1, all))),
        (&[affine::Load::DEF, affine::Store::DEF], &Rule(affine_subscripts_fit)),
        (&[tm_tensor::Scan::DEF], &Rule(lines_agree)),
        (&[tm_tensor::Scatter::DEF], &Rule(rows_agree)),
    ];
    for (defs, rule) in rules {
        defs.iter().for_each(|def| registry.attach::<dyn RequiresSizes>(def, rule));
    }
}

fn is_shaped(builder: &Builder, value: Value) -> bool {
    value.ty(builder).is_tensor(builder) || value.ty(builder).is_memref(builder)
}

fn picks_whole(builder: &Builder, op: Op) -> bool {
    arith::Select::cast(builder, op).is_some_and(|select| !is_shaped(builder, select.condition(builder)))
}

/// `end`, or 0 if one of `sizes` is not positive: what has no elements reaches no index.
fn unless_empty(builder: &mut Builder, end: Mixed, sizes: &[Mixed]) -> Mixed {
    sizes.iter().fold(end, |end, size| match size.constant(builder) {
        Some(size) => {
            if size > 0 {
                end
            } else {
                Mixed::Static(0)
            }
        }
        None => {
            let [size, end, zero] = [*size, end, Mixed::Static(0)].map(|it| it.to_value(builder));
            let has_elements = arith::CmpI::build(builder, size, zero, IntPredicate::Sgt).result(builder);
            arith::Select::build(builder, has_elements, end, zero).result(builder).into()
        }
    })
}

fn operands_agree(op: Op, requirements: &mut SizeRequirements) {
    let mut operands = op.operands(requirements.builder).to_vec();
    operands.retain(|&operand| is_shaped(requirements.builder, operand));
    for pair in operands.windows(2) {
        let ours = requirements.sizes(pair[0]);
        let theirs = requirements.sizes(pair[1]);
        requirements.add_equal(&ours, &theirs);
    }
}

/// Requires `sizes` to be those that the type of the result of `op` states.
fn result_has(op: Op, sizes: &[Mixed], requirements: &mut SizeRequirements) {
    let ir = &*requirements.builder;
    let stated = op.results(ir)[0].ty(ir).shape(ir).unwrap_or_default().to_vec();
    for (&size, stated) in sizes.iter().zip(stated) {
        requirements.add(size, SizeRelation::Equal, stated.fixed().map_or(size, Mixed::Static));
    }
}

fn source_fits_result(op: Op, requirements: &mut SizeRequirements) {
    let builder = &mut *requirements.builder;
    let source = op.operands(builder)[0];
    let Some(rank) = op.results(builder)[0].ty(builder).rank(builder) else { return };
    if source.ty(builder).rank(builder).is_some() {
        let sizes = requirements.sizes(source);
        return result_has(op, &sizes, requirements);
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
    result_has(op, &sizes, requirements);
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

/// A scan has a total for each element, and a last total for each line.
fn lines_agree(op: Op, requirements: &mut SizeRequirements) {
    let Some(scan) = tm_tensor::Scan::cast(requirements.builder, op) else { return };
    let [mut input, totals, last] = [0, 1, 2].map(|it| requirements.sizes(op.operands(requirements.builder)[it]));
    requirements.add_equal(&input, &totals);
    input.remove(scan.dimension(requirements.builder) as usize);
    requirements.add_equal(&input, &last);
}

/// A scatter has a row of indices for each update.
fn rows_agree(op: Op, requirements: &mut SizeRequirements) {
    let [updates, indices] = [0, 1].map(|it| requirements.sizes(op.operands(requirements.builder)[it]));
    requirements.add(updates[0], SizeRelation::Equal, indices[0]);
}

fn slice_fits(slice: &Slice, whole: Value, requirements: &mut SizeRequirements) {
    for (dimension, extent) in requirements.sizes(whole).into_iter().enumerate() {
        let size = slice.sizes[dimension];
        requirements.add(Mixed::Static(0), SizeRelation::AtMost, size);
        let builder = &mut *requirements.builder;
        let first = slice.offsets[dimension];
        let is_all = first.constant(builder) == Some(0) && size.folded(builder) == extent.folded(builder);
        let step = slice.strides[dimension].constant(builder);
        if is_all && step == Some(1) {
            continue;
        }
        let last = size.add(builder, Mixed::Static(-1)).mul(builder, slice.strides[dimension]).add(builder, first);
        let ends = if step.is_some_and(|step| step >= 0) { &[last][..] } else { &[first, last] };
        for index in ends {
            let end = index.add(requirements.builder, Mixed::Static(1));
            let end = unless_empty(requirements.builder, end, &slice.sizes);
            requirements.add(end, SizeRelation::AtMost, extent);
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

fn pieces_fit(op: Op, requirements: &mut SizeRequirements) {
    let Some(concat) = tensor::Concat::cast(requirements.builder, op) else { return };
    let axis = concat.dimension(requirements.builder);
    let inputs = concat.inputs(requirements.builder).to_vec();
    let mut whole = requirements.sizes(inputs[0]);
    for &input in &inputs[1..] {
        let mut sizes = requirements.sizes(input);
        whole[axis] = whole[axis].add(requirements.builder, sizes[axis]);
        sizes[axis] = whole[axis];
        requirements.add_equal(&whole, &sizes);
    }
    result_has(op, &whole, requirements);
}

fn padding_fits(op: Op, requirements: &mut SizeRequirements) {
    let Some(pad) = tensor::Pad::cast(requirements.builder, op) else { return };
    let mut sizes = requirements.sizes(pad.source(requirements.builder));
    let builder = &mut *requirements.builder;
    for ((size, low), high) in sizes.iter_mut().zip(pad.low_sizes(builder)).zip(pad.high_sizes(builder)) {
        *size = size.add(builder, low).add(builder, high);
    }
    result_has(op, &sizes, requirements);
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
            } else if let Some(end) = end_of(requirements.builder, subscript, &loop_sizes) {
                requirements.add(end, SizeRelation::AtMost, size);
            }
        }
    }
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
