//! The ops on the border between tensors and buffers disappear, or become allocations and copies.

use tessir_ir_core::{Attr, Builder, Ir, Op, Registry, Result, Type, Use, Value};

use crate::bufferization::{AllocTensor, DeallocTensor, MaterializeInDestination, ToBuffer, ToTensor};
use crate::interfaces::{Access, BufferFacts, BufferRewriter, BufferTypes, Bufferizable, Priority, Reading, Storage};
use crate::memref;

pub(super) fn attach(registry: &mut Registry) {
    registry.attach::<dyn Bufferizable>(AllocTensor::DEF, &AllocModel);
    registry.attach::<dyn Bufferizable>(DeallocTensor::DEF, &DeallocModel);
    registry.attach::<dyn Bufferizable>(MaterializeInDestination::DEF, &MaterializeModel);
    registry.attach::<dyn Bufferizable>(ToTensor::DEF, &ToTensorModel);
    registry.attach::<dyn Bufferizable>(ToBuffer::DEF, &ToBufferModel);
}

struct AllocModel;

impl Bufferizable for AllocModel {
    /// No op allocates an unranked buffer.
    fn can_rewrite(&self, ir: &Ir, op: Op) -> bool {
        op.results(ir)[0].ty(ir).rank(ir).is_some()
    }

    fn storage(&self, ir: &Ir, result: Value, _: &dyn BufferFacts) -> Storage {
        let is_copy = AllocTensor::defining(ir, result).is_some_and(|alloc| alloc.copy(ir).is_some());
        if is_copy { Storage::Owned } else { Storage::Uninitialized }
    }

    fn buffer_type(&self, ir: &Ir, result: Value, _: &dyn BufferTypes) -> Result<Option<Type>> {
        let ty = result.ty(ir);
        let space = AllocTensor::defining(ir, result).and_then(|alloc| alloc.memory_space(ir));
        Ok(space.map(|space| memref::buffer_for(ir, ty, None, Some(space))))
    }

    fn rewrite(&self, ir: &mut Ir, op: Op, rewriter: &mut dyn BufferRewriter) -> Result {
        let Some(alloc) = AllocTensor::cast(ir, op) else { return Ok(()) };
        let ty = rewriter.buffer_type(ir, alloc.result(ir))?;
        let source = alloc.copy(ir);
        let builder = &mut Builder::before(ir, op);
        let sizes = match source {
            Some(source) => memref::dynamic_sizes(builder, source),
            None => alloc.dynamic_sizes(builder).to_vec(),
        };
        let buffer = rewriter.allocate(builder, ty, &sizes);
        if let Some(source) = source {
            memref::Copy::build(builder, source, buffer);
        }
        ir.replace(op, &[buffer]);
        Ok(())
    }
}

/// Freeing a buffer destroys its contents, and no tensor may use it afterwards.
struct DeallocModel;

impl Bufferizable for DeallocModel {
    fn access(&self, _: &Ir, _: Use, _: &dyn BufferFacts) -> Access {
        Access::new(Reading::Forever).writing()
    }

    fn rewrite(&self, ir: &mut Ir, op: Op, _: &mut dyn BufferRewriter) -> Result {
        let buffer = op.operands(ir)[0];
        memref::Dealloc::build(&mut Builder::before(ir, op), buffer);
        ir.erase(op);
        Ok(())
    }
}

struct MaterializeModel;

impl Bufferizable for MaterializeModel {
    fn access(&self, ir: &Ir, operand: Use, _: &dyn BufferFacts) -> Access {
        match operand.user().results(ir).first() {
            Some(&result) if operand.position() == 1 => {
                Access::destination(result, Reading::Never).materializing().with_priority(Priority::Required)
            }
            _ => Access::read(),
        }
    }

    fn stored_operand(&self, _: &Ir, written: Use) -> Option<Use> {
        (written.position() == 1).then(|| Use::new(written.user(), 0))
    }

    fn rewrite(&self, ir: &mut Ir, op: Op, rewriter: &mut dyn BufferRewriter) -> Result {
        let source = op.operands(ir)[0];
        let dest = op.operands(ir)[1];
        if source != dest && !rewriter.is_idle_write(Use::new(op, 1)) {
            memref::Copy::build(&mut Builder::before(ir, op), source, dest);
        }
        ir.replace(op, &[dest][..op.results(ir).len()]);
        Ok(())
    }
}

/// Only `restrict` promises that the buffer changes through this tensor alone. Without it, the tensor is a copy.
struct ToTensorModel;

impl Bufferizable for ToTensorModel {
    fn storage(&self, ir: &Ir, result: Value, _: &dyn BufferFacts) -> Storage {
        match ToTensor::defining(ir, result).filter(|op| op.is_restrict(ir)) {
            Some(op) if op.is_writable(ir) => Storage::Borrowed,
            Some(_) => Storage::ReadOnly,
            None => Storage::Owned,
        }
    }

    fn buffer_type(&self, ir: &Ir, result: Value, _: &dyn BufferTypes) -> Result<Option<Type>> {
        Ok(ToTensor::defining(ir, result).map(|op| match op.buffer(ir).ty(ir) {
            ty if op.is_restrict(ir) => ty,
            ty => memref::with_identity_layout(ir, ty),
        }))
    }

    fn rewrite(&self, ir: &mut Ir, op: Op, rewriter: &mut dyn BufferRewriter) -> Result {
        let mut buffer = op.operands(ir)[0];
        if op.is_used(ir) && ToTensor::cast(ir, op).is_some_and(|op| !op.is_restrict(ir)) {
            buffer = rewriter.duplicate(&mut Builder::before(ir, op), buffer)?;
        }
        ir.replace(op, &[buffer]);
        Ok(())
    }
}

/// The analysis cannot follow the buffer, so no tensor may change it afterwards.
struct ToBufferModel;

impl Bufferizable for ToBufferModel {
    fn access(&self, ir: &Ir, operand: Use, _: &dyn BufferFacts) -> Access {
        let access = Access::new(Reading::Forever);
        if ToBuffer::cast(ir, operand.user()).is_some_and(|op| op.is_read_only(ir)) { access } else { access.writing() }
    }

    fn rewrite(&self, ir: &mut Ir, op: Op, rewriter: &mut dyn BufferRewriter) -> Result {
        let buffer = op.operands(ir)[0];
        let ty = op.results(ir)[0].ty(ir);
        if let Some(border) = ToBuffer::defining(ir, buffer)
            && op.attr(ir, "read_only") == Some(Attr::UNIT)
        {
            ir.set_operand(Use::new(op, 0), border.tensor(ir));
            return Ok(());
        }
        let converted = rewriter.convert(&mut Builder::before(ir, op), buffer, ty)?;
        ir.replace(op, &[converted]);
        Ok(())
    }
}
