//! The writes that may reach a buffer which the caller has only lent.
//!
//! The program asks for a write with `bufferization.materialize_in_destination`. Here all three writes go to `%out`:
//!
//! ```mlir
//! %zeros = linalg.fill ins(%zero : f32) outs(%out : tensor<4x4xf32>) -> tensor<4x4xf32>
//! %product = linalg.matmul ins(%a, %b : ...) outs(%zeros : tensor<4x4xf32>) -> tensor<4x4xf32>
//! %stored = bufferization.materialize_in_destination %product in %out : ...
//! ```
//!
//! An update of `%stored` would not, as it would leave the caller with other contents than the program has put there.

use hashbrown::HashSet;
use tessir_dialects::interfaces::Relation;

use super::graph::Graph;
use super::ids::{OperandId, TensorId};

/// For each operand, whether it is a materialization, leads to the destination of one, or prepares its contents there.
pub(super) fn requested_writes(graph: &Graph) -> Vec<bool> {
    let mut is_requested = vec![false; graph.operands.len()];
    let mut is_visited = vec![false; graph.tensors.len()];
    let materializations = || graph.operand_ids().filter(|&id| graph.operands[id].is_materialization);
    let mut pending: Vec<OperandId> = materializations().collect();
    while let Some(id) = pending.pop() {
        is_requested[id] = true;
        let tensor = graph.operands[id].tensor;
        if !std::mem::replace(&mut is_visited[tensor], true) {
            pending.extend(&graph.tensors[tensor].sources);
        }
    }
    let mut followed = HashSet::new();
    for materialization in materializations() {
        for update in updates_of_destination(graph, materialization, &mut followed).unwrap_or_default() {
            is_requested[update] = true;
        }
    }
    is_requested
}

/// The chain of updates that makes the stored tensor, if it starts from the destination and always ends in the store.
fn updates_of_destination(
    graph: &Graph,
    materialization: OperandId,
    followed: &mut HashSet<TensorId>,
) -> Option<Vec<OperandId>> {
    let store = &graph.operands[materialization];
    let mut updates = Vec::new();
    let mut tensor = store.stored?;
    while tensor != store.tensor {
        let [source] = graph.tensors[tensor].sources[..] else { return None };
        let update = &graph.operands[source];
        let is_link = update.relation == Relation::Equivalent && update.scope == store.scope;
        if !is_link || !followed.insert(tensor) {
            return None;
        }
        updates.push(source);
        tensor = update.tensor;
    }
    Some(updates)
}
