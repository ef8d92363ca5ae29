//! A value for each block of one region.

use std::ops::{Index, IndexMut};

use hashbrown::HashMap;

use crate::{Block, Id, Ir, Region};

/// How many ids a vector may span for each block.
const MOST_IDS_PER_BLOCK: usize = 8;

/// A value for every block, `V::default()` until it is set.
///
/// Unlike a [`SideTable`](crate::SideTable), it costs only as much as its region. The ids of a region's blocks mostly
/// lie close together, and then the values are in a vector: on a large region, hashing would miss the cache each time.
#[derive(Clone, Debug, Default)]
pub(crate) struct BlockTable<V> {
    /// The id of the block that `near` starts with.
    first: usize,
    near: Vec<V>,
    /// Those of all other blocks.
    far: HashMap<Block, V>,
    unset: V,
}

impl<V: Default> BlockTable<V> {
    pub(crate) fn new(ir: &Ir, region: Region) -> Self {
        let mut count = 0;
        let mut first = usize::MAX;
        let mut end = 0;
        for block in region.blocks(ir) {
            count += 1;
            first = first.min(block.index());
            end = end.max(block.index() + 1);
        }
        let span = end.saturating_sub(first);
        let length = if span <= MOST_IDS_PER_BLOCK * count { span } else { 0 };
        Self { first, near: std::iter::repeat_with(V::default).take(length).collect(), ..Self::default() }
    }
}

impl<V> Index<Block> for BlockTable<V> {
    type Output = V;

    #[inline]
    fn index(&self, block: Block) -> &V {
        let near = self.near.get(block.index().wrapping_sub(self.first));
        near.or_else(|| self.far.get(&block)).unwrap_or(&self.unset)
    }
}

impl<V: Default> IndexMut<Block> for BlockTable<V> {
    #[inline]
    fn index_mut(&mut self, block: Block) -> &mut V {
        match self.near.get_mut(block.index().wrapping_sub(self.first)) {
            Some(value) => value,
            None => self.far.entry(block).or_default(),
        }
    }
}
