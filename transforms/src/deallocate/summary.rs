//! Finds whose buffers the results of an op with regions may have, for the block that holds the op.
//!
//! ```mlir
//! %r = scf.if %c -> memref<4xf32> { scf.yield %a : memref<4xf32> } else { scf.yield %b : memref<4xf32> }
//! ```
//!
//! The search goes back from `%r` along the handovers until it leaves the op, and finds the sources `%a` and `%b`.

use hashbrown::{HashMap, HashSet};
use tessir_ir_core::Value;

use super::plan::{HolderId, HolderKind, Plan};

/// How many results of one op search through one holder. A later one takes the last of those as its source instead.
const MAX_VISITS: usize = 8;

/// Whose buffers a result of an op may have.
#[derive(Default)]
pub(super) struct Sources {
    /// Values from outside the op.
    pub(super) outside: Vec<Value>,
    /// Earlier results, which stand for all of their own sources. That keeps a ring of buffers linear.
    pub(super) earlier: Vec<HolderId>,
}

impl Plan {
    /// The sources of each of the `results` of one op.
    ///
    /// The results then forget their inflow, so that no later search enters the op again.
    pub(super) fn take_sources(&mut self, results: &[HolderId]) -> Vec<Sources> {
        let mut visitors = HashMap::new();
        let sources = results.iter().map(|&result| self.sources_of(result, &mut visitors)).collect();
        results.iter().for_each(|&result| self[result].inflow.clear());
        sources
    }

    /// `visitors` has the results that have searched through each holder.
    fn sources_of(&self, result: HolderId, visitors: &mut HashMap<HolderId, Vec<HolderId>>) -> Sources {
        let mut sources = Sources::default();
        let mut pending = self[result].inflow.to_vec();
        let mut seen = HashSet::new();
        while let Some(id) = pending.pop() {
            let holder = &self[id];
            if !seen.insert(id) {
                continue;
            }
            if holder.kind == HolderKind::Outside || holder.block == self[result].block {
                sources.outside.push(holder.value);
                continue;
            }
            let visitors = visitors.entry(id).or_default();
            if let Some(&last) = visitors.get(MAX_VISITS - 1) {
                if seen.insert(last) {
                    sources.earlier.push(last);
                }
            } else {
                visitors.push(result);
                pending.extend(holder.sources.iter().chain(&holder.inflow));
            }
        }
        sources
    }
}
