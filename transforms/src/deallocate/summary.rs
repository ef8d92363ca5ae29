//! Sums up the regions of an op for the block that holds it.

use hashbrown::HashSet;
use tessir_ir_core::Value;

use super::plan::{Birth, HolderId, Plan};

impl Plan {
    /// For each of the `results` of one op, the values from outside the op whose buffers it may have.
    ///
    /// The results then forget their inflow, so that no later search enters the op again.
    pub(super) fn take_outside_sources(&mut self, results: &[HolderId]) -> Vec<Vec<Value>> {
        let sources = results.iter().map(|&result| self.outside_sources(result)).collect();
        results.iter().for_each(|&result| self[result].inflow.clear());
        sources
    }

    fn outside_sources(&self, result: HolderId) -> Vec<Value> {
        let (mut pending, mut seen, mut outside) = (self[result].inflow.to_vec(), HashSet::new(), Vec::new());
        while let Some(id) = pending.pop() {
            let holder = &self[id];
            if !seen.insert(id) {
                continue;
            }
            if holder.birth == Birth::Outside || holder.block == self[result].block {
                outside.push(holder.value);
            } else {
                pending.extend(holder.sources.iter().chain(&holder.inflow));
            }
        }
        outside
    }
}
