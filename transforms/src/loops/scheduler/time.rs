//! Time skewing: several steps of a stencil pass over the grid together, each a few rows behind the last, so that a
//! row is fetched into the cache once for all of them.
//!
//! ```text
//! for t:                  for T step 8:
//!   for i: A(i)      =>     for I step 24:
//!   for i: B(i)               for t in 0..8:
//!                               for i in I-2t .. I-2t+24: A(i)
//!                               for i in I-2t-1 .. I-2t+23: B(i)
//! ```
//!
//! The tiles on one diagonal of `T` and `I` do not depend on each other, so threads can share them: a wavefront.

use std::collections::BTreeMap;

use tessir_analysis::schedule::{LoopNest, Refusal, Wavefront};
use tessir_dialects::affine::{self, AppliedMap, For, LoopRange, is_valid_symbol};
use tessir_dialects::interfaces::view_source;
use tessir_ir_core::affine::AffineExpr;
use tessir_ir_core::{Builder, InsertPoint, Ir, Value};

use super::peel::is_edge;
use super::{Scheduler, profile};
use crate::loops::rewrite::indices::replace_variable;
use crate::loops::rewrite::strips::{overhanging_extent, strip_mine};
use crate::loops::rewrite::{bounds, edit};

/// The most time steps in a tile. More save little traffic.
const MAX_STEPS: f64 = 16.0;

/// The rows in flight may fill this share of the cache.
const CACHE_SHARE: f64 = 0.5;

/// A tile has a multiple of so many rows, or of elements of a line, if it has more. Jams and vectors then fill it.
const ROW_MULTIPLE: u32 = 8;
const ELEMENT_MULTIPLE: u32 = 128;

/// A wavefront cuts each of its two loops into about so many tiles for each thread, as its first and last diagonals
/// leave some threads idle.
const TILES_PER_THREAD: f64 = 8.0;

/// A smaller tile, in iterations of innermost loops, does not pay for waking a thread.
const MIN_SHARED_TILE: f64 = 10_000.0;

/// The size of a tile.
#[derive(Clone, Copy)]
struct Tile {
    steps: u32,
    rows: u32,
}

/// The loops over tiles, the second of which is all that the first holds.
struct TileLoops {
    steps: For,
    rows: For,
}

impl Tile {
    /// The tile that keeps `rows_in_cache` rows in flight: its own, and those by which its last step lags.
    fn for_cache(rows_in_cache: f64, wavefront: &Wavefront, multiple: u32) -> Result<Self, Refusal> {
        let skew = wavefront.skew.max(1) as f64;
        let steps = (rows_in_cache / 2.0 / skew).floor().min(MAX_STEPS);
        if steps < 2.0 {
            return Err(Refusal::TooShort);
        }
        Ok(Self { steps: steps as u32, rows: round_down(rows_in_cache - steps * skew, multiple) })
    }
}

