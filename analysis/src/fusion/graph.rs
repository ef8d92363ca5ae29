//! The order that the ops of a block must keep.
//!
//! ```mlir
//! %t = memref.alloc() : memref<8xf32>
//! affine.for %i = 0 to 8 { affine.store %x, %t[%i] : memref<8xf32> }
//! affine.for %i = 0 to 8 { %y = affine.load %t[%i] : memref<8xf32> }
//! ```
//!
//! Both loops have a value edge from the allocation, and the second has a memory edge from the first. The invariant is
//! that any order of the ops that follows the edges computes the same. A fusion merges two nodes and keeps all their
//! edges.

use hashbrown::{HashMap, HashSet};
use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use serde::Serialize;
use smallvec::SmallVec;
use tessir_dialects::affine;
use tessir_ir_core::{Block, Ir, Op};

use super::frontier::{Frontier, Mode};
use super::nest::OtherEffects;
use super::{Fusion, Nest};
use crate::access::{AccessKind, Accesses, KnownValues};
use crate::storage::{StorageId, StorageMap};

/// An op of the block. After a fusion, the ids of both nests stand for the fused one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub(super) NodeIndex);

/// Why one op must precede another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Edge {
    /// The later uses a result of the earlier.
    Value,
    /// They touch one storage, and at least one writes or frees it.
    Memory,
    /// The earlier may print or stop the program, or one of the two has unknown effects.
    Effect,
}

#[derive(Debug)]
pub(super) struct Node {
    pub op: Op,
    /// The number of edges, with those of the nodes that were fused into this one.
    pub degree: usize,
    nest: Option<Box<Nest>>,
    /// The earlier nests that this one is tried with, nearest first.
    partners: SmallVec<[NodeId; 4]>,
    /// The node that stands for this one since a fusion. Edges to this one stay and are read as edges to that, because
    /// removing an edge costs the degree of its ends.
    fused_into: Option<NodeId>,
}

/// The ops of a block, with a path from each to every later one that depends on it.
///
/// An access has edges only from the last write of its storage and, if it writes, from the reads since.
#[derive(Debug)]
pub struct DependenceGraph {
    pub(super) graph: DiGraph<Node, Edge>,
    nodes: HashMap<Op, NodeId>,
    /// For each buffer that lives and dies in the block, the number of nodes that read or write it.
    local_users: HashMap<StorageId, usize>,
}

impl DependenceGraph {
    /// The graph of `block`, which lies within the op that `storage` was made for and is in no graph region.
    pub fn new(ir: &Ir, storage: &StorageMap, block: Block) -> Self {
        let mut graph = Self { graph: DiGraph::new(), nodes: HashMap::new(), local_users: HashMap::new() };
        let mut frontier = Frontier::default();
        let mut known = KnownValues::default();
        let is_only_block = block.region(ir).is_some_and(|region| region.single_block(ir).is_some());
        let mut follows_observable_nest = false;
        for op in block.ops(ir) {
            if is_only_block {
                let allocated = op.results(ir).iter().filter_map(|&result| storage.private_storage(ir, result));
                graph.local_users.extend(allocated.map(|id| (id, 0)));
            }
            let accesses = Accesses::sharing(ir, storage, op, &mut known);
            let mut effects = OtherEffects::of(storage, &accesses);
            // The proof takes the solver, and matters only to a fusion with a nest that may stop the program.
            if follows_observable_nest && is_nest(ir, op, &accesses) {
                effects.fallible = effects.fallible.or_else(|| accesses.unproven_op(ir, op, &mut known));
            }
            follows_observable_nest |= effects.observable.is_some() && is_nest(ir, op, &accesses);
            graph.append(ir, op, effects, accesses, &mut frontier);
        }
        graph
    }

