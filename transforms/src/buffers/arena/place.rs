//! Gives each temporary an offset in the arena.
//!
//! Two temporaries *interfere* if they live at one time, and then they must not overlap. The placement is greedy: it
//! takes the largest first, and puts each in a gap between the placed ones that interfere with it.

use std::ops::Range;

use super::temporaries::{Temporary, live_bytes};

/// How many of the buffers that were freed last are tried for their warm space.
const RECENT: usize = 4;

/// How often the buffers are placed in search of a smaller arena.
const ATTEMPTS: usize = 8;

/// Preferring warm space may make the arena larger by one part in this many.
const WARMTH_PRICE: u64 = 32;

pub(super) struct Placement {
    pub(super) offsets: Vec<u64>,
    pub(super) size: u64,
    /// The most bytes that live at one time, below which no size can be.
    pub(super) live: u64,
}

/// Which gap a buffer gets.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Preference {
    /// The space that was freed last, which is likely to be in the cache; else as `Tight`.
    Warm,
    /// The smallest that fits.
    Tight,
}

impl Placement {
    /// `run` is in the order of its allocations.
    pub(super) fn new(run: &[Temporary]) -> Self {
        let graph = Interference::new(run);
        let warm = graph.search(Preference::Warm);
        if warm.size == warm.live {
            return warm;
        }
        let tight = graph.search(Preference::Tight);
        if warm.size <= tight.size + tight.size / WARMTH_PRICE { warm } else { tight }
    }
}

struct Interference<'a> {
    run: &'a [Temporary],
    /// For each temporary, those that live at a time when it does.
    interfering: Vec<Vec<usize>>,
    /// The temporaries in the order of their frees.
    by_end: Vec<usize>,
}

impl<'a> Interference<'a> {
    fn new(run: &'a [Temporary]) -> Self {
        let mut interfering = vec![Vec::new(); run.len()];
        let mut live = Vec::<usize>::new();
        for (new, temporary) in run.iter().enumerate() {
            live.retain(|&old| run[old].life.end > temporary.life.start);
            live.iter().for_each(|&old| interfering[old].push(new));
            interfering[new].extend(&live);
            live.push(new);
        }
        let mut by_end: Vec<_> = (0..run.len()).collect();
        by_end.sort_by_key(|&index| run[index].life.end);
        Self { run, interfering, by_end }
    }

    /// The smallest of a few attempts. The buffers that one attempt places beyond the least possible size go first in
    /// the next.
    fn search(&self, preference: Preference) -> Placement {
        let live = live_bytes(self.run).map(|(_, bytes)| bytes).max().unwrap_or(0);
        let mut order: Vec<_> = (0..self.run.len()).collect();
        order.sort_by_key(|&index| std::cmp::Reverse(self.run[index].bytes));
        let mut attempts = Vec::new();
        for _ in 0..ATTEMPTS {
            let placement = self.place(&order, live, preference);
            if placement.size == live {
                return placement;
            }
            order.sort_by_key(|&index| placement.offsets[index] + self.run[index].bytes <= live);
            attempts.push(placement);
        }
        attempts.into_iter().min_by_key(|placement| placement.size).expect("there are attempts")
    }

    fn place(&self, order: &[usize], live: u64, preference: Preference) -> Placement {
        let mut offsets = vec![None; self.run.len()];
        let mut size = live;
        for &index in order {
            let bytes = self.run[index].bytes;
            let (gaps, top) = self.gaps(index, &offsets, size);
            let fits = |&offset: &u64| gaps.iter().any(|gap| gap.start <= offset && offset + bytes <= gap.end);
            let warm = match preference {
                Preference::Warm => self.freed_before(index).filter_map(|freed| offsets[freed]).find(fits),
                Preference::Tight => None,
            };
            let tightest = gaps.iter().filter(|gap| gap.end - gap.start >= bytes).min_by_key(|gap| gap.end - gap.start);
            let offset = warm.or(tightest.map(|gap| gap.start)).unwrap_or(top);
            offsets[index] = Some(offset);
            size = size.max(offset + bytes);
        }
        Placement { offsets: offsets.into_iter().flatten().collect(), size, live }
    }

    /// The ranges below `size` that no placed, interfering temporary takes, and where the highest of those ends.
    fn gaps(&self, index: usize, offsets: &[Option<u64>], size: u64) -> (Vec<Range<u64>>, u64) {
        let placed = |&other: &usize| offsets[other].map(|offset| offset..offset + self.run[other].bytes);
        let mut taken: Vec<_> = self.interfering[index].iter().filter_map(placed).collect();
        taken.sort_unstable_by_key(|range| range.start);
        let mut gaps = Vec::new();
        let mut top = 0;
        for range in taken {
            if top < range.start {
                gaps.push(top..range.start);
            }
            top = top.max(range.end);
        }
        gaps.push(top..size);
        (gaps, top)
    }

    /// The temporaries that are freed last before one is made, the latest first.
    fn freed_before(&self, index: usize) -> impl Iterator<Item = usize> + '_ {
        let count = self.by_end.partition_point(|&freed| self.run[freed].life.end < self.run[index].life.start);
        self.by_end[..count].iter().rev().take(RECENT).copied()
    }
}
