//! Keeps the arithmetic units busy without reordering any sum.
//!
//! An innermost loop that carries a sum or a recurrence waits for each result in turn. So several iterations of a loop
//! around it run side by side: in the lanes of vectors where that is legal and pays, and jammed otherwise. A product
//! gets both, which is a register tile.

use tessir_analysis::schedule::{LoopNest, Refusal};
use tessir_dialects::affine::{AccessOp, For};
use tessir_ir_core::Ir;

use super::Scheduler;
use super::peel::is_edge;
use super::profile::{self, Product};
use crate::loops::rewrite::separate::{Parts, separate};
use crate::loops::rewrite::strips::{strip_mine, strip_mine_evenly};
use crate::loops::rewrite::vectorize::{Stride, has_vector_form, vectorize_strip};
use crate::loops::rewrite::{Remainder, Strips, edit};
use crate::loops::rewrite::{promote_to_registers, skew, unroll, unroll_and_jam};
use crate::loops::scalars::forward_within;

/// The rows of a register tile, and the rows that one pass adds to a row of sums.
const ROWS: u32 = 4;

/// The rows of a stencil that share their loads. More gain little, and crowd the sets of the cache.
const STENCIL_ROWS: u32 = 2;

/// A stencil of more loads is not jammed: its copies would spill registers, and outrun the prefetchers' streams.
const MAX_STENCIL_LOADS: usize = 5;

/// The ops that the jammed copies of an innermost loop may have together, and the most copies. So many independent
/// chains hide the latency of an addition.
const JAMMED_OPS: usize = 192;
const MAX_JAM: u32 = 8;

/// An innermost loop of fewer iterations does not wait long enough for jamming to pay.
const MIN_CHAIN: f64 = 16.0;

/// How many additions a vector must save for each access that takes an op per lane.
const WORK_PER_GATHER: f64 = 2.5;

/// How much code a loop is worth. Each remainder gets less than the loop that left it, which bounds the growth.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effort {
    /// Tiles of several registers, and jams.
    Wide,
    /// Tiles of one register.
    Narrow,
    /// Only the innermost loops are vectorised.
    Innermost,
}

/// What a jam is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Jam {
    /// The copies hide the latency of each other's sums, or share the row of sums that they add to.
    Sums,
    /// The copies load the same neighbours.
    Stencil,
}

/// A way to vectorise an outer loop.
#[derive(Clone, Copy)]
struct Tile {
    lanes: u32,
    remainder: Remainder,
    /// For a product, how many iterations of the loop within are jammed.
    rows: Option<u32>,
}

