//! Ops that become views of their operand's buffer.

use tessir_ir_core::{Builder, Ir, Op, Result, Type, Use, Value};

use crate::geometry::{Mixed, Slice};
use crate::interfaces::{Access, BufferFacts, BufferRewriter, BufferTypes, Bufferizable, Relation, Storage};
use crate::memref;
use crate::tensor::{CollapseShape, ExpandShape};

fn view(ir: &Ir, source: Use, relation: Relation) -> Access {
    Access::view(source.user().results(ir)[0], relation)
}

/// The op that defines `result`, and the buffer type of its first operand.
fn source_of(ir: &Ir, result: Value, types: &dyn BufferTypes) -> Result<(Op, Type)> {
    let op = result.defining_op(ir).expect("a view has no region");
    Ok((op, types.operand_type(ir, Use::new(op, 0))?))
}

pub(super) fn require_strided(ir: &Ir, op: Op, buffer: Type) -> Result {
    if buffer.layout(ir).is_none() || buffer.strides_and_offset(ir).is_some() {
        Ok(())
    } else {
        Err(op.error(ir, format_args!("needs a strided buffer, not '{}'", buffer.to_text(ir))))
    }
}

pub(super) struct CastModel;

impl Bufferizable for CastModel {
    fn access(&self, ir: &Ir, source: Use, _: &dyn BufferFacts) -> Access {
        view(ir, source, Relation::Equivalent)
    }

    fn rewrite(&self, ir: &mut Ir, op: Op, rewriter: &mut dyn BufferRewriter) -> Result {
        let source = op.operands(ir)[0];
        let ty = rewriter.buffer_type(ir, op.results(ir)[0])?;
        let cast = memref::cast(&mut Builder::before(ir, op), source, ty);
        ir.replace(op, &[cast]);
        Ok(())
    }
}

/// The slice of `whole` that `op` reads or writes. Where it is as large as the dimension, its offset can only be 0.
pub(super) fn accessed_part(ir: &Ir, op: Op, whole: Value) -> Slice {
    let mut slice = Slice::of(ir, op);
    for (dim, extent) in whole.ty(ir).shape(ir).unwrap_or_default().iter().enumerate() {
        let spans = !extent.is_dynamic() && slice.sizes[dim].constant(ir) == extent.fixed();
        if spans && slice.strides[dim].constant(ir) == Some(1) {
            slice.offsets[dim] = Mixed::Static(0);
        }
    }
    slice
}

pub(super) struct ExtractSliceModel;

impl Bufferizable for ExtractSliceModel {
    fn access(&self, ir: &Ir, source: Use, _: &dyn BufferFacts) -> Access {
        view(ir, source, Relation::Part)
    }

    fn part(&self, ir: &Ir, source: Use) -> Option<Slice> {
        Some(accessed_part(ir, source.user(), source.value(ir)))
    }

    /// A step that may be 0 may repeat an element, and a write to one repetition would change them all.
    fn storage(&self, ir: &Ir, result: Value, _: &dyn BufferFacts) -> Storage {
        let is_injective = result.defining_op(ir).is_some_and(|op| Slice::of(ir, op).is_injective(ir));
        if is_injective { Storage::Owned } else { Storage::ReadOnly }
    }

    fn buffer_type(&self, ir: &Ir, result: Value, types: &dyn BufferTypes) -> Result<Option<Type>> {
        let (op, source) = source_of(ir, result, types)?;
        require_strided(ir, op, source)?;
        let shape = result.ty(ir).shape(ir).unwrap_or_default();
        Ok(memref::Part::new(ir, source, &Slice::of(ir, op), shape).ty(ir))
    }

    fn rewrite(&self, ir: &mut Ir, op: Op, _: &mut dyn BufferRewriter) -> Result {
        let source = op.operands(ir)[0];
        let slice = Slice::of(ir, op);
        let part = memref::Part::new(ir, source.ty(ir), &slice, op.results(ir)[0].ty(ir).shape(ir).unwrap_or_default());
        let view = part.build(&mut Builder::before(ir, op), source);
        ir.replace(op, &[view]);
        Ok(())
    }
}

pub(super) struct ExpandModel;

impl Bufferizable for ExpandModel {
    fn access(&self, ir: &Ir, source: Use, _: &dyn BufferFacts) -> Access {
        view(ir, source, Relation::Reshaped)
    }

    fn buffer_type(&self, ir: &Ir, result: Value, types: &dyn BufferTypes) -> Result<Option<Type>> {
        let (op, source) = source_of(ir, result, types)?;
        require_strided(ir, op, source)?;
        let parts = ExpandShape::cast(ir, op).zip(result.ty(ir).shape(ir));
        Ok(parts.and_then(|(op, shape)| memref::ExpandShape::infer_type(ir, source, &op.reassociation(ir), shape)))
    }