    fn append(&mut self, ir: &Ir, op: Op, effects: OtherEffects, accesses: Accesses, frontier: &mut Frontier) {
        let node = Node { op, degree: 0, nest: None, partners: SmallVec::new(), fused_into: None };
        let node = NodeId(self.graph.add_node(node));
        let is_nest = is_nest(ir, op, &accesses);

        let mut edges: Vec<_> = self.definers(ir, op).map(|definer| (definer, Edge::Value)).collect();
        let mut partners = SmallVec::<[NodeId; 4]>::new();
        let mut touched: SmallVec<[_; 8]> = accesses.iter().map(|access| (access.storage(), access.kind())).collect();
        touched.sort_unstable();
        for uses in touched.chunk_by(|a, b| a.0 == b.0) {
            let storage = uses[0].0;
            let is_only = |wanted| uses.iter().all(|&(_, kind)| kind == wanted);
            if is_nest {
                partners.extend(frontier.meet_partners(node, storage).filter(|&other| self.nest(other).is_some()));
            }
            let mode = if is_only(AccessKind::Read) { Mode::Shared } else { Mode::Exclusive };
            frontier.touch(node, storage, mode, &mut edges);
            if is_nest || !is_only(AccessKind::Free) {
                self.local_users.entry(storage).and_modify(|users| *users += 1);
            }
        }
        frontier.affect(ir, node, op, effects, &mut edges);

        // One edge from each op is enough, but a use of its value must show: no fusion can keep that.
        edges.sort_unstable();
        edges.dedup_by_key(|&mut (earlier, _)| earlier);
        edges.into_iter().for_each(|(earlier, edge)| self.connect(earlier, node, edge));
        partners.sort_unstable_by(|a, b| b.cmp(a));
        partners.dedup();
        self.nodes.insert(op, node);
        self.graph[node.0].partners = partners;
        self.graph[node.0].nest = is_nest.then(|| Box::new(Nest::new(ir, op, accesses, effects)));
    }

    /// The nodes whose results `op` or an op within it uses.
    fn definers(&self, ir: &Ir, op: Op) -> impl Iterator<Item = NodeId> {
        let definers = op.walk(ir).flat_map(|inner| inner.operands(ir)).filter_map(|value| value.defining_op(ir));
        definers.filter(move |definer| definer.block(ir) == op.block(ir)).filter_map(|definer| self.node(definer))
    }

    fn connect(&mut self, earlier: NodeId, later: NodeId, edge: Edge) {
        self.graph.add_edge(earlier.0, later.0, edge);
        self.graph[earlier.0].degree += 1;
        self.graph[later.0].degree += 1;
    }

    /// The node of an op that was in the block when the graph was made.
    pub fn node(&self, op: Op) -> Option<NodeId> {
        self.nodes.get(&op).copied()
    }

