//! Dominator trees. A block dominates another if it lies on every path from the entry to that one.
//!
//! ```mlir
//! ^entry: cf.cond_br %c, ^side, ^join
//! ^side:  cf.br ^join
//! ^join:  return
//! ```
//!
//! Here `^entry` is the parent of both other blocks, as `^join` can be reached without `^side`. Lengauer and Tarjan's
//! algorithm finds the parents. Each subtree then is a range in a preorder of the tree, so a query takes constant time.

use std::ops::Range;

use smallvec::SmallVec;

use crate::block_table::BlockTable;
use crate::cfg::{Visit, depth_first};
use crate::{Block, Ir, Predecessors, Region};

/// The dominator tree of a region, as it was when this was made. It holds the blocks that the entry reaches.
#[derive(Clone, Debug, Default)]
pub struct DominatorTree {
    /// Each block's depth-first number, by which the vectors are indexed.
    numbers: BlockTable<Option<usize>>,
    blocks: Vec<Block>,
    parents: Vec<usize>,
    /// The places that each subtree takes in a preorder of the tree.
    spans: Vec<Range<usize>>,
}

impl DominatorTree {
    /// Builds the tree in near-linear time, without recursion.
    pub fn new(ir: &Ir, region: Region) -> Self {
        let mut numbers = BlockTable::<Option<usize>>::new(ir, region);
        let mut blocks = Vec::new();
        let mut search_parents = Vec::new();
        depth_first(ir, region, |visit| {
            if let Visit::Enter { block, parent } = visit {
                search_parents.push(parent.and_then(|parent| numbers[parent]).unwrap_or(0));
                numbers[block] = Some(blocks.len());
                blocks.push(block);
            }
        });
        let predecessors = Predecessors::new(ir, region);
        let parents = immediate_dominators(&search_parents, |node| {
            predecessors.of(blocks[node]).iter().filter_map(|edge| numbers[edge.from()])
        });
        Self { spans: preorder_spans(&parents), numbers, blocks, parents }
    }

    /// Whether the entry reaches `block`.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.numbers[block].is_some()
    }

    /// Whether every path from the entry to `block` passes `dominator`. A block dominates itself.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let span = |block: Block| self.numbers[block].map(|number| &self.spans[number]);
        span(block).is_none_or(|inner| span(dominator).is_some_and(|outer| outer.contains(&inner.start)))
    }

    /// The closest other block that dominates `block`.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.numbers[block].filter(|&number| number > 0).map(|number| self.blocks[self.parents[number]])
    }

    /// The blocks in an order in which each is directly followed by those that it dominates.
    pub fn preorder(&self) -> Vec<Block> {
        let mut order = self.blocks.clone();
        for (span, &block) in self.spans.iter().zip(&self.blocks) {
            order[span.start] = block;
        }
        order
    }
}

/// Lengauer and Tarjan's algorithm, on nodes that are numbered in depth-first order.
fn immediate_dominators<I: Iterator<Item = usize>>(parents: &[usize], predecessors: impl Fn(usize) -> I) -> Vec<usize> {
    let count = parents.len();
    let mut forest = Forest {
        ancestors: vec![None; count],
        best: (0..count).collect(),
        semidominators: (0..count).collect(),
        path: Vec::new(),
    };
    let mut dominators = vec![0; count];
    // For each node, those whose semidominator it is.
    let mut buckets = vec![SmallVec::<[usize; 2]>::new(); count];
    for node in (1..count).rev() {
        for predecessor in predecessors(node) {
            let best = forest.best_above(predecessor);
            forest.semidominators[node] = forest.semidominators[node].min(forest.semidominators[best]);
        }
        buckets[forest.semidominators[node]].push(node);
        let parent = parents[node];
        forest.ancestors[node] = Some(parent);
        for member in std::mem::take(&mut buckets[parent]) {
            let best = forest.best_above(member);
            dominators[member] =
                if forest.semidominators[best] < forest.semidominators[member] { best } else { parent };
        }
    }
    for node in 1..count {
        if dominators[node] != forest.semidominators[node] {
            dominators[node] = dominators[dominators[node]];
        }
    }
    dominators
}

/// The part of the search tree that has been handled, with compressed paths.
struct Forest {
    ancestors: Vec<Option<usize>>,
    best: Vec<usize>,
    semidominators: Vec<usize>,
    path: Vec<(usize, usize)>,
}

impl Forest {
    /// The node with the least semidominator on the way from `node` up to, but without, its root.
    fn best_above(&mut self, node: usize) -> usize {
        let mut below = node;
        while let Some(above) = self.ancestors[below].filter(|&above| self.ancestors[above].is_some()) {
            self.path.push((below, above));
            below = above;
        }
        while let Some((below, above)) = self.path.pop() {
            if self.semidominators[self.best[above]] < self.semidominators[self.best[below]] {
                self.best[below] = self.best[above];
            }
            self.ancestors[below] = self.ancestors[above];
        }
        self.best[node]
    }
}

/// Lays out a tree in which each node's parent has a smaller number.
fn preorder_spans(parents: &[usize]) -> Vec<Range<usize>> {
    let mut sizes = vec![1; parents.len()];
    for node in (1..parents.len()).rev() {
        sizes[parents[node]] += sizes[node];
    }
    let mut spans: Vec<_> = sizes.iter().map(|&size| 0..size).collect();
    let mut next_free = vec![1; parents.len()];
    for node in 1..parents.len() {
        let start = next_free[parents[node]];
        next_free[parents[node]] += sizes[node];
        spans[node] = start..start + sizes[node];
        next_free[node] = start + 1;
    }
    spans
}