    fn rewrite(&self, ir: &mut Ir, op: Op, rewriter: &mut dyn BufferRewriter) -> Result {
        let Some(op) = ExpandShape::cast(ir, op) else { return Ok(()) };
        let source = op.source(ir);
        let groups = op.reassociation(ir);
        let ty = rewriter.buffer_type(ir, op.result(ir))?;
        let (dynamic, fixed) = Mixed::split(&op.sizes(ir));
        let view = memref::ExpandShape::build(&mut Builder::before(ir, op), source, &dynamic, groups, &fixed, ty);
        ir.replace_with_op(op, view);
        Ok(())
    }
}

pub(super) struct CollapseModel;

/// `source` if its groups are sure to be contiguous, or else the type of a copy of it.
fn collapsible(ir: &Ir, op: CollapseShape, source: Type) -> Type {
    if memref::CollapseShape::is_always_possible(ir, source, &op.reassociation(ir)) {
        source
    } else {
        memref::with_identity_layout(ir, source)
    }
}

impl Bufferizable for CollapseModel {
    fn access(&self, ir: &Ir, source: Use, _: &dyn BufferFacts) -> Access {
        view(ir, source, Relation::Reshaped)
    }

    fn buffer_type(&self, ir: &Ir, result: Value, types: &dyn BufferTypes) -> Result<Option<Type>> {
        let (op, source) = source_of(ir, result, types)?;
        let infer = |op| memref::CollapseShape::infer_type(ir, collapsible(ir, op, source), &op.reassociation(ir));
        Ok(CollapseShape::cast(ir, op).and_then(infer))
    }

    fn rewrite(&self, ir: &mut Ir, op: Op, rewriter: &mut dyn BufferRewriter) -> Result {
        let Some(op) = CollapseShape::cast(ir, op) else { return Ok(()) };
        let source = op.source(ir);
        let groups = op.reassociation(ir);
        let ty = rewriter.buffer_type(ir, op.result(ir))?;
        let source_type = collapsible(ir, op, source.ty(ir));
        let builder = &mut Builder::before(ir, op);
        let source = rewriter.convert(builder, source, source_type)?;
        let view = memref::CollapseShape::build(builder, source, groups, ty);
        ir.replace_with_op(op, view);
        Ok(())
    }
}

/// `memref.reshape` takes its source in the identity layout only.
pub(super) struct ReshapeModel;

impl Bufferizable for ReshapeModel {
    fn access(&self, ir: &Ir, operand: Use, _: &dyn BufferFacts) -> Access {
        if operand.position() == 0 { view(ir, operand, Relation::Reshaped) } else { Access::read() }
    }

    fn buffer_type(&self, ir: &Ir, result: Value, types: &dyn BufferTypes) -> Result<Option<Type>> {
        let (_, source) = source_of(ir, result, types)?;
        Ok(Some(memref::buffer_for(ir, result.ty(ir), None, source.memory_space(ir))))
    }

    fn rewrite(&self, ir: &mut Ir, op: Op, rewriter: &mut dyn BufferRewriter) -> Result {
        let ty = rewriter.buffer_type(ir, op.results(ir)[0])?;
        let builder = &mut Builder::before(ir, op);
        let [source, sizes] = [0, 1].map(|position| op.operands(builder)[position]);
        let source = contiguous(builder, source, rewriter)?;
        let sizes = contiguous(builder, sizes, rewriter)?;
        let view = memref::Reshape::build(builder, source, sizes, ty);
        ir.replace_with_op(op, view);
        Ok(())
    }
}

/// `buffer` if its elements are sure to lie in row-major order without gaps, or else a copy of it.
fn contiguous(builder: &mut Builder, buffer: Value, rewriter: &mut dyn BufferRewriter) -> Result<Value> {
    let is_ranked = |value: Value| value.ty(builder).rank(builder).is_some();
    let known = match memref::Cast::defining(builder, buffer) {
        Some(cast) if !is_ranked(buffer) => cast.source(builder),
        _ => buffer,
    };
    // An unranked type has no layout, so it promises none.
    if !is_ranked(known) {
        return rewriter.copy_unranked(builder, known);
    }
    let ty = memref::with_identity_layout(builder, known.ty(builder));
    let dense = rewriter.convert(builder, known, ty)?;
    Ok(if known == buffer { dense } else { memref::cast(builder, dense, buffer.ty(builder)) })
}
