//! Interval trees that can be merged: treaps in one arena, each node knowing the latest end below it.
//!
//! A treap is a search tree by the starts of its intervals, and a heap by a pseudo-random priority, which keeps it
//! balanced. A search skips each subtree that ends before the query starts, or starts after it ends.

use tessir_ir_core::Id;

use super::ids::NodeId;
use super::timeline::{Interval, Time};

/// One tree of a [`Forest`].
#[derive(Clone, Copy, Default)]
pub(super) struct Tree {
    root: Option<NodeId>,
    len: u32,
}

impl Tree {
    pub(super) fn len(self) -> u32 {
        self.len
    }
}

struct Node<T> {
    interval: Interval,
    latest_end: Time,
    left: Option<NodeId>,
    right: Option<NodeId>,
    item: T,
}

/// Holds the nodes of many trees.
pub(super) struct Forest<T> {
    nodes: Vec<Node<T>>,
}

/// Spreads consecutive ids evenly, which keeps a treap's depth logarithmic with no source of randomness.
fn priority(node: NodeId) -> u64 {
    let mixed = (node.index() as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ (mixed >> 32)).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

impl<T: Copy> Forest<T> {
    pub(super) fn new() -> Self {
        Self { nodes: Vec::new() }
    }

    pub(super) fn insert(&mut self, tree: Tree, interval: Interval, item: T) -> Tree {
        let node = NodeId::new(self.nodes.len());
        self.nodes.push(Node { interval, latest_end: interval.end, left: None, right: None, item });
        Tree { root: self.add_node(tree.root, node), len: tree.len + 1 }
    }

    /// Consumes both trees. The nodes of the smaller one move to the larger.
    pub(super) fn merge(&mut self, a: Tree, b: Tree) -> Tree {
        let (small, large) = if a.len < b.len { (a, b) } else { (b, a) };
        Tree { root: self.add_subtree(large.root, small.root), len: a.len + b.len }
    }

    /// The first answer of `test` for the items whose intervals meet `query`, in the order of their starts.
    pub(super) fn find<R>(
        &self,
        tree: Tree,
        query: Interval,
        mut test: impl FnMut(Interval, T) -> Option<R>,
    ) -> Option<R> {
        self.find_below(tree.root, query, &mut test)
    }

    fn find_below<R>(
        &self,
        node: Option<NodeId>,
        query: Interval,
        test: &mut impl FnMut(Interval, T) -> Option<R>,
    ) -> Option<R> {
        let node = &self.nodes[node?];
        if node.latest_end < query.start {
            return None;
        }
        if node.interval.start > query.end {
            return self.find_below(node.left, query, test);
        }
        if let Some(found) = self.find_below(node.left, query, test) {
            return Some(found);
        }
        if node.interval.end >= query.start
            && let Some(found) = test(node.interval, node.item)
        {
            return Some(found);
        }
        self.find_below(node.right, query, test)
    }

    /// Adds `subtree` and all nodes below it to the tree at `root`, and returns the new root.
    fn add_subtree(&mut self, root: Option<NodeId>, subtree: Option<NodeId>) -> Option<NodeId> {
        let Some(node) = subtree else { return root };
        let Node { left, right, .. } = self.nodes[node];
        let root = self.add_node(root, node);
        let root = self.add_subtree(root, left);
        self.add_subtree(root, right)
    }

    /// Adds `new`, without its children, to the tree at `root`, and returns the new root.
    fn add_node(&mut self, root: Option<NodeId>, new: NodeId) -> Option<NodeId> {
        let Some(top) = root.filter(|&top| priority(top) > priority(new)) else {
            let (before, after) = self.split(root, self.key(new));
            return self.link(new, before, after);
        };
        self.nodes[top].latest_end = self.nodes[top].latest_end.max(self.nodes[new].interval.end);
        if self.key(new) < self.key(top) {
            self.nodes[top].left = self.add_node(self.nodes[top].left, new);
        } else {
            self.nodes[top].right = self.add_node(self.nodes[top].right, new);
        }
        root
    }

    /// The tree of the nodes before `key`, and that of the others.
    fn split(&mut self, node: Option<NodeId>, key: (Time, NodeId)) -> (Option<NodeId>, Option<NodeId>) {
        let Some(node) = node else { return (None, None) };
        let Node { left, right, .. } = self.nodes[node];
        if self.key(node) < key {
            let (before, after) = self.split(right, key);
            (self.link(node, left, before), after)
        } else {
            let (before, after) = self.split(left, key);
            (before, self.link(node, after, right))
        }
    }

    fn key(&self, node: NodeId) -> (Time, NodeId) {
        (self.nodes[node].interval.start, node)
    }

    fn link(&mut self, id: NodeId, left: Option<NodeId>, right: Option<NodeId>) -> Option<NodeId> {
        let below = [left, right].map(|child| child.map_or(0, |child| self.nodes[child].latest_end));
        let node = &mut self.nodes[id];
        node.left = left;
        node.right = right;
        node.latest_end = node.interval.end.max(below[0]).max(below[1]);
        Some(id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merged_trees_find_exactly_the_intervals_that_meet_a_query() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut random_interval = || {
            let start = rng.u32(0..200);
            Interval { start, end: start + rng.u32(0..20) }
        };
        let intervals: Vec<Interval> = (0..300).map(|_| random_interval()).collect();
        let mut forest = Forest::new();
        let mut trees = [Tree::default(); 7];
        for (item, &interval) in intervals.iter().enumerate() {
            trees[item % 7] = forest.insert(trees[item % 7], interval, item);
        }
        let all = trees.into_iter().fold(Tree::default(), |all, tree| forest.merge(all, tree));
        for query in (0..100).map(|_| random_interval()) {
            let mut found = Vec::new();
            forest.find(all, query, |_, item| {
                found.push(item);
                None::<()>
            });
            found.sort_unstable();
            let meets = |&item: &usize| intervals[item].start <= query.end && query.start <= intervals[item].end;
            assert_eq!(found, (0..intervals.len()).filter(meets).collect::<Vec<_>>());
        }
    }
}
