//! Ops that fill a new buffer.

use tessir_ir_core::{Block, Builder, InsertPoint, Ir, Op, Result, Type, Value};

use crate::arith::IntPredicate;
use crate::bufferizable::elementwise::pointwise;
use crate::geometry::{Mixed, Slice, points};
use crate::interfaces::{BufferFacts, BufferRewriter, Bufferizable, Filler, Storage};
use crate::tensor::{Concat, Pad};
use crate::{arith, linalg, memref, scf};

/// Allocates the buffer of the result of `op`, whose last operands are its dynamic sizes.
fn allocate_result(builder: &mut Builder, op: Op, rewriter: &mut dyn BufferRewriter) -> Result<Value> {
    let ty = rewriter.buffer_type(builder, op.results(builder)[0])?;
    let operands = op.operands(builder);
    let sizes = operands[operands.len() - ty.dynamic_dim_count(builder)..].to_vec();
    Ok(rewriter.allocate(builder, ty, &sizes))
}

/// Sets each element of `buffer` to what `element` computes from its indices.
pub(super) fn generate(builder: &mut Builder, buffer: Value, element: impl FnOnce(&mut Builder, &[Value]) -> Value) {
    let body = pointwise(builder, &[], &[buffer]).body(builder);
    let inside = &mut builder.at(InsertPoint::End(body));
    let rank = buffer.ty(inside).rank(inside).unwrap_or(0) as i64;
    let indices: Vec<Value> = (0..rank).map(|dim| linalg::Index::build(inside, dim).result(inside)).collect();
    let element = element(inside, &indices);
    linalg::Yield::build(inside, &[element]);
}

/// Moves the ops of `generator` to the builder, and gives the element that they yield for `indices`.
fn inline_generator(builder: &mut Builder, generator: Block, indices: &[Value]) -> Value {
    let point = builder.point();
    builder.inline_body(generator, point, indices)[0]
}

/// Copies all of `source` to `offsets` in `target`.
fn copy_to(builder: &mut Builder, source: Value, target: Value, offsets: Vec<Mixed>) {
    let slice = Slice::contiguous(offsets, memref::sizes(builder, source));
    // No subview may start at the end of a dimension, but a source that does has no elements.
    if slice.is_in_bounds(target.ty(builder).shape(builder).unwrap_or_default()) {
        let part = memref::SubView::create(builder, target, &slice).result(builder);
        memref::Copy::build(builder, source, part);
    }
}

pub(super) struct EmptyModel;

impl Bufferizable for EmptyModel {
    fn storage(&self, _: &Ir, _: Value, _: &dyn BufferFacts) -> Storage {
        Storage::Uninitialized
    }

    fn rewrite(&self, ir: &mut Ir, op: Op, rewriter: &mut dyn BufferRewriter) -> Result {
        let buffer = allocate_result(&mut Builder::before(ir, op), op, rewriter)?;
        ir.replace(op, &[buffer]);
        Ok(())
    }
}

pub(super) struct SplatModel;

impl Bufferizable for SplatModel {
    fn filler(&self, ir: &Ir, result: Value) -> Option<Filler> {
        Some(Filler::Value(result.defining_op(ir)?.operands(ir)[0]))
    }

    fn rewrite(&self, ir: &mut Ir, op: Op, rewriter: &mut dyn BufferRewriter) -> Result {
        let builder = &mut Builder::before(ir, op);
        let element = op.operands(builder)[0];
        let buffer = allocate_result(builder, op, rewriter)?;
        linalg::fill(builder, element, buffer);
        ir.replace(op, &[buffer]);
        Ok(())
    }
}

pub(super) struct FromElementsModel;

impl Bufferizable for FromElementsModel {
    fn rewrite(&self, ir: &mut Ir, op: Op, rewriter: &mut dyn BufferRewriter) -> Result {
        let builder = &mut Builder::before(ir, op);
        let elements = op.operands(builder).to_vec();
        let buffer = allocate_result(builder, op, rewriter)?;
        let shape: Vec<i64> = buffer.ty(builder).shape(builder).unwrap_or_default().iter().map(|it| it.raw()).collect();
        let longest = if elements.is_empty() { 0 } else { shape.iter().copied().max().unwrap_or(0) };
        let constants: Vec<Value> = (0..longest).map(|index| arith::index_constant(builder, index)).collect();
        for (element, point) in elements.into_iter().zip(points(&shape)) {
            let indices: Vec<Value> = point.into_iter().map(|index| constants[index as usize]).collect();
            memref::Store::build(builder, element, buffer, &indices);
        }
        ir.replace(op, &[buffer]);
        Ok(())
    }
}

pub(super) struct GenerateModel;

impl Bufferizable for GenerateModel {
    fn rewrite(&self, ir: &mut Ir, op: Op, rewriter: &mut dyn BufferRewriter) -> Result {
        let Some(body) = op.regions(ir)[0].entry(ir) else { return Ok(()) };
        let builder = &mut Builder::before(ir, op);
        let buffer = allocate_result(builder, op, rewriter)?;
        generate(builder, buffer, |inside, indices| inline_generator(inside, body, indices));
        ir.replace(op, &[buffer]);
        Ok(())
    }
}

pub(super) struct PadModel;

