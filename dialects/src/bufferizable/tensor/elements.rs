//! Ops that read or write a part of a tensor.

use tessir_ir_core::{Builder, Ir, Op, Result, Trait, Use, Value};

use super::views::{accessed_part, require_strided};
use crate::geometry::{Mixed, Slice};
use crate::interfaces::{Access, BufferFacts, BufferRewriter, Bufferizable, Priority, Reading};
use crate::memref;

/// The position of the destination among the operands of every insertion.
const DEST: usize = 1;

/// The one element that the operands after `tensor` index.
fn element_of(ir: &Ir, tensor: Use) -> Slice {
    let indices = &tensor.user().operands(ir)[tensor.position() + 1..];
    Slice::contiguous(indices.iter().map(|&index| index.into()).collect(), vec![Mixed::Static(1); indices.len()])
}

pub(super) struct ShapeModel;

impl Bufferizable for ShapeModel {
    fn access(&self, _: &Ir, _: Use, _: &dyn BufferFacts) -> Access {
        Access::new(Reading::Never)
    }

    fn rewrite(&self, ir: &mut Ir, op: Op, _: &mut dyn BufferRewriter) -> Result {
        let buffer = op.operands(ir)[0];
        let index = op.operands(ir).get(1).copied();
        let builder = &mut Builder::before(ir, op);
        let new = match index {
            Some(index) => *memref::Dim::build(builder, buffer, index),
            None => *memref::Rank::build(builder, buffer),
        };
        ir.replace_with_op(op, new);
        Ok(())
    }
}

pub(super) struct ExtractModel;

impl Bufferizable for ExtractModel {
    fn part(&self, ir: &Ir, operand: Use) -> Option<Slice> {
        Some(element_of(ir, operand))
    }

    fn rewrite(&self, ir: &mut Ir, op: Op, _: &mut dyn BufferRewriter) -> Result {
        let operands = op.operands(ir).to_vec();
        let load = memref::Load::build(&mut Builder::before(ir, op), operands[0], &operands[1..]);
        ir.replace_with_op(op, load);
        Ok(())
    }
}

pub(super) struct InsertModel;

impl Bufferizable for InsertModel {
    fn access(&self, ir: &Ir, dest: Use, _: &dyn BufferFacts) -> Access {
        let is_all = dest.value(ir).ty(ir).element_count(ir) == Some(1);
        Access::destination(dest.user().results(ir)[0], if is_all { Reading::Never } else { Reading::ThroughAliases })
    }

    fn part(&self, ir: &Ir, operand: Use) -> Option<Slice> {
        Some(element_of(ir, operand))
    }

    fn rewrite(&self, ir: &mut Ir, op: Op, _: &mut dyn BufferRewriter) -> Result {
        let operands = op.operands(ir).to_vec();
        memref::Store::build(&mut Builder::before(ir, op), operands[0], operands[DEST], &operands[DEST + 1..]);
        ir.replace(op, &[operands[DEST]]);
        Ok(())
    }
}

/// Serves `tensor.parallel_insert_slice` too, which stands in the terminator of a loop and updates that loop's result.
pub(super) struct InsertSliceModel;

/// The result of the parallel loop whose shared output `dest` is.
fn loop_result(ir: &Ir, dest: Value) -> Option<Value> {
    if dest.defining_op(ir).is_some() {
        return None;
    }
    let body = dest.block(ir)?;
    body.parent(ir)?.results(ir).iter().copied().nth_back(body.arguments(ir).len() - 1 - dest.position(ir))
}

impl Bufferizable for InsertSliceModel {
    fn access(&self, ir: &Ir, operand: Use, _: &dyn BufferFacts) -> Access {
        let op = operand.user();
        let dest = operand.value(ir);
        if operand.position() != DEST {
            return Access::read();
        }
        let part = op.operands(ir)[0].ty(ir);
        let whole = dest.ty(ir);
        let may_be_all = part.element_count(ir).is_none_or(|count| Some(count) == whole.element_count(ir));
        let is_all = may_be_all && accessed_part(ir, op, dest).is_whole(ir, whole.shape(ir).unwrap_or_default());
        let reading = if is_all { Reading::Never } else { Reading::ThroughAliases };
        match op.results(ir).first() {
            Some(&result) => Access::destination(result, reading),
            None => loop_result(ir, dest)
                .map_or_else(Access::read, |it| Access::destination(it, reading))
                .writing()
                .with_priority(Priority::Required),
        }
    }

    fn part(&self, ir: &Ir, operand: Use) -> Option<Slice> {
        (operand.position() == DEST).then(|| accessed_part(ir, operand.user(), operand.value(ir)))
    }

    fn stored_operand(&self, _: &Ir, written: Use) -> Option<Use> {
        (written.position() == DEST).then(|| Use::new(written.user(), 0))
    }

    fn rewrite(&self, ir: &mut Ir, op: Op, rewriter: &mut dyn BufferRewriter) -> Result {
        let source = op.operands(ir)[0];
        let dest = op.operands(ir)[DEST];
        if !rewriter.is_idle_write(Use::new(op, DEST)) {
            require_strided(ir, op, dest.ty(ir))?;
            let slice = Slice::of(ir, op);
            let part = memref::Part::new(ir, dest.ty(ir), &slice, source.ty(ir).shape(ir).unwrap_or_default());
            let anchor = op.parent(ir).filter(|parent| parent.has(ir, Trait::Terminator)).unwrap_or(op);
            let builder = &mut Builder::before(ir, anchor);
            builder.use_location(op.location(builder));
            let target = part.build(builder, dest);
            memref::Copy::build(builder, source, target);
        }
        ir.replace(op, &[dest][..op.results(ir).len()]);
        Ok(())
    }
}
