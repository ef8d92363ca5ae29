//! What fusion knows of a loop nest. Two summaries merge at the cost of the source's, without a look at the IR.

use std::collections::BTreeMap;

use smallvec::SmallVec;
use tessir_ir_core::{Ir, Op};

use super::vectorization::Body;
use super::{Slice, cost};
use crate::access::{Access, AccessKind, Accesses, IndexRange};
use crate::statistics::perfect_band;
use crate::storage::{StorageId, StorageMap};

/// How many loops of a nest take part in one fusion. Deeper ones fuse afterwards, in the fused body.
const MAX_BAND: usize = 12;

/// How many of the latest accesses of a storage are searched for a duplicate.
const DUPLICATE_WINDOW: usize = 16;

/// A summary of an `affine.for` and all within it.
#[derive(Debug)]
pub struct Nest {
    pub(super) root: Op,
    /// The outer loops that hold nothing but the next one, as far as their bounds are affine.
    pub(super) band: Vec<BandLoop>,
    pub(super) uses: BTreeMap<StorageId, Box<Uses>>,
    pub(super) effects: OtherEffects,
    pub(super) has_results: bool,
    pub(super) body: Body,
    /// The ops that run in the band's body, over all iterations.
    pub(super) work: f64,
    size: usize,
}

#[derive(Clone, Debug)]
pub(super) struct BandLoop {
    pub op: Op,
    pub range: IndexRange,
    /// Whether some store goes to the same place in each iteration, as in a reduction.
    pub accumulates: bool,
}

/// The accesses of one storage, without plain duplicates. Most nests have one read or one write of each.
#[derive(Debug, Default)]
pub(super) struct Uses {
    pub reads: SmallVec<[Access; 1]>,
    /// Frees count as writes.
    pub writes: SmallVec<[Access; 1]>,
}

/// An example of each thing that a nest does beside its accesses.
#[derive(Clone, Copy, Debug)]
pub(super) struct OtherEffects {
    pub unknown: Option<Op>,
    /// An op of unknown effects counts.
    pub observable: Option<Op>,
    /// An op that touches storage that ops of unknown effects can reach.
    pub exposed: Option<Op>,
    /// An op that is undefined for some operands, such as a division. An affine access counts only if it may be out of
    /// bounds and an earlier nest is observable.
    pub fallible: Option<Op>,
}

impl OtherEffects {
    pub fn of(storage: &StorageMap, accesses: &Accesses) -> Self {
        Self {
            unknown: accesses.unknown_op(),
            observable: accesses.observable_op().or(accesses.unknown_op()),
            exposed: accesses.iter().find(|access| storage.is_exposed(access.storage())).map(Access::op),
            fallible: accesses.fallible_op(),
        }
    }

    fn or(self, other: Self) -> Self {
        Self {
            unknown: self.unknown.or(other.unknown),
            observable: self.observable.or(other.observable),
            exposed: self.exposed.or(other.exposed),
            fallible: self.fallible.or(other.fallible),
        }
    }
}

impl Uses {
    pub fn all(&self) -> impl Iterator<Item = &Access> + Clone {
        self.writes.iter().chain(&self.reads)
    }

    /// The pairs of an access of these and one of `other` in which at least one writes.
    pub fn conflicts_with<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (&'a Access, &'a Access)> {
        let after_writes = self.writes.iter().flat_map(|own| other.all().map(move |theirs| (own, theirs)));
        after_writes.chain(other.writes.iter().flat_map(|theirs| self.reads.iter().map(move |own| (own, theirs))))
    }

    pub fn add(&mut self, access: Access) {
        let list = if access.kind() == AccessKind::Read { &mut self.reads } else { &mut self.writes };
        if !list.iter().rev().take(DUPLICATE_WINDOW).any(|known| known.touches_same_elements(&access)) {
            list.push(access);
        }
    }
}

