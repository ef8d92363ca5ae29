//! The accesses to tensors, on buffers.

use tessir_ir_core::{Builder, Ir, Op, OpState, Registry, Result, TypeKind, Use};

use crate::geometry::{Mixed, Slice};
use crate::interfaces::{Access, BufferFacts, BufferRewriter, Bufferizable, Execution, Priority, Reading};
use crate::vector::{Gather, Mask, Scatter, TransferRead, TransferWrite, Yield, enclosing_mask};

pub(super) fn attach(registry: &mut Registry) {
    registry.attach::<dyn Bufferizable>(TransferRead::DEF, &ReadModel);
    registry.attach::<dyn Bufferizable>(TransferWrite::DEF, &WriteModel);
    registry.attach::<dyn Bufferizable>(Gather::DEF, &ReadModel);
    registry.attach::<dyn Bufferizable>(Scatter::DEF, &WriteModel);
    registry.attach::<dyn Bufferizable>(Mask::DEF, &MaskModel);
    registry.attach::<dyn Bufferizable>(Yield::DEF, &YieldModel);
}

struct ReadModel;

impl Bufferizable for ReadModel {}

struct WriteModel;

impl Bufferizable for WriteModel {
    fn access(&self, ir: &Ir, operand: Use, _: &dyn BufferFacts) -> Access {
        let shape = operand.value(ir).ty(ir).shape(ir).unwrap_or_default();
        let covers = |part: Slice| {
            let mut sizes = part.sizes.iter().zip(shape).map(|(ours, theirs)| ours.as_static().zip(theirs.fixed()));
            part.is_prefix(ir) && sizes.all(|sizes| sizes.is_some_and(|(ours, theirs)| ours >= theirs))
        };
        let reading = if self.part(ir, operand).is_some_and(covers) { Reading::Never } else { Reading::ThroughAliases };
        Access::destination(operand.user().results(ir)[0], reading)
    }

    fn part(&self, ir: &Ir, operand: Use) -> Option<Slice> {
        let write = TransferWrite::cast(ir, operand.user())?;
        if write.mask(ir).or(enclosing_mask(ir, *write)).is_some() {
            return None;
        }
        let TypeKind::Vector { shape, scalable, element } = write.value(ir).ty(ir).kind(ir) else { return None };
        let is_plain = !scalable.contains(&true) && write.base(ir).ty(ir).element(ir) == Some(*element);
        if !is_plain {
            return None;
        }
        let dims = write.permutation_map(ir).as_projected_permutation(ir)?;
        let mut sizes = vec![Mixed::Static(1); write.indices(ir).len()];
        for (dim, size) in dims.into_iter().zip(shape) {
            sizes[dim] = Mixed::Static(size.fixed()?);
        }
        Some(Slice::contiguous(write.indices(ir).iter().map(|&index| index.into()).collect(), sizes))
    }

    fn rewrite(&self, ir: &mut Ir, op: Op, _: &mut dyn BufferRewriter) -> Result {
        let buffer = TransferWrite::cast(ir, op).map_or(op.operands(ir)[0], |write| write.base(ir));
        let mut state = OpState::of(ir, op);
        Builder::before(ir, op).create(state.clear_results());
        ir.replace(op, &[buffer]);
        Ok(())
    }
}

struct MaskModel;

impl Bufferizable for MaskModel {
    fn execution(&self, _: &Ir, _: Op) -> Execution {
        Execution::OneRegion
    }
}

struct YieldModel;

impl Bufferizable for YieldModel {
    fn access(&self, ir: &Ir, operand: Use, _: &dyn BufferFacts) -> Access {
        let result = operand.user().parent(ir).map(|mask| mask.results(ir)[operand.position()]);
        Access::forward(result).with_priority(Priority::Early)
    }

    /// The body now holds a write without a result, and perhaps a copy: more than a `vector.mask` may.
    fn rewrite(&self, ir: &mut Ir, op: Op, rewriter: &mut dyn BufferRewriter) -> Result {
        rewriter.retype(ir, op)?;
        if let Some(mask) = op.parent(ir).and_then(|parent| Mask::cast(ir, parent)) {
            mask.inline(ir);
        }
        Ok(())
    }
}
