//! Divides a long region among threads, for work that only reads the IR.
//!
//! The caller joins the results in the order of the ops, so that none depends on where the region was cut.

use crate::{Ir, Op, Region, Trait};

/// An IR of fewer ops is worked through in less time than it takes to start threads.
const FEWEST_OPS_IN_ALL: usize = 4096;
/// The same for one region.
const FEWEST_OPS: usize = 2048;
/// A guess, as is the next: counting the ops within each op would take too long.
const OPS_IN_A_FUNCTION: usize = 1024;
const OPS_IN_A_LOOP: usize = 32;
/// Enough to keep the threads busy, and few enough that the tables of each share cost little.
const SHARES_PER_THREAD: usize = 4;
/// A very long region is worked through in several rounds, so that few results wait to be joined.
const MOST_ROUNDS: usize = 16;

/// Whether a region may be divided.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sharing {
    Allowed,
    /// The threads have enough to do with the shares of a region around it.
    Needless,
}

/// The ops of a region that is worth dividing. None of its blocks is empty.
pub(crate) struct Shares {
    ops: Vec<Op>,
    share_length: usize,
    shares_per_round: usize,
    /// For the regions of these ops.
    pub(crate) within: Sharing,
}

impl Sharing {
    /// The shares of `region`, or `None` if one thread should work through it.
    #[inline]
    pub(crate) fn divide(self, ir: &Ir, region: Region) -> Option<Shares> {
        let threads = ir.shared.workers.count();
        if self == Self::Needless || threads == 1 || ir.op_count() < FEWEST_OPS_IN_ALL || !is_long(ir, region) {
            return None;
        }
        let ops: Vec<_> = region.ops(ir).collect();
        let shares_per_round = SHARES_PER_THREAD * threads;
        let mut size = 0;
        let mut body_count = 0;
        for &op in &ops {
            let op_size = likely_size(ir, op);
            size += op_size;
            body_count += usize::from(op_size > 1);
        }
        let rounds = (size / (shares_per_round * FEWEST_OPS)).clamp(1, MOST_ROUNDS);
        let within = if body_count > shares_per_round { Self::Needless } else { Self::Allowed };
        Some(Shares { share_length: ops.len().div_ceil(rounds * shares_per_round), ops, shares_per_round, within })
    }
}

impl Shares {
    /// The shares in order, grouped into those that are worked on at one time.
    pub(crate) fn rounds(&self) -> impl Iterator<Item = Vec<&[Op]>> {
        let rounds = self.ops.chunks(self.share_length * self.shares_per_round);
        rounds.map(|ops| ops.chunks(self.share_length).collect())
    }

    /// The result of `work` for each share, in order, for results that are small.
    pub(crate) fn map<R: Send>(&self, ir: &Ir, work: impl Fn(&[Op]) -> R + Sync) -> Vec<R> {
        let shares: Vec<_> = self.ops.chunks(self.share_length).collect();
        ir.shared.workers.map(&shares, |share| work(share))
    }
}

fn is_long(ir: &Ir, region: Region) -> bool {
    let mut size = 0;
    let has_enough = region.ops(ir).any(|op| {
        size += likely_size(ir, op);
        size >= FEWEST_OPS
    });
    has_enough && region.blocks(ir).all(|block| block.first_op(ir).is_some())
}

fn likely_size(ir: &Ir, op: Op) -> usize {
    match op.regions(ir) {
        [] => 1,
        _ if !op.has(ir, Trait::IsolatedFromAbove) => OPS_IN_A_LOOP,
        [body, ..] if body.entry(ir).is_some() => OPS_IN_A_FUNCTION,
        _ => 1,
    }
}