impl Scheduler<'_> {
    pub(super) fn tile_time(&mut self, ir: &mut Ir, time: For) {
        let Some(grid) = grid_of(ir, time) else { return };
        let Some(rows_in_cache) = self.rows_in_cache(ir, time, grid) else { return };
        let location = time.location(ir);
        let multiple = multiple_for(ir, grid);
        let tiled = edit::attempt(ir, time, |ir, time| {
            let wavefront = self.find_wavefront(ir, time)?;
            let tile = Tile::for_cache(rows_in_cache, &wavefront, multiple)?;
            tile_skewed(ir, time, &wavefront, tile)?;
            Ok(tile)
        });
        match tiled {
            Ok(Tile { steps, rows }) => {
                self.passed(location, || format!("skewed, and tiled by {steps} time steps and {rows} rows"))
            }
            Err(refusal) => self.missed(ir, location, "tiled in time", refusal),
        }
    }

    /// Shares tiles that fit the cache among the threads, and returns whether it could. Threads that shared each sweep
    /// of a large grid would only wait for memory together.
    pub(super) fn share_cached_tiles(&mut self, ir: &mut Ir, time: For) -> bool {
        let Some(grid) = grid_of(ir, time) else { return false };
        let Some(rows_in_cache) = self.rows_in_cache(ir, time, grid) else { return false };
        let multiple = multiple_for(ir, grid);
        let threads = f64::from(self.threads);
        let steps_per_thread = profile::trips(ir, time) / threads;
        let rows_per_thread = profile::trips(ir, grid) / threads;
        self.share_tiles(ir, time, grid, |wavefront| {
            let tile = Tile::for_cache(rows_in_cache, wavefront, multiple)?;
            // A diagonal has one tile of each run of steps, so their number should be a multiple of the threads.
            let runs = (steps_per_thread / f64::from(tile.steps)).ceil();
            let steps = (steps_per_thread / runs).ceil() as u32;
            if steps < 2 || rows_per_thread < TILES_PER_THREAD * f64::from(tile.rows) {
                return Err(Refusal::TooShort);
            }
            Ok(Tile { steps, ..tile })
        })
    }

    /// Shares tiles of sweeps that are not parallel themselves among the threads, and returns whether it could.
    pub(super) fn share_wavefront(&mut self, ir: &mut Ir, time: For) -> bool {
        let Some(grid) = grid_of(ir, time) else { return false };
        let tiles = TILES_PER_THREAD * f64::from(self.threads);
        let rows = round_down(profile::trips(ir, grid) / tiles, multiple_for(ir, grid));
        let most_steps = profile::trips(ir, time) / tiles;
        self.share_tiles(ir, time, grid, |wavefront| {
            let steps = most_steps.min(f64::from(rows) / wavefront.skew.max(1) as f64).max(1.0);
            Ok(Tile { steps: steps as u32, rows })
        })
    }

    /// Cuts `time` into the tiles that `choose` gives, and runs those of each diagonal on the threads.
    fn share_tiles(
        &mut self,
        ir: &mut Ir,
        time: For,
        grid: For,
        choose: impl FnOnce(&Wavefront) -> Result<Tile, Refusal>,
    ) -> bool {
        let location = time.location(ir);
        let work_of_row = profile::iterations(ir, time) / profile::trips(ir, time) / profile::trips(ir, grid);
        let shared = edit::attempt(ir, time, |ir, time| {
            let wavefront = self.find_wavefront(ir, time)?;
            let tile = choose(&wavefront)?;
            if f64::from(tile.steps) * f64::from(tile.rows) * work_of_row < MIN_SHARED_TILE {
                return Err(Refusal::TooShort);
            }
            let loops = tile_skewed(ir, time, &wavefront, tile)?;
            // A tile depends on no tile of the last steps that lies further ahead than their skew reaches.
            let lead = 1 + (wavefront.skew as u64 * u64::from(tile.steps)).div_ceil(tile.rows.into());
            let diagonal = run_in_diagonals(ir, &loops, lead as i64)?;
            self.run_on_threads(ir, diagonal)
        });
        match shared {
            Ok(()) => self.passed(location, || "skewed, tiled, and shared among threads as a wavefront".into()),
            Err(refusal) => self.missed(ir, location, "shared as a wavefront", refusal),
        }
        shared.is_ok()
    }

    fn find_wavefront(&self, ir: &mut Ir, time: For) -> Result<Wavefront, Refusal> {
        sweep_single_rows(ir, time);
        LoopNest::of(ir, self.storage, time).wavefront(ir, &edit::children(ir, time))
    }

    /// How many rows of the grids fit a cache, if `time` repeats sweeps that are bound by memory beyond it.
    fn rows_in_cache(&self, ir: &Ir, time: For, grid: For) -> Option<f64> {
        let repeats =
            profile::trips(ir, time) >= 2.0 && profile::stores(ir, time).all(|store| !moves_with(ir, store, time));
        let bytes = bytes_touched(ir, time);
        let cache = f64::from(if profile::height(ir, grid) == 1 { self.target.l1_bytes } else { self.target.l2_bytes });
        let streams = || interior_loops(ir, time).into_iter().all(|innermost| self.streams_alone(ir, innermost));
        (repeats && bytes > cache && streams()).then(|| CACHE_SHARE * cache / bytes * profile::trips(ir, grid))
    }

    fn streams_alone(&self, ir: &Ir, innermost: For) -> bool {
        self.streams(ir, innermost) && LoopNest::of(ir, self.storage, innermost).meeting_point(ir).is_none()
    }
}

/// The size of all buffers that `time` touches. The views of one buffer count once.
fn bytes_touched(ir: &Ir, time: For) -> f64 {
    let mut sizes = BTreeMap::new();
    for access in profile::accesses(ir, time) {
        let memref = access.memref(ir);
        let buffer = view_source(ir, memref).unwrap_or(memref);
        sizes.entry(buffer).or_insert_with(|| profile::bytes(ir, memref));
    }
    sizes.values().sum()
}

