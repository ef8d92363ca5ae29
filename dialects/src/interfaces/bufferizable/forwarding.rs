//! The models of ops that only hand buffers on.

use tessir_ir_core::{Ir, Op, Trait, Use};

use super::{Access, BufferFacts, Bufferizable, Execution, Priority};
use crate::interfaces::{Branch, Recurrence, flow_receivers, recurrence_of};

/// Bufferizes a [`Branch`], an op with [`RegionFlow`], or a terminator of one, from what those interfaces tell.
///
/// [`RegionFlow`]: crate::interfaces::RegionFlow
#[derive(Clone, Copy, Debug)]
pub struct Forwarding;

impl Bufferizable for Forwarding {
    fn access(&self, ir: &Ir, operand: Use, _: &dyn BufferFacts) -> Access {
        let op = operand.user();
        let position = operand.position();
        if let Some(branch) = op.interface::<dyn Branch>(ir) {
            let receiver = op.successors(ir).iter().enumerate().find_map(|(successor, block)| {
                let forwarded = branch.forwarded_range(ir, op, successor);
                forwarded.contains(&position).then(|| block.arguments(ir)[position - forwarded.start])
            });
            return receiver.map_or_else(Access::read, |receiver| Access::forward([receiver]));
        }
        match op.parent(ir) {
            // Copying here would copy in each branch what a single copy after the op can do.
            Some(parent) if op.has(ir, Trait::ReturnLike) && self.execution(ir, parent) == Execution::OneRegion => {
                Access::forward(parent.results(ir).get(position).copied()).with_priority(Priority::Early)
            }
            _ => match flow_receivers(ir, operand) {
                receivers if receivers.is_empty() => Access::read(),
                receivers => Access::forward(receivers),
            },
        }
    }

    fn execution(&self, ir: &Ir, op: Op) -> Execution {
        match recurrence_of(ir, op) {
            Some(Recurrence::AtMostOne) => Execution::OneRegion,
            _ => Execution::Repeated,
        }
    }
}

/// A loop that has no tensor of its own, but whose iterations must not write the same buffer.
pub(crate) struct ParallelLoop;

impl Bufferizable for ParallelLoop {
    fn execution(&self, _: &Ir, _: Op) -> Execution {
        Execution::Parallel
    }

    fn can_rewrite(&self, ir: &Ir, op: Op) -> bool {
        !op.results(ir).iter().any(|result| result.ty(ir).is_tensor(ir))
    }
}
