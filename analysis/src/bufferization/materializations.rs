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
    let mut is_requested = graph.operands_leading_to(|operand| operand.is_materialization);
    let mut followed = HashSet::new();
    for materialization in graph.operand_ids().filter(|&id| graph.operands[id].is_materialization) {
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