/// The innermost loops within `outer`, but for those at the edges of a grid.
fn interior_loops(ir: &Ir, outer: For) -> Vec<For> {
    let inner = edit::outermost_loops(ir, *outer);
    if inner.is_empty() {
        return vec![outer];
    }
    let has_interior = inner.iter().any(|&it| !is_edge(ir, it));
    inner.into_iter().filter(|&it| !has_interior || !is_edge(ir, it)).flat_map(|it| interior_loops(ir, it)).collect()
}

/// The deepest loop in the body of `time`, if all of them count up over the same rows in each step, and it writes
/// other elements in each iteration.
fn grid_of(ir: &Ir, time: For) -> Option<For> {
    let sweeps = edit::children(ir, time);
    let is_sweep =
        |&sweep: &For| sweep.step(ir) == 1 && sweep.results(ir).is_empty() && !bounds::is_triangular(ir, sweep, time);
    let grid = sweeps.iter().copied().max_by_key(|&sweep| (profile::height(ir, sweep), !is_edge(ir, sweep)))?;
    let writes_rows = profile::stores(ir, grid).all(|store| moves_with(ir, store, grid));
    (time.step(ir) == 1 && writes_rows && sweeps.iter().all(is_sweep)).then_some(grid)
}

fn moves_with(ir: &Ir, access: affine::AccessOp, for_loop: For) -> bool {
    bounds::depends_on(ir, &access.subscripts(ir), for_loop.induction_variable(ir))
}

fn multiple_for(ir: &Ir, grid: For) -> u32 {
    if profile::height(ir, grid) == 1 { ELEMENT_MULTIPLE } else { ROW_MULTIPLE }
}

fn round_down(rows: f64, multiple: u32) -> u32 {
    let rows = (rows as u32).max(1);
    if rows < multiple { rows } else { rows - rows % multiple }
}

/// Puts each loop of `time` that sets one row of a grid, as a boundary condition does, in a sweep over just that row.
fn sweep_single_rows(ir: &mut Ir, time: For) {
    for inner in edit::children(ir, time) {
        let Some(store) = profile::stores(ir, inner).next() else { continue };
        let subscripts = store.subscripts(ir);
        let &[first, _, ..] = subscripts.results(ir) else { continue };
        let row = subscripts.with_results(ir, [first]).composed(ir);
        if row.operands().iter().all(|operand| !operand.is_defined_within(ir, *time)) {
            let end = bounds::plus(ir, &row, 1);
            edit::wrap(ir, inner, &LoopRange::new(row, end, 1));
        }
    }
}

/// Cuts `time` into tiles that lean back by the skew. Within a tile the iterations keep their order.
fn tile_skewed(ir: &mut Ir, time: For, Wavefront { lags, skew }: &Wavefront, tile: Tile) -> Result<TileLoops, Refusal> {
    let sweeps = edit::children(ir, time);
    sweeps.iter().try_for_each(|&sweep| overhanging_extent(ir, sweep, tile.rows).map(drop))?;
    let lagged = |bound: fn(For, &Ir) -> AppliedMap| -> Vec<AppliedMap> {
        let sweeps = sweeps.iter().zip(lags);
        sweeps.map(|(&sweep, &lag)| bounds::plus(ir, &bound(sweep, ir), lag)).collect()
    };
    let lowers = lagged(For::lower);
    let uppers = lagged(For::upper);
    let first = furthest(ir, time, &lowers, affine::Min::build_folded)?;
    let end = furthest(ir, time, &uppers, affine::Max::build_folded)?;
    let end = bounds::plus(ir, &end, skew * (i64::from(tile.steps) - 1));
    let steps = strip_mine(ir, time, tile.steps)?;
    let rows = edit::wrap(ir, time, &LoopRange::new(first, end, tile.rows.into()));

    let [step, start, row] = [time, steps, rows].map(|for_loop| bounds::at(ir, for_loop.induction_variable(ir), 0));
    let age = bounds::differences(ir, &step, &start);
    let front = bounds::combined(ir, &row, &age, |row, age| row.sub(ir, age.mul(ir, *skew)));
    for (sweep, &lag) in sweeps.into_iter().zip(lags) {
        let first = bounds::plus(ir, &front, -lag);
        let end = bounds::plus(ir, &first, tile.rows.into());
        confine(ir, sweep, LoopRange::new(first, end, 1));
    }
    Ok(TileLoops { steps, rows })
}

