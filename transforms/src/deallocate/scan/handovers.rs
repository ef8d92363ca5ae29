//! The places where control flow takes memrefs from one block to another.

use smallvec::{SmallVec, smallvec};
use tessir_dialects::interfaces::{Branch, Transfer};
use tessir_ir_core::{Block, Predecessors, Trait, Value};

use super::{Here, Scan, Transfers};
use crate::deallocate::plan::{Handover, Passing, Route, Site};

impl Scan<'_> {
    /// The passes of the transfers of one sender.
    pub(super) fn transferred(&mut self, block: Block, transfers: &[Transfer]) -> Vec<Passing> {
        let Some(first) = transfers.iter().find(|transfer| !transfer.operands().is_empty()) else { return Vec::new() };
        let ir = self.ir;
        let pass = |(position, &value): (usize, &Value)| {
            let taking = transfers.iter().filter_map(|transfer| transfer.receivers(ir).get(position));
            let receivers: SmallVec<_> = taking.filter_map(|&receiver| self.receiver(receiver)).collect();
            (!receivers.is_empty()).then(|| Passing::new(value, self.holder(block, value), receivers, Route::Operand))
        };
        first.sender().operands(ir)[first.operands()].iter().enumerate().filter_map(pass).collect()
    }

    pub(super) fn exits(&mut self, here: Here, transfers: &Transfers, predecessors: Option<&Predecessors>) {
        let ir = self.ir;
        let Here { op, block, .. } = here;
        for (position, &successor) in op.successors(ir).iter().enumerate() {
            let is_only_edge = predecessors.is_some_and(|predecessors| predecessors.of(successor).len() == 1);
            let start = if is_only_edge { successor.first_op(ir) } else { None };
            let passes = self.branched(here, position);
            self.add_handover(here, start.map_or(Site::Edge(op, position), Site::OnlyEdge), passes);
        }
        if op.has(ir, Trait::ReturnLike) && block.parent(ir) == Some(self.plan.function) {
            let outputs: Vec<_> =
                self.plan.outputs.iter().map(|output| (op.operands(ir)[output.position], output.holder)).collect();
            let pass =
                |(value, output)| Passing::new(value, self.holder(block, value), smallvec![output], Route::Operand);
            let passes = outputs.into_iter().map(pass).collect();
            self.add_handover(here, Site::Return(op), passes);
        } else if op.successors(ir).is_empty() {
            let passes = self.transferred(block, transfers.get(&op).map_or(&[], SmallVec::as_slice));
            self.add_handover(here, Site::Yield(op), passes);
        }
    }

    fn branched(&mut self, here: Here, position: usize) -> Vec<Passing> {
        let ir = self.ir;
        let successor = here.op.successors(self.ir)[position];
        let forwarded =
            here.op.interface::<dyn Branch>(ir).map_or(&[][..], |branch| branch.forwarded(ir, here.op, position));
        let mut passes = Vec::new();
        for &value in self.liveness.live_in(successor) {
            let receivers = smallvec![self.holders[&(successor, value)]];
            passes.push(Passing::new(value, self.holder(here.block, value), receivers, Route::InScope));
        }
        for (&value, &argument) in forwarded.iter().zip(successor.arguments(ir)) {
            if let Some(receiver) = self.receiver(argument) {
                passes.push(Passing::new(value, self.holder(here.block, value), smallvec![receiver], Route::Operand));
            }
        }
        passes
    }

    pub(super) fn add_handover(&mut self, here: Here, site: Site, passes: Vec<Passing>) {
        let lives = self.lives.get_mut(&here.block).expect("the block is open");
        let is_exit = here.time == lives.ops.len();
        for (from, receivers) in passes.iter().filter_map(|pass| Some((pass.from?, &pass.receivers))) {
            if is_exit {
                self.plan[from].last_use = here.time;
            }
            if !matches!(site, Site::Choice(_)) {
                receivers.iter().for_each(|&receiver| self.plan[receiver].inflow.push(from));
            }
        }
        if !passes.is_empty() || is_exit && !lives.holders.is_empty() {
            lives.handovers.push(self.plan.handovers.len());
            self.plan.handovers.push(Handover { site, time: here.time, passes, dropped: Vec::new() });
        }
    }
}