impl Bufferizable for PadModel {
    fn rewrite(&self, ir: &mut Ir, op: Op, rewriter: &mut dyn BufferRewriter) -> Result {
        let Some(pad) = Pad::cast(ir, op) else { return Ok(()) };
        let source = pad.source(ir);
        let body = pad.body(ir);
        let low = pad.low_sizes(ir);
        let high = pad.high_sizes(ir);
        let ty = rewriter.buffer_type(ir, pad.result(ir))?;
        let builder = &mut Builder::before(ir, op);
        let buffer = rewriter.allocate_with(builder, ty, &mut |builder, dim| {
            memref::dim(builder, source, dim).add(builder, low[dim]).add(builder, high[dim])
        });
        let can_slice = !pad.may_cut(builder) || source.ty(builder).strides_and_offset(builder).is_some();
        if can_slice && body.ops_before_terminator(builder).all(|op| op.is_speculatable(builder)) {
            match pad.uniform_value(builder) {
                Some(element) => _ = linalg::fill(builder, element, buffer),
                None => generate(builder, buffer, |inside, indices| inline_generator(inside, body, indices)),
            }
            copy_kept_part(builder, pad, buffer);
        } else {
            pad_by_element(builder, body, buffer, source, &low);
        }
        ir.replace(op, &[buffer]);
        Ok(())
    }
}

/// Copies what `pad` keeps of its source, which is a buffer by now, to its place in `buffer`.
fn copy_kept_part(builder: &mut Builder, pad: Pad, buffer: Value) {
    let source = pad.operands(builder)[0];
    if !pad.may_cut(builder) {
        let offsets = pad.low_sizes(builder);
        return copy_to(builder, source, buffer, offsets);
    }
    let sizes = memref::sizes(builder, source);
    let [taken, placed] = pad.kept_part(builder, &sizes);
    if taken.is_in_bounds(source.ty(builder).shape(builder).unwrap_or_default()) {
        let part = memref::SubView::create(builder, source, &taken).result(builder);
        copy_to(builder, part, buffer, placed.offsets);
    }
}

/// Fills `buffer` from `source`, and runs `generator` only for the elements around it: for others it might fail.
fn pad_by_element(builder: &mut Builder, generator: Block, buffer: Value, source: Value, low: &[Mixed]) {
    let starts: Vec<Value> = low.iter().map(|start| start.to_value(builder)).collect();
    let sizes: Vec<Value> = memref::sizes(builder, source).into_iter().map(|size| size.to_value(builder)).collect();
    let mut is_inside = arith::bool_constant(builder, true);
    let element = [buffer.ty(builder).element_or_self(builder)];
    generate(builder, buffer, |builder, indices| {
        let mut within = Vec::new();
        for (dim, &index) in indices.iter().enumerate() {
            // An index before the start wraps around to a number above every size.
            let offset = arith::SubI::build(builder, index, starts[dim]).result(builder);
            let fits = arith::CmpI::build(builder, offset, sizes[dim], IntPredicate::Ult).result(builder);
            is_inside = arith::AndI::build(builder, is_inside, fits).result(builder);
            within.push(offset);
        }
        let choice = scf::If::with_branches(
            builder,
            is_inside,
            &element,
            |builder| vec![memref::Load::build(builder, source, &within).result(builder)],
            |builder| vec![inline_generator(builder, generator, indices)],
        );
        choice.results(builder)[0]
    });
}

pub(super) struct ConcatModel;

impl Bufferizable for ConcatModel {
    fn rewrite(&self, ir: &mut Ir, op: Op, rewriter: &mut dyn BufferRewriter) -> Result {
        let Some(concat) = Concat::cast(ir, op) else { return Ok(()) };
        let inputs = concat.inputs(ir).to_vec();
        let axis = concat.dimension(ir);
        let ty = rewriter.buffer_type(ir, concat.result(ir))?;
        let builder = &mut Builder::before(ir, op);
        let mut starts = vec![Mixed::Static(0)];
        for (count, &input) in inputs.iter().enumerate() {
            starts.push(memref::dim(builder, input, axis).add(builder, starts[count]));
        }
        let buffer = rewriter.allocate_with(builder, ty, &mut |builder, dim| {
            if dim == axis { starts[inputs.len()] } else { memref::dim(builder, inputs[0], dim) }
        });
        for (&input, &start) in inputs.iter().zip(&starts) {
            let mut offsets = vec![Mixed::Static(0); ty.rank(builder).unwrap_or(0)];
            offsets[axis] = start;
            copy_to(builder, input, buffer, offsets);
        }
        ir.replace(op, &[buffer]);
        Ok(())
    }
}

pub(super) struct BitcastModel;

impl Bufferizable for BitcastModel {
    /// `arith.bitcast` converts the elements.
    fn can_rewrite(&self, ir: &Ir, op: Op) -> bool {
        let is_plain = |ty: Type| ty.is_float(ir) || ty.is_signless_int(ir);
        let mut types = op.operands(ir).iter().chain(op.results(ir)).map(|value| value.ty(ir));
        types.all(|ty| ty.rank(ir).is_some() && is_plain(ty.element_or_self(ir)))
    }

    fn rewrite(&self, ir: &mut Ir, op: Op, rewriter: &mut dyn BufferRewriter) -> Result {
        let source = op.operands(ir)[0];
        let ty = rewriter.buffer_type(ir, op.results(ir)[0])?;
        let builder = &mut Builder::before(ir, op);
        let buffer = rewriter.allocate_with(builder, ty, &mut |builder, dim| memref::dim(builder, source, dim));
        let body = pointwise(builder, &[source], &[buffer]).body(builder);
        let old = body.arguments(builder)[0];
        let element = ty.element_or_self(builder);
        let inside = &mut builder.inside(body);
        let new = arith::Bitcast::build(inside, old, element).result(inside);
        linalg::Yield::build(inside, &[new]);
        ir.replace(op, &[buffer]);
        Ok(())
    }
}