    /// The [current](Self::current) nodes, in the order that their ops had when the graph was made.
    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.graph.node_indices().map(NodeId).filter(|&node| self.current(node) == node)
    }

    /// The nodes that have an edge to `node`, in order.
    pub fn predecessors(&self, node: NodeId) -> Vec<(NodeId, Edge)> {
        let mut edges: Vec<_> = self.neighbors(self.current(node), Direction::Incoming).flatten().collect();
        edges.sort_unstable();
        edges.dedup_by_key(|&mut (earlier, _)| earlier);
        edges
    }

    /// The one id that stands for `node` and all that has been fused with it.
    pub fn current(&self, mut node: NodeId) -> NodeId {
        while let Some(successor) = self.graph[node.0].fused_into {
            node = successor;
        }
        node
    }

    /// The op that `node` now is.
    pub fn op(&self, node: NodeId) -> Op {
        self.graph[self.current(node).0].op
    }

    /// The summary of `node`, if it is a loop nest that can be fused.
    pub fn nest(&self, node: NodeId) -> Option<&Nest> {
        self.graph[self.current(node).0].nest.as_deref()
    }

    /// The pairs worth trying: each nest of the original block, in order, after each of the latest earlier nests that
    /// share storage with it, nearest first.
    pub fn candidate_pairs(&self) -> impl Iterator<Item = (NodeId, NodeId)> {
        let nodes = self.graph.node_indices().map(NodeId);
        nodes.flat_map(|later| self.graph[later.0].partners.iter().map(move |&earlier| (earlier, later)))
    }

    /// Each nest with the next, as the block now is.
    pub fn consecutive_pairs(&self, ir: &Ir) -> Vec<(NodeId, NodeId)> {
        let mut nests: Vec<NodeId> = self.nodes().filter(|&node| self.nest(node).is_some()).collect();
        nests.sort_by_key(|&node| self.op(node).order(ir));
        nests.array_windows().map(|&[first, second]| (first, second)).collect()
    }

    /// The other nodes that the current node `node` has an edge with, some more than once. `None` is an edge that
    /// fusion has made internal, and is given so that a caller can bound its work.
    pub(super) fn neighbors(&self, node: NodeId, direction: Direction) -> impl Iterator<Item = Option<(NodeId, Edge)>> {
        self.graph.edges_directed(node.0, direction).map(move |edge| {
            let other =
                self.current(NodeId(if direction == Direction::Outgoing { edge.target() } else { edge.source() }));
            (other != node).then_some((other, *edge.weight()))
        })
    }

    /// Whether no op but these two nests sees anything that `producer` writes.
    pub(super) fn writes_only_for(&self, producer: &Nest, consumer: &Nest) -> bool {
        let mut written = producer.storages().filter(|&storage| !producer.stores(storage).is_empty());
        written.all(|storage| {
            self.local_users.get(&storage) == Some(&(1 + usize::from(consumer.uses.contains_key(&storage))))
        })
    }

    /// Records that `fusion` has been carried out, and that `root` is the fused loop.
    ///
    /// # Panics
    /// If one of the two nests has been fused since `fusion` was found.
    pub fn merge(&mut self, ir: &Ir, fusion: Fusion, root: Op) {
        let Fusion { first, second, slice, relocated, .. } = fusion;
        let (source, destination) = slice.source_side().pick(first, second);
        let mut take = |node: NodeId| self.graph[node.0].nest.take().expect("a fusion is of two nests of the graph");
        let source = take(source);
        let mut destination = take(destination);
        for shared in source.shared_with(&destination) {
            self.local_users.entry(shared).and_modify(|users| *users -= 1);
        }
        destination.absorb(ir, &source, &slice, relocated, root);

        // The node with fewer edges hands them over, so that each edge moves only a logarithmic number of times.
        let is_first_kept = self.graph[first.0].degree >= self.graph[second.0].degree;
        let kept = if is_first_kept { first } else { second };
        self.contract(if is_first_kept { second } else { first }, kept);
        let node = &mut self.graph[kept.0];
        node.op = root;
        node.nest = Some(destination);
    }

    /// Makes `kept` stand for `gone`, and gives it the edges of that.
    fn contract(&mut self, gone: NodeId, kept: NodeId) {
        self.graph[gone.0].fused_into = Some(kept);
        let mut seen = HashSet::new();
        for direction in [Direction::Incoming, Direction::Outgoing] {
            let mut edges: Vec<_> = self.neighbors(gone, direction).flatten().collect();
            edges.retain(|&(other, edge)| other != kept && seen.insert((other, edge)));
            for (other, edge) in edges {
                match direction {
                    Direction::Incoming => self.connect(other, kept, edge),
                    Direction::Outgoing => self.connect(kept, other, edge),
                }
            }
        }
        let absorbed = self.graph[gone.0].degree;
        self.graph[kept.0].degree += absorbed;
    }
}

/// Whether `op` is a loop that can be fused. One that gives a memref is not: the storage map would not know the results
/// of the fused loop.
fn is_nest(ir: &Ir, op: Op, accesses: &Accesses) -> bool {
    affine::For::cast(ir, op).is_some()
        && accesses.range_of(op).is_some()
        && !op.results(ir).iter().any(|result| result.ty(ir).is_memref(ir))
}