/// Leaves `sweep` the iterations within `tile`.
fn confine(ir: &mut Ir, sweep: For, tile: LoopRange) {
    let LoopRange { lower, upper, .. } = sweep.range(ir);
    let common =
        LoopRange::new(bounds::joined(ir, [&tile.lower, &lower]), bounds::joined(ir, [&tile.upper, &upper]), 1);
    sweep.set_range(ir, &common);
    // An innermost loop with several bounds would test them for each vector, so a full tile gets a loop of its own.
    if profile::height(ir, sweep) == 1 {
        let margins = [bounds::differences(ir, &tile.lower, &lower), bounds::differences(ir, &upper, &tile.upper)];
        let otherwise = edit::guard_by(ir, *sweep, &bounds::joined(ir, &margins), &[]).ensure_else_block(ir);
        edit::copy_into_branch(ir, sweep, otherwise);
        sweep.set_range(ir, &tile);
    }
}

/// The least or the greatest of `limits`, which `extreme` computes before `time`, as a symbol.
fn furthest(
    ir: &mut Ir,
    time: For,
    limits: &[AppliedMap],
    extreme: fn(&mut Builder, &AppliedMap) -> Value,
) -> Result<AppliedMap, Refusal> {
    let limits = bounds::joined(ir, limits);
    if limits.results(ir).len() == 1 {
        return Ok(limits);
    }
    let value = extreme(&mut Builder::before(ir, time), &limits);
    if is_valid_symbol(ir, value) { Ok(AppliedMap::symbol(ir, value).composed(ir)) } else { Err(Refusal::Bounds) }
}

/// Runs the tile at `(n, k)` in the diagonal `lead * n + k`, and gives the loop over the tiles of a diagonal.
fn run_in_diagonals(ir: &mut Ir, &TileLoops { steps, rows }: &TileLoops, lead: i64) -> Result<For, Refusal> {
    let last_tile = |for_loop: For| {
        let span = bounds::differences(ir, &for_loop.upper(ir), &for_loop.lower(ir));
        let &[only] = span.results(ir) else { return Err(Refusal::Bounds) };
        Ok(span.with_results(ir, [only.add(ir, -1).floor_div(ir, for_loop.step(ir))]))
    };
    let last_n = last_tile(steps)?;
    let last_k = last_tile(rows)?;
    let zero = AppliedMap::constant(ir, 0);
    let end = bounds::combined(ir, &last_n, &last_k, |n, k| n.mul(ir, lead).add(ir, k).add(ir, 1));
    let diagonals = For::create(&mut Builder::before(ir, steps), &LoopRange::new(zero.clone(), end, 1), &[]);

    let diagonal = bounds::at(ir, diagonals.induction_variable(ir), 0);
    let least = bounds::combined(ir, &diagonal, &last_k, |diagonal, k| diagonal.sub(ir, k).ceil_div(ir, lead));
    let greatest = diagonal.with_results(ir, [diagonal.results(ir)[0].floor_div(ir, lead)]);
    let upper = bounds::plus(ir, &bounds::joined(ir, [&last_n, &greatest]), 1);
    let range = LoopRange::new(bounds::joined(ir, [&zero, &least]), upper, 1);
    let location = steps.location(ir);
    let point = InsertPoint::before_terminator(ir, diagonals.body(ir));
    let tiles = For::create(&mut Builder::new(ir, point, location), &range, &[]);

    let n = bounds::at(ir, tiles.induction_variable(ir), 0);
    let k = bounds::combined(ir, &diagonal, &n, |diagonal, n| diagonal.sub(ir, n.mul(ir, lead)));
    let point = InsertPoint::before_terminator(ir, tiles.body(ir));
    rows.body(ir).ops_before_terminator(ir).collect::<Vec<_>>().into_iter().for_each(|op| ir.move_op(op, point));
    for (old, number) in [(steps, n), (rows, k)] {
        let start = |lower: AffineExpr, number: AffineExpr| lower.add(ir, number.mul(ir, old.step(ir)));
        let start = bounds::combined(ir, &old.lower(ir), &number, start);
        let point = InsertPoint::start_of(ir, tiles.body(ir));
        let start = start.build_result(&mut Builder::new(ir, point, location), 0);
        replace_variable(ir, old.induction_variable(ir), start);
    }
    ir.erase(steps);
    Ok(tiles)
}
