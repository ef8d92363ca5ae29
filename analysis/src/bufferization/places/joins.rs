//! Proves that two tensors never share a buffer, although each has different buffers on different paths.
//!
//! ```mlir
//! scf.for %i = %c0 to %n step %c1 iter_args(%a = %first, %b = %second) -> (tensor<8xf32>, tensor<8xf32>) {
//!   scf.yield %b, %a : tensor<8xf32>, tensor<8xf32>
//! }
//! ```
//!
//! `%a` and `%b` form a join: they are defined at the same time, from several sources. They are disjoint on entry, and
//! if they are in one iteration, they are in the next. So by induction they always are.

use super::{MAX_ROUNDS, Places, RootKind};
use crate::bufferization::ids::TensorId;

/// The most tensors of one join that are compared with each other.
const MAX_JOINED: usize = 32;

impl Places<'_> {
    /// Supposes that each mixed root is apart from the others of its join, and drops what the paths contradict.
    pub(super) fn find_apart_roots(&mut self) {
        let graph = self.graph;
        let is_mixed = |this: &mut Self, id: TensorId| {
            let root = this.root_of(id);
            root.kind == RootKind::Mixed && root.place == this.of(id) && root.defined_at == graph.tensors[id].defined_at
        };
        let mixed: Vec<TensorId> = graph.order.iter().copied().filter(|&id| is_mixed(self, id)).collect();
        let joins = mixed.chunk_by(|&a, &b| graph.tensors[a].defined_at == graph.tensors[b].defined_at);
        let joins: Vec<&[TensorId]> = joins.filter(|join| (2..=MAX_JOINED).contains(&join.len())).collect();
        self.apart = joins.iter().copied().flatten().filter_map(|&id| self.of_tensors[id]).collect();
        for _ in 0..MAX_ROUNDS {
            let count = self.apart.len();
            joins.iter().for_each(|join| self.drop_overlapping(join));
            if self.apart.len() == count {
                return;
            }
        }
        self.apart.clear();
    }

    fn drop_overlapping(&mut self, join: &[TensorId]) {
        for (count, &a) in join.iter().enumerate() {
            for &b in &join[..count] {
                let roots = [self.of(a), self.of(b)];
                if roots.iter().any(|root| self.apart.contains(root)) && !self.arrive_apart(a, b) {
                    for root in &roots {
                        self.apart.remove(root);
                    }
                }
            }
        }
    }

    /// Whether every path gives the two tensors disjoint places.
    fn arrive_apart(&mut self, a: TensorId, b: TensorId) -> bool {
        let graph = self.graph;
        let ours = &graph.tensors[a].sources;
        let theirs = &graph.tensors[b].sources;
        let is_disjoint = |(&our, &their)| {
            let places = self.incoming_place(our, a).zip(self.incoming_place(their, b));
            graph.operands[our].at.user() == graph.operands[their].at.user()
                && places.is_some_and(|(a, b)| self.are_disjoint(a, b))
        };
        !ours.is_empty() && ours.len() == theirs.len() && ours.iter().zip(theirs).all(is_disjoint)
    }
}
