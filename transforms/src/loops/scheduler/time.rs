//! Time skewing: several steps of a stencil pass over the grid together, each a few rows behind the last, so that a
//! row is fetched into the cache once for all of them.
//!
//! ```text
//! for t:                  for T step 8:
//!   for i: A(i)      =>     for wave:
//!   for i: B(i)               for t in T..T+8:  A(wave - 2t);  B(wave - 2t - 1)
//! ```

use hashbrown::HashSet;
use tessir_analysis::schedule::{LoopNest, Refusal, Wavefront};
use tessir_dialects::affine::{AppliedMap, For, LoopRange};
use tessir_ir_core::{Builder, InsertPoint, Ir};

use super::{Scheduler, profile};
use crate::loops::rewrite::indices::replace_variable;
use crate::loops::rewrite::strips::strip_mine;
use crate::loops::rewrite::{bounds, edit};

/// The most time steps in a tile. More save little traffic.
const MAX_STEPS: f64 = 16.0;

/// The rows in flight may fill this share of the second-level cache.
const CACHE_SHARE: f64 = 0.5;

impl Scheduler<'_> {
    pub(super) fn tile_time(&mut self, ir: &mut Ir, time: For) {
        let sweeps = edit::children(ir, time);
        let Some(rows_in_cache) = self.rows_in_cache(ir, time, &sweeps) else { return };
        let location = time.location(ir);
        let tiled = LoopNest::of(ir, self.storage, time).wavefront(ir, &sweeps).and_then(|wavefront| {
            let steps = (rows_in_cache / wavefront.skew.max(1) as f64 - 1.0).min(MAX_STEPS) as u32;
            if steps < 2 || profile::trips(ir, time) < 2.0 {
                return Err(Refusal::TooShort);
            }
            edit::attempt(ir, time, |ir, time| run_in_waves(ir, time, &wavefront, steps)).map(|()| steps)
        });
        match tiled {
            Ok(steps) => self.passed(location, || format!("skewed, and tiled by {steps} time steps")),
            Err(refusal) => self.missed(ir, location, "tiled in time", refusal),
        }
    }

    /// How many rows of the grids fit the cache, if `time` repeats sweeps that are bound by memory beyond it.
    fn rows_in_cache(&self, ir: &Ir, time: For, sweeps: &[For]) -> Option<f64> {
        let is_sweep = |&sweep: &For| sweep.step(ir) == 1 && !bounds::is_triangular(ir, sweep, time);
        let variable = time.induction_variable(ir);
        let repeats = profile::stores(ir, time).all(|store| !bounds::depends_on(ir, &store.subscripts(ir), variable));
        let grid = sweeps.iter().copied().max_by_key(|&sweep| profile::height(ir, sweep))?;
        if !repeats || time.step(ir) != 1 || !sweeps.iter().all(is_sweep) || profile::height(ir, grid) < 2 {
            return None;
        }
        let mut seen = HashSet::new();
        let buffers = profile::accesses(ir, time).map(|access| access.memref(ir)).filter(|&memref| seen.insert(memref));
        let bytes: f64 = buffers.map(|memref| profile::bytes(ir, memref)).sum();
        let cache = f64::from(self.target.l2_bytes);
        let is_stencil = profile::stores(ir, grid)
            .all(|store| bounds::depends_on(ir, &store.subscripts(ir), grid.induction_variable(ir)));
        let streams =
            || edit::innermost_loops(ir, *time).into_iter().all(|innermost| self.streams_alone(ir, innermost));
        (is_stencil && bytes > cache && streams()).then(|| CACHE_SHARE * cache / bytes * profile::trips(ir, grid))
    }

    fn streams_alone(&self, ir: &Ir, innermost: For) -> bool {
        self.streams(ir, innermost) && LoopNest::of(ir, self.storage, innermost).meeting_point(ir).is_none()
    }
}

fn run_in_waves(ir: &mut Ir, time: For, wavefront: &Wavefront, steps: u32) -> Result<(), Refusal> {
    let sweeps = edit::children(ir, time);
    let Wavefront { lags, skew } = wavefront;
    let lagged = |bound: fn(For, &Ir) -> AppliedMap| -> Vec<AppliedMap> {
        let sweeps = sweeps.iter().zip(lags);
        sweeps.map(|(&sweep, &lag)| bounds::plus(ir, &bound(sweep, ir), lag)).collect()
    };
    let first = outermost(ir, &lagged(For::lower), -1).ok_or(Refusal::Bounds)?;
    let end = outermost(ir, &lagged(For::upper), 1).ok_or(Refusal::Bounds)?;
    let tiles = strip_mine(ir, time, steps)?;
    let delayed = |ir: &Ir, wave: &AppliedMap, step: &AppliedMap, sign: i64| {
        bounds::combined(ir, wave, step, |wave, step| wave.add(ir, step.mul(ir, sign * skew)))
    };
    let start = tiles.induction_variable(ir);
    let lower = delayed(ir, &first, &bounds::at(ir, start, 0), 1);
    let upper = delayed(ir, &end, &bounds::at(ir, start, i64::from(steps) - 1), 1);
    let waves = edit::wrap(ir, time, &LoopRange::new(lower, upper, 1));

    let wave = bounds::at(ir, waves.induction_variable(ir), 0);
    let position = delayed(ir, &wave, &bounds::at(ir, time.induction_variable(ir), 0), -1);
    for (sweep, &lag) in sweeps.into_iter().zip(lags) {
        let row = bounds::plus(ir, &position, -lag);
        let above = bounds::differences(ir, &row, &sweep.lower(ir));
        let below = bounds::differences(ir, &sweep.upper(ir), &bounds::plus(ir, &row, 1));
        let guard = edit::guard_by(ir, *sweep, &bounds::joined(ir, [&above, &below]), &[]);
        let point = InsertPoint::start_of(ir, guard.then_block(ir));
        let location = sweep.location(ir);
        let row = row.build_result(&mut Builder::new(ir, point, location), 0);
        replace_variable(ir, sweep.induction_variable(ir), row);
        sweep.replace_with_iteration(ir, sweep.induction_variable(ir));
    }
    Ok(())
}

/// The one of `limits` that lies furthest in the direction `outwards`, if they differ by constants.
fn outermost(ir: &Ir, limits: &[AppliedMap], outwards: i64) -> Option<AppliedMap> {
    let mut furthest = limits.first()?;
    for limit in limits {
        if bounds::differences(ir, limit, furthest).as_constant(ir)?.signum() == outwards {
            furthest = limit;
        }
    }
    Some(furthest.clone())
}
