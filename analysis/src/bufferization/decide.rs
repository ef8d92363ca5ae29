//! Decides, for each operand of one function, whether it is used in place.
//!
//! The method is greedy. Each operand in turn tries to merge its alias set with that of its aliases, and is copied if
//! [`Sets`] refuses. No decision is ever taken back.
//!
//! ```mlir
//! %a = linalg.fill ins(%one : f32) outs(%t : tensor<8xf32>) -> tensor<8xf32>
//! %b = linalg.fill ins(%two : f32) outs(%t : tensor<8xf32>) -> tensor<8xf32>
//! return %a, %b : tensor<8xf32>, tensor<8xf32>
//! ```
//!
//! Either fill can use the buffer of `%t`, but not both. The one that is decided first gets it.

use tessir_dialects::interfaces::{Priority, Relation};
use tessir_ir_core::{Diagnostic, Id, Result};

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
    /// For each tensor, whether its buffer is written in place, through it or through what it is handed on to.
    pub(super) is_written: Vec<bool>,
}

/// For each tensor, whether its buffer gets, with no copy on the way, to an operand that `is_sink` accepts.
pub(super) fn reaching_in_place(
    graph: &Graph,
    conflicts: &[Option<Conflict>],
    is_sink: impl Fn(&Operand) -> bool,
) -> Vec<bool> {
    let is_in_place = |id: OperandId| conflicts[id.index()].is_none();
    graph.upstream(|id| is_sink(&graph.operands[id]) && is_in_place(id), |source, _| is_in_place(source)).tensors
}

/// Decides the operands by their priorities, and those of one priority as `order` lists them.
pub(super) fn decide<'a>(
    graph: &'a Graph<'a>,
    contents: &'a ContentFacts,
    order: Vec<OperandId>,
    writes: Writes,
) -> Result<Decisions<'a>> {
    let places = Places::new(graph, Reshapes::AreViews, |_| false);
    let sets = Sets::new(Interference { graph, contents, places });
    let mut decider = Decider { graph, sets, conflicts: vec![None; graph.operands.len()] };
    decider.copy_unavoidable(&order, writes);
    decider.unite_aliases();
    let mut turns: Vec<(Priority, OperandId)> = order.into_iter().map(|id| (graph.operands[id].priority, id)).collect();
    turns.sort_by_key(|&(priority, _)| priority);
    turns.into_iter().try_for_each(|(_, id)| decider.decide(id))?;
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
    fn unite_aliases(&mut self) {
        for pair in self.graph.operand_ids().flat_map(|id| self.graph.aliases(id).windows(2)) {
            self.sets.unite(pair[0], pair[1]);
        }
        for &(a, b) in &self.graph.siblings {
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
        let is_written = reaching_in_place(graph, &conflicts, |operand| operand.is_write);
        Decisions { conflicts, leaders, places, is_written }
    }
}