impl Nest {
    pub(super) fn new(ir: &Ir, root: Op, accesses: Accesses, effects: OtherEffects) -> Self {
        let band_loop = |(level, op)| {
            let accumulates = accesses.iter().any(|access| access.writes() && !access.varies_with(level));
            Some(BandLoop { op, range: accesses.range_of(op)?.clone(), accumulates })
        };
        let mut band: Vec<_> = perfect_band(ir, root).take(MAX_BAND).enumerate().map_while(band_loop).collect();
        band.shrink_to_fit();
        let has_results = !root.results(ir).is_empty();
        let size = root.walk(ir).count();
        let work = cost::of_nest(ir, root, &accesses) - cost::of_control(band.iter().map(|outer| &outer.range));
        let is_plain = !has_results && effects.observable.is_none();
        let body = Body::classify(ir, &band, &accesses, is_plain);
        let mut uses = BTreeMap::<_, Box<Uses>>::new();
        for access in accesses {
            uses.entry(access.storage()).or_default().add(access);
        }
        Self { root, band, uses, effects, has_results, body, work, size }
    }

    /// The outermost loop.
    pub fn root(&self) -> Op {
        self.root
    }

    /// The outer loops that a [`Slice`] speaks of, outermost first. Each but the last holds only the next.
    pub fn band(&self) -> impl ExactSizeIterator<Item = Op> {
        self.band.iter().map(|outer| outer.op)
    }

    /// The number of ops, which is what it costs to move the nest.
    pub fn size(&self) -> usize {
        self.size
    }

    /// An estimate of the number of ops that run, where each iteration of a loop counts as one.
    pub fn cost(&self) -> f64 {
        self.work + cost::of_control(self.ranges())
    }

    /// The storage that the nest touches.
    pub fn storages(&self) -> impl Iterator<Item = StorageId> {
        self.uses.keys().copied()
    }

    /// The reads of `storage`. One stands for all that plainly touch the same elements.
    pub fn loads(&self, storage: StorageId) -> &[Access] {
        self.uses.get(&storage).map_or(&[], |uses| uses.reads.as_slice())
    }

    /// The writes and frees of `storage`. One stands for all that plainly touch the same elements.
    pub fn stores(&self, storage: StorageId) -> &[Access] {
        self.uses.get(&storage).map_or(&[], |uses| uses.writes.as_slice())
    }

    /// The storage that both nests touch.
    pub fn shared_with<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = StorageId> {
        let (few, many) = if self.uses.len() <= other.uses.len() { (self, other) } else { (other, self) };
        few.storages().filter(|storage| many.uses.contains_key(storage))
    }

    /// The storage that this nest writes and `consumer` reads.
    pub fn produced_for<'a>(&'a self, consumer: &'a Self) -> impl Iterator<Item = StorageId> {
        self.shared_with(consumer)
            .filter(|&shared| !self.stores(shared).is_empty() && !consumer.loads(shared).is_empty())
    }

    pub(super) fn ranges(&self) -> impl Iterator<Item = &IndexRange> + Clone {
        self.band.iter().map(|outer| &outer.range)
    }

    /// Takes in `source`, whose accesses are `relocated` already. The fused loops start at `root`.
    pub(super) fn absorb(&mut self, ir: &Ir, source: &Self, slice: &Slice, relocated: Vec<Access>, root: Op) {
        self.work = slice.cost() - cost::of_control(slice.loops());
        self.body = Body::after_fusion(self, source, slice);
        self.band.truncate(slice.depth());
        for (level, (outer, op)) in self.band.iter_mut().zip(perfect_band(ir, root)).enumerate() {
            let accumulates = outer.accumulates || relocated.iter().any(|own| own.writes() && !own.varies_with(level));
            *outer = BandLoop { op, range: slice.loops()[level].clone(), accumulates };
        }
        for access in relocated {
            self.uses.entry(access.storage()).or_default().add(access);
        }
        self.effects = self.effects.or(source.effects);
        self.root = root;
        self.has_results |= source.has_results;
        self.size += source.size;
    }
}