impl Scheduler<'_> {
    pub(super) fn tile_registers(&mut self, ir: &mut Ir, for_loop: For, effort: Effort) {
        let inner = edit::outermost_loops(ir, *for_loop);
        if inner.is_empty() {
            return self.finish_innermost(ir, for_loop, effort);
        }
        let is_done = effort != Effort::Innermost
            && for_loop.results(ir).is_empty()
            && inner == edit::children(ir, for_loop)
            && match profile::height(ir, for_loop) {
                2 => self.tile_around_innermost(ir, for_loop, &inner, effort),
                3 => self.tile_product(ir, for_loop, effort),
                _ => false,
            };
        if !is_done {
            inner.into_iter().for_each(|inner| self.tile_registers(ir, inner, effort));
        }
    }

    fn tile_product(&mut self, ir: &mut Ir, columns: For, effort: Effort) -> bool {
        let [rows] = edit::children(ir, columns)[..] else { return false };
        let [sum] = edit::children(ir, rows)[..] else { return false };
        let Some(tile) = self.tile_for(ir, columns, effort) else { return false };
        Product { columns, rows, sum }.fits(ir, sum)
            && [ROWS, 1].into_iter().any(|rows| self.try_tile(ir, columns, Tile { rows: Some(rows), ..tile }, effort))
    }

    fn tile_around_innermost(&mut self, ir: &mut Ir, outer: For, inner: &[For], effort: Effort) -> bool {
        let long: Vec<For> = inner.iter().copied().filter(|&innermost| !is_edge(ir, innermost)).collect();
        let main = if long.is_empty() { inner } else { &long };
        if main.iter().all(|&innermost| self.streams(ir, innermost)) {
            return effort == Effort::Wide && self.jam_streams(ir, outer, main);
        }
        if let Some(tile) = self.tile_across(ir, outer, inner, effort)
            && self.try_tile(ir, outer, tile, effort)
        {
            return true;
        }
        let size = inner.iter().map(|innermost| innermost.walk(ir).count()).max().unwrap_or(1);
        let copies = ((JAMMED_OPS / size) as u32).min(MAX_JAM);
        let waits = |&innermost: &For| profile::trips(ir, innermost) >= MIN_CHAIN && !self.is_parallel(ir, innermost);
        effort == Effort::Wide && copies > 1 && inner.iter().any(waits) && self.try_jam(ir, outer, copies, Jam::Sums)
    }

    fn jam_streams(&mut self, ir: &mut Ir, outer: For, streams: &[For]) -> bool {
        let &[only] = streams else { return false };
        if profile::accumulates(ir, only, outer) {
            // The rows that are added to one row of sums share its loads and stores.
            return self.try_jam(ir, outer, ROWS, Jam::Sums);
        }
        profile::loads(ir, only).count() <= MAX_STENCIL_LOADS
            && self.rereads_rows(ir, only, outer)
            && self.is_parallel(ir, outer)
            && self.interleaves(ir, only, STENCIL_ROWS)
            && self.try_jam(ir, outer, STENCIL_ROWS, Jam::Stencil)
    }

    /// The tile that runs iterations of `outer` in lanes, if that pays.
    fn tile_across(&self, ir: &Ir, outer: For, inner: &[For], effort: Effort) -> Option<Tile> {
        if inner.iter().any(|&innermost| profile::accumulates(ir, innermost, outer)) {
            return None;
        }
        let scattered: Vec<_> = inner
            .iter()
            .flat_map(|&innermost| scattered_accesses(ir, innermost, outer).map(move |it| (it, innermost)))
            .collect();
        if scattered.is_empty() {
            return self.tile_for(ir, outer, effort);
        }
        let gathers = scattered.iter().filter(|&&(access, innermost)| !profile::is_transposable(ir, access, innermost));
        let work: usize = inner.iter().map(|&innermost| profile::arithmetic(ir, innermost)).sum();
        let lanes = profile::lanes(ir, &self.target, outer);
        let pays = work as f64 >= WORK_PER_GATHER * gathers.count() as f64 && lanes >= 4 && effort == Effort::Wide;
        pays.then_some(Tile { lanes, remainder: Remainder::Scalar, rows: None })
    }

    /// A tile of several registers, or of one where the loop is short or is what a wider tile left over.
    fn tile_for(&self, ir: &Ir, for_loop: For, effort: Effort) -> Option<Tile> {
        let lanes = profile::lanes(ir, &self.target, for_loop);
        if lanes < 2 {
            return None;
        }
        let wide = lanes * (self.target.registers / 2 / ROWS).max(1);
        let trips = profile::trips(ir, for_loop);
        if effort == Effort::Wide && trips >= wide.into() {
            return Some(Tile { lanes: wide, remainder: Remainder::Scalar, rows: None });
        }
        (trips >= 2.0).then_some(Tile { lanes, remainder: self.remainder(), rows: None })
    }

    pub(super) fn remainder(&self) -> Remainder {
        if self.target.has_masked_access { Remainder::Masked } else { Remainder::Scalar }
    }

    fn try_tile(&mut self, ir: &mut Ir, outer: For, tile: Tile, effort: Effort) -> bool {
        let location = outer.location(ir);
        let is_narrow = effort == Effort::Narrow || tile.lanes == profile::lanes(ir, &self.target, outer);
        match edit::attempt(ir, outer, |ir, strip| self.vectorize_outer(ir, strip, tile)) {
            Ok(leftovers) => {
                self.passed(location, || match tile.rows {
                    Some(rows) => format!("made register tiles of {rows} by {}", tile.lanes),
                    None => format!("vectorised in {} lanes, around its inner loops", tile.lanes),
                });
                let effort = if is_narrow { Effort::Innermost } else { Effort::Narrow };
                leftovers.into_iter().for_each(|leftover| self.tile_registers(ir, leftover, effort));
                true
            }
            Err(refusal) => {
                self.missed(ir, location, "vectorised around its inner loops", refusal);
                false
            }
        }
    }

    /// Gives the loops that still run one iteration at a time.
    fn vectorize_outer(&mut self, ir: &mut Ir, strip: For, tile: Tile) -> Result<Vec<For>, Refusal> {
        let remainders = match tile.remainder {
            Remainder::Scalar => strip_mine_evenly(ir, strip, tile.lanes)?.remainders,
            Remainder::Masked => strip_mine(ir, strip, tile.lanes).map(|_| Vec::new())?,
        };
        let parts = if has_vector_form(ir, strip) {
            Parts { shared: vec![strip], edges: Vec::new() }
        } else {
            separate(ir, self.storage, strip, tile.lanes)?
        };
        for shared in parts.shared {
            if let Some(count) = tile.rows {
                let rows = edit::children(ir, shared)[0];
                self.pack_columns(ir, shared, rows, tile.lanes)?;
                if count > 1 {
                    unroll_and_jam(ir, self.storage, rows, count)?;
                }
            }
            for innermost in edit::innermost_loops(ir, *shared) {
                forward_within(ir, *innermost, self.storage);
                let innermost = promote_to_registers(ir, self.storage, innermost);
                let is_transposable = |access| profile::is_transposable(ir, access, innermost);
                if scattered_accesses(ir, innermost, shared).any(is_transposable) {
                    // That makes squares of the accesses. A loop that is too short keeps them apart.
                    _ = unroll(ir, innermost, tile.lanes);
                }
            }
            vectorize_strip(ir, self.storage, shared, tile.lanes)?;
        }
        Ok([parts.edges, remainders].concat())
    }

    fn try_jam(&mut self, ir: &mut Ir, outer: For, copies: u32, kind: Jam) -> bool {
        let location = outer.location(ir);
        let plain = unroll_and_jam(ir, self.storage, outer, copies);
        match plain.or_else(|refusal| self.skew_and_jam(ir, outer, copies).ok_or(refusal)) {
            Ok(Strips { main, remainders }) => {
                self.passed(location, || format!("unrolled {copies} times and jammed"));
                let single: Vec<For> =
                    remainders.into_iter().flat_map(|rest| edit::innermost_loops(ir, *rest)).collect();
                for jammed in edit::innermost_loops(ir, *main).into_iter().filter(|inner| !single.contains(inner)) {
                    self.finish_jammed(ir, jammed, kind);
                }
                single.into_iter().for_each(|innermost| self.finish_innermost(ir, innermost, Effort::Innermost));
                true
            }
            Err(refusal) => {
                self.missed(ir, location, "unrolled and jammed", refusal);
                false
            }
        }
    }

    /// Lets each row of a sweep that updates in place run a little behind the one before it.
    fn skew_and_jam(&mut self, ir: &mut Ir, outer: For, copies: u32) -> Option<Strips> {
        let inner = For::cast(ir, outer.body(ir).first_op(ir)?)?;
        if inner.next(ir) != outer.body(ir).last_op(ir) {
            return None;
        }
        // One more than is legal, so that the copies in one iteration do not wait for each other.
        let factor = LoopNest::of(ir, self.storage, outer).skew_for_tiling().ok()? + 1;
        let skewed = edit::attempt(ir, outer, |ir, outer| {
            skew(ir, edit::children(ir, outer)[0], outer, factor)?;
            unroll_and_jam(ir, self.storage, outer, copies)
        });
        skewed.ok()
    }
}

/// The accesses that move in `innermost`, and are scattered over the iterations of `outer`.
fn scattered_accesses(ir: &Ir, innermost: For, outer: For) -> impl Iterator<Item = AccessOp> {
    let moving =
        profile::accesses(ir, innermost).filter(move |&access| Stride::of(ir, access, innermost) != Stride::Fixed);
    moving.filter(move |&access| Stride::of(ir, access, outer).is_scattered())
}
