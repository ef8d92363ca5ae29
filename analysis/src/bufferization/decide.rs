//! Decides, for each operand of one function, whether it is used in place.
//!
//! The method is greedy. Each operand in turn tries to merge its alias set with that of its aliases, and is copied if
//! [`Sets`] refuses. No decision is ever taken back.

use tessir_dialects::interfaces::{Priority, Relation};
use tessir_ir_core::{Diagnostic, Result};

use super::contents::ContentFacts;
use super::copies::Reason;
use super::graph::{Graph, Operand};
use super::ids::{OperandId, TensorId};
use super::interference::Interference;
use super::places::{Places, Reshapes};
use super::sets::{Conflict, Sets};

/// Which writes are considered for use in place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Writes {
    Analysed,
    Copied,
}

pub(super) struct Decisions<'a> {
    /// For each operand, why it is copied.
    pub(super) conflicts: Vec<Option<Conflict>>,
    /// For each tensor, the one that names its alias set.
    pub(super) leaders: Vec<TensorId>,
    /// Where the tensors are certain to lie, with these copies.
    pub(super) places: Places<'a>,
}

impl Decisions<'_> {
    /// For each tensor, whether its buffer gets, with no copy on the way, to an operand that `is_wanted` accepts.
    pub(super) fn reached_by(&self, graph: &Graph, is_wanted: impl Fn(&Operand) -> bool) -> Vec<bool> {
        let mut is_reached = vec![false; graph.tensors.len()];
        let mut pending: Vec<_> = graph.operand_ids().filter(|&id| is_wanted(&graph.operands[id])).collect();
        while let Some(id) = pending.pop() {
            let tensor = graph.operands[id].tensor;
            if self.conflicts[id].is_none() && !std::mem::replace(&mut is_reached[tensor], true) {
                pending.extend(&graph.tensors[tensor].sources);
            }
        }
        is_reached
    }
}

/// Decides the operands by their priorities, and those of one priority as `order` lists them.
pub(super) fn decide<'a>(
    graph: &'a Graph<'a>,
    contents: &'a ContentFacts,
    mut order: Vec<OperandId>,
    writes: Writes,
) -> Result<Decisions<'a>> {
    let places = Places::new(graph, Reshapes::AreViews, |_| false);
    let sets = Sets::new(Interference { graph, contents, places });
    let mut decider = Decider { graph, sets, conflicts: vec![None; graph.operands.len()] };
    decider.copy_unavoidable(&order, writes);
    decider.unite_receivers();
    order.sort_by_key(|&id| graph.operands[id].priority);
    order.into_iter().try_for_each(|id| decider.decide(id))?;
    Ok(decider.finish())
}

struct Decider<'a> {
    graph: &'a Graph<'a>,
    sets: Sets<'a>,
    conflicts: Vec<Option<Conflict>>,
}

impl<'a> Decider<'a> {
    /// Decides first on the copies that no order avoids: those of writes that conflict with their own operand's tensor.
    ///
    /// The result of such a write is then known to lie in a new buffer, even if a branch or a loop later puts it in one
    /// alias set with the old one.
    fn copy_unavoidable(&mut self, order: &[OperandId], writes: Writes) {
        let graph = self.graph;
        for &write in order.iter().filter(|&&id| graph.operands[id].is_write) {
            let Some(copied) = self.copy_site(write) else { continue };
            if self.conflicts[copied].is_some() {
                continue;
            }
            self.conflicts[copied] = match writes {
                Writes::Copied if copied == write => Some(Conflict::Requested),
                _ => self.sets.test_write(write, graph.operands[copied].tensor).err(),
            };
        }
        if self.conflicts.iter().any(Option::is_some) {
            self.sets.interference.places = Places::new(graph, Reshapes::AreViews, |id| self.conflicts[id].is_some());
        }
    }

    /// The operand to copy for a write. That is the written one or, if it must stay in place, its only source.
    fn copy_site(&self, write: OperandId) -> Option<OperandId> {
        let source = match self.graph.tensors[self.graph.operands[write].tensor].sources[..] {
            [only] => Some(only),
            _ => None,
        };
        [write].into_iter().chain(source).find(|&id| self.graph.operands[id].priority != Priority::Required)
    }

    /// Unites the tensors that share a buffer whatever is decided: the aliases of one operand, and sibling results.
    fn unite_receivers(&mut self) {
        let of_one_operand = self.graph.operands.iter().flat_map(|operand| operand.aliases.windows(2));
        for (a, b) in of_one_operand.map(|pair| (pair[0], pair[1])).chain(self.graph.siblings.iter().copied()) {
            self.sets.unite(a, b);
        }
    }

    fn decide(&mut self, id: OperandId) -> Result {
        self.conflicts[id] = self.conflicts[id].or_else(|| self.sets.try_in_place(id).err());
        match self.conflicts[id] {
            Some(conflict) if self.graph.operands[id].priority == Priority::Required => Err(self.refusal(id, conflict)),
            _ => Ok(()),
        }
    }

    #[cold]
    fn refusal(&self, id: OperandId, conflict: Conflict) -> Diagnostic {
        let ir = self.graph.ir;
        let at = self.graph.operands[id].at;
        let cause = match conflict {
            Conflict::ReadOnly { .. } => "would write to read-only buffer",
            _ => "cannot avoid RaW conflict",
        };
        let error = at.user().error(ir, format_args!("not bufferizable under the given constraints: {cause}"));
        Reason::of(self.graph, conflict).explain(ir, error)
    }

    fn finish(self) -> Decisions<'a> {
        let Self { graph, mut sets, conflicts } = self;
        let leaders = graph.tensor_ids().map(|id| sets.leader(id)).collect();
        let has_reshapes = graph.operands.iter().any(|operand| operand.relation == Relation::Reshaped);
        // The places so far suppose that reshapes are views, and know only the unavoidable copies.
        let mut places = sets.into_places();
        if has_reshapes || places.copy_count() != conflicts.iter().flatten().count() {
            places = Places::new(graph, Reshapes::MayCopy, |id| conflicts[id].is_some());
        }
        Decisions { conflicts, leaders, places }
    }
}
