//! Decides, for each operand of one function, whether it is used in place.

use tessir_dialects::interfaces::Storage;
use tessir_ir_core::{Diagnostic, Result};

use super::contents::ContentFacts;
use super::copies::Reason;
use super::graph::Graph;
use super::ids::{OperandId, TensorId};
use super::judge::Judge;
use super::places::{Places, Reshapes};
use super::sets::{Conflict, Sets};

/// Which writes are considered for use in place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Writes {
    Analysed,
    Copied,
}

pub(super) struct Decisions<'a> {
    graph: &'a Graph<'a>,
    sets: Sets<'a>,
    /// For each operand, why it is copied.
    conflicts: Vec<Option<Conflict>>,
}

impl<'a> Decisions<'a> {
    /// Decides the operands of `order`: first those that leave no choice, then the others in that order.
    pub(super) fn new(
        graph: &'a Graph<'a>,
        contents: &'a ContentFacts,
        order: &[OperandId],
        writes: Writes,
    ) -> Result<Self> {
        let places = Places::new(graph, Reshapes::AreViews, |_| false);
        let sets = Sets::new(Judge { graph, contents, places });
        let mut this = Self { graph, sets, conflicts: vec![None; graph.operands.len()] };
        this.copy_unavoidable(order, writes);
        this.unite_receivers();
        let (mut pinned, free): (Vec<OperandId>, Vec<OperandId>) =
            order.iter().partition(|&&id| graph.operands[id].is_pinned);
        // No conflict is possible before the first write.
        pinned.sort_by_key(|&id| graph.operands[id].is_write);
        for id in pinned {
            this.sets.try_in_place(id).map_err(|conflict| this.unavoidable_conflict(id, conflict))?;
        }
        for id in free {
            this.conflicts[id] = this.conflicts[id].or_else(|| this.sets.try_in_place(id).err());
        }
        Ok(this)
    }

    /// Copies for the writes that conflict with the very tensor that they write. What follows such a write is then
    /// known to lie in a new buffer, even if a branch or a loop later puts it in one set with the old.
    fn copy_unavoidable(&mut self, order: &[OperandId], writes: Writes) {
        let graph = self.graph;
        for &id in order.iter().filter(|&&id| graph.operands[id].is_write && !graph.operands[id].is_pinned) {
            self.conflicts[id] = match writes {
                Writes::Analysed => self.sets.test_write(id, graph.operands[id].tensor).err(),
                Writes::Copied => Some(Conflict::Requested),
            };
        }
        if self.conflicts.iter().any(Option::is_some) {
            self.sets.judge.places = self.places(Reshapes::AreViews);
        }
    }

    /// Tensors that get one buffer, be it an operand's or a copy.
    fn unite_receivers(&mut self) {
        let of_one_operand = self.graph.operands.iter().flat_map(|operand| operand.aliases.windows(2));
        for (a, b) in of_one_operand.map(|pair| (pair[0], pair[1])).chain(self.graph.siblings.iter().copied()) {
            self.sets.unite(a, b);
        }
    }

    #[cold]
    fn unavoidable_conflict(&self, id: OperandId, conflict: Conflict) -> Diagnostic {
        let (ir, at) = (self.graph.ir, self.graph.operands[id].at);
        let cause = match conflict {
            Conflict::ReadOnly { .. } => "would write to read-only buffer",
            _ => "cannot avoid RaW conflict",
        };
        let error = at.user().error(ir, format_args!("not bufferizable under the given constraints: {cause}"));
        Reason::of(self.graph, conflict).explain(ir, error)
    }

    pub(super) fn conflict(&self, operand: OperandId) -> Option<Conflict> {
        self.conflicts[operand]
    }

    /// The places as the copies that have been decided leave them.
    pub(super) fn places(&self, reshapes: Reshapes) -> Places<'a> {
        Places::new(self.graph, reshapes, |operand| self.conflicts[operand].is_some())
    }

    /// The leader of the tensor's alias set.
    pub(super) fn leader(&mut self, tensor: TensorId) -> TensorId {
        self.sets.leader(tensor)
    }

    /// For each tensor, whether its buffer may be written in place, through it or through what it is handed to.
    pub(super) fn written_tensors(&self) -> Vec<bool> {
        let graph = self.graph;
        let is_in_place = |&id: &OperandId| self.conflicts[id].is_none();
        let mut is_written = vec![false; graph.tensors.len()];
        let mut pending: Vec<_> = graph.operand_ids().filter(|&id| graph.operands[id].is_write).collect();
        while let Some(id) = pending.pop() {
            let tensor = graph.operands[id].tensor;
            if is_in_place(&id) && !std::mem::replace(&mut is_written[tensor], true) {
                pending.extend(&graph.tensors[tensor].sources);
            }
        }
        is_written
    }

    /// For each leader, whether its set has a buffer that is neither new nor one of `arguments` that may be written.
    pub(super) fn foreign_sets(&mut self, is_argument: impl Fn(TensorId) -> bool) -> Vec<bool> {
        let mut is_foreign = vec![false; self.graph.tensors.len()];
        for &id in &self.graph.order {
            let storage = self.graph.tensors[id].storage;
            if storage == Storage::ReadOnly || (storage == Storage::Borrowed && !is_argument(id)) {
                is_foreign[self.sets.leader(id)] = true;
            }
        }
        is_foreign
    }
}
