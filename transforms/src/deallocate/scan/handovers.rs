//! The places where control flow takes memrefs from one block to another.

use smallvec::{SmallVec, smallvec};
use tessir_dialects::interfaces::{Branch, Transfer};
use tessir_ir_core::{Block, Predecessors, Trait, Value};

use super::{Here, Scan, Transfers};
use crate::deallocate::plan::{BufferFlow, Handover, Route, Site};

impl Scan<'_> {
    /// The flows of the transfers of one sender.
    pub(super) fn transferred(&mut self, block: Block, transfers: &[Transfer]) -> Vec<BufferFlow> {
        let Some(first) = transfers.iter().find(|transfer| !transfer.operands().is_empty()) else { return Vec::new() };
        let ir = self.ir;
        let flow = |(position, &value): (usize, &Value)| {
            let taking = transfers.iter().filter_map(|transfer| transfer.receivers(ir).get(position));
            let receivers: SmallVec<_> = taking.filter_map(|&receiver| self.receiver(receiver)).collect();
            (!receivers.is_empty())
                .then(|| BufferFlow::new(value, self.holder(block, value), receivers, Route::Operand))
        };
        first.sender().operands(ir)[first.operands()].iter().enumerate().filter_map(flow).collect()
    }

    pub(super) fn exits(&mut self, here: Here, transfers: &Transfers, predecessors: Option<&Predecessors>) {
        let ir = self.ir;
        let Here { op, block, .. } = here;
        for (position, &successor) in op.successors(ir).iter().enumerate() {
            let is_only_edge = predecessors.is_some_and(|predecessors| predecessors.of(successor).len() == 1);
            let start = if is_only_edge { successor.first_op(ir) } else { None };
            let flows = self.branched(here, position);
            self.add_handover(here, start.map_or(Site::Edge(op, position), Site::OnlyEdge), flows);
        }
        if op.has(ir, Trait::ReturnLike) && block.parent(ir) == Some(self.plan.function) {
            let outputs: Vec<_> =
                self.plan.outputs.iter().map(|output| (op.operands(ir)[output.position], output.holder)).collect();
            let flow =
                |(value, output)| BufferFlow::new(value, self.holder(block, value), smallvec![output], Route::Operand);
            let flows = outputs.into_iter().map(flow).collect();
            self.add_handover(here, Site::Return(op), flows);
        } else if op.successors(ir).is_empty() {
            let flows = self.transferred(block, transfers.get(&op).map_or(&[], SmallVec::as_slice));
            self.add_handover(here, Site::Yield(op), flows);
        }
    }

    fn branched(&mut self, here: Here, position: usize) -> Vec<BufferFlow> {
        let ir = self.ir;
        let successor = here.op.successors(self.ir)[position];
        let forwarded =
            here.op.interface::<dyn Branch>(ir).map_or(&[][..], |branch| branch.forwarded(ir, here.op, position));
        let mut flows = Vec::new();
        for &value in self.liveness.live_in(successor) {
            let receivers = smallvec![self.holders[&(successor, value)]];
            flows.push(BufferFlow::new(value, self.holder(here.block, value), receivers, Route::InScope));
        }
        for (&value, &argument) in forwarded.iter().zip(successor.arguments(ir)) {
            if let Some(receiver) = self.receiver(argument) {
                flows.push(BufferFlow::new(value, self.holder(here.block, value), smallvec![receiver], Route::Operand));
            }
        }
        flows
    }

    pub(super) fn add_handover(&mut self, here: Here, site: Site, flows: Vec<BufferFlow>) {
        let block_plan = self.open_blocks.get_mut(&here.block).expect("the block is open");
        let is_exit = here.time == block_plan.ops.len();
        for (from, receivers) in flows.iter().filter_map(|flow| Some((flow.from?, &flow.receivers))) {
            if is_exit {
                self.plan[from].last_use = here.time;
            }
            if !matches!(site, Site::Choice(_)) {
                receivers.iter().for_each(|&receiver| self.plan[receiver].inflow.push(from));
            }
        }
        if !flows.is_empty() || is_exit && !block_plan.holders.is_empty() {
            block_plan.handovers.push(self.plan.handovers.len());
            self.plan.handovers.push(Handover { site, time: here.time, flows, dropped: Vec::new() });
        }
    }
}
