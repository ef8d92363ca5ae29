//! Which tensors are initialised, which uses need their contents, and which tensors are views of another.
//!
//! ```mlir
//! %empty = tensor.empty() : tensor<8xf32>
//! %part = tensor.extract_slice %t[0] [4] [1] : tensor<8xf32> to tensor<4xf32>
//! %zeros = linalg.fill ins(%zero : f32) outs(%part : tensor<4xf32>) -> tensor<4xf32>
//! ```
//!
//! `%empty` is not initialised, so no use of it is a read. The fill does not read `%part`, so the slice does not read
//! `%t`. Being initialised spreads forwards through views and control flow, and being read spreads backwards.

use tessir_dialects::interfaces::{Reading, Relation, Storage};

use super::graph::{Graph, Operand, Upstream};
use super::ids::{OperandId, TensorId};

/// Facts about values, which hold whatever is used in place.
pub(super) struct ContentFacts {
    is_initialized: Vec<bool>,
    is_needed: Vec<bool>,
    is_read: Vec<bool>,
    origins: Vec<TensorId>,
}

impl ContentFacts {
    pub(super) fn new(graph: &Graph) -> Self {
        let is_initialized = initialized_tensors(graph);
        let Upstream { operands: mut is_read, tensors: is_needed } = needed_contents(graph);
        for (is_read, operand) in is_read.iter_mut().zip(&graph.operands) {
            *is_read &= is_initialized[operand.tensor];
        }
        Self { is_initialized, is_needed, is_read, origins: origins(graph) }
    }

    pub(super) fn is_initialized(&self, tensor: TensorId) -> bool {
        self.is_initialized[tensor]
    }

    /// Whether any use depends on the contents.
    pub(super) fn is_needed(&self, tensor: TensorId) -> bool {
        self.is_needed[tensor]
    }

    /// Whether the operand has contents on which the program depends through this use.
    pub(super) fn is_read(&self, operand: OperandId) -> bool {
        self.is_read[operand]
    }

    /// The tensor of which `tensor` is a view, through any number of views.
    pub(super) fn origin(&self, tensor: TensorId) -> TensorId {
        self.origins[tensor]
    }
}

/// The operands and the tensors whose contents some op reads, itself or through their aliases.
fn needed_contents(graph: &Graph) -> Upstream {
    let reads_itself = |id: OperandId| {
        !matches!(graph.operands[id].reading, Reading::Never | Reading::ThroughAliases | Reading::Through(_))
    };
    let hands_on_contents = |source: OperandId, alias: TensorId| match graph.operands[source].reading {
        Reading::Through(only) => only == graph.tensors[alias].value,
        reading => reading == Reading::ThroughAliases,
    };
    graph.upstream(reads_itself, hands_on_contents)
}

/// Whether the operand's aliases have exactly the contents that it has.
fn keeps_contents(operand: &Operand) -> bool {
    !operand.is_write && operand.relation != Relation::Unknown
}

fn initialized_tensors(graph: &Graph) -> Vec<bool> {
    // Edges from a tensor to one that is initialised if it is.
    let mut receivers: Vec<(TensorId, TensorId)> = Vec::new();
    let mut pending = Vec::new();
    for (id, tensor) in graph.tensor_ids().zip(&graph.tensors) {
        let sources = tensor.sources.iter().map(|&source| &graph.operands[source]);
        if tensor.storage == Storage::Owned && !tensor.sources.is_empty() && sources.clone().all(keeps_contents) {
            receivers.extend(sources.map(|source| (source.tensor, id)));
        } else if tensor.storage != Storage::Uninitialized {
            pending.push(id);
        }
    }
    receivers.sort_unstable();
    let mut is_initialized = vec![false; graph.tensors.len()];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_initialized[id], true) {
            let from_here = &receivers[receivers.partition_point(|&(giver, _)| giver < id)..];
            pending.extend(from_here.iter().take_while(|&&(giver, _)| giver == id).map(|&(_, receiver)| receiver));
        }
    }
    is_initialized
}

fn origins(graph: &Graph) -> Vec<TensorId> {
    let mut origins: Vec<TensorId> = graph.tensor_ids().collect();
    for &id in &graph.order {
        let tensor = &graph.tensors[id];
        if let [source] = tensor.sources[..]
            && let source = &graph.operands[source]
            && keeps_contents(source)
            && tensor.value.defining_op(graph.ir) == Some(source.at.user())
        {
            origins[id] = origins[source.tensor];
        }
    }
    origins
}
