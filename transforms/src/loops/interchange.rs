//! Reorders the loops of a nest so that the innermost one steps through memory element by element.
//!
//! In `for j: for i: b[i, j] = a[i, j]` each access jumps a row in every iteration, so `j` moves inside. The cost of a
//! loop as the innermost one is a sum over the strides of the accesses. [`permute()`] refuses an order that reverses a
//! dependence.

use tessir_analysis::access::Access;
use tessir_analysis::statistics::{NestStatistics, perfect_band};
use tessir_analysis::storage::{Callers, StorageMap};
use tessir_dialects::affine::For;
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Diagnostic, Ir, Op, Result, pass};

use super::rewrite::{edit, permute, refused};
use super::storage_pass;

pass! {
    /// Moves the loop that walks memory most evenly to the inside of each innermost perfect nest, if every
    /// dependence keeps its direction. Sums therefore keep their order.
    pub struct AffineLoopInterchange("affine-loop-interchange", SurveyedFunction) {
        /// The size of the first-level cache, in KiB. Long strides cost more in a nest that exceeds it.
        cache_size: u64 = 32,
        /// Takes the memref arguments to overlap nothing, without a test at the entry.
        assume_distinct_arguments: bool = false,
    }
}

/// How many of the innermost loops are looked at. Each may need a test of all dependences.
const DEEPEST_NEST: usize = 10;

/// The costs of one access in the innermost loop, beside one that steps through memory element by element.
const CONTIGUOUS: f64 = 1.0;
const STRIDED: f64 = 4.0;
const STRIDED_BEYOND_CACHE: f64 = 12.0;
/// A write to one element makes each iteration wait for the last.
const ACCUMULATING: f64 = 6.0;
/// What entering the loop costs, spread over its iterations.
const START: f64 = 16.0;
/// The model is rough, so it must promise this share of the cost or less.
const WORTHWHILE: f64 = 0.8;

storage_pass!(AffineLoopInterchange);

impl AffineLoopInterchange {
    fn apply(&self, ir: &mut Ir, root: Op, callers: &Callers, log: &mut Log) -> Result {
        let bands = innermost_bands(ir, root);
        if bands.is_empty() {
            return Ok(());
        }
        let storage = StorageMap::new(ir, root, callers);
        for band in bands {
            let better = self.better_innermost(ir, &band, &NestStatistics::of(ir, &storage, *band[0]));
            let mut obstacle = None;
            for level in better {
                let location = band[level].location(ir);
                let order: Vec<_> = (0..band.len()).filter(|&other| other != level).chain([level]).collect();
                if let Err(refusal) = permute(ir, &storage, &band, &order) {
                    obstacle.get_or_insert((location, refusal));
                    continue;
                }
                log.passed(|| Diagnostic::remark(location, "made innermost"));
                log.count("interchanged-nests", 1);
                obstacle = None;
                break;
            }
            if let Some((location, refusal)) = obstacle {
                log.missed(|| refused(ir, location, "made innermost", refusal));
            }
        }
        Ok(())
    }

    /// The levels of the loops that would be clearly better as the innermost one, best first.
    fn better_innermost(&self, ir: &Ir, band: &[For], statistics: &NestStatistics) -> Vec<usize> {
        let fits_cache = statistics.footprint_bytes(ir).is_some_and(|bytes| bytes.div_ceil(1024) <= self.cache_size);
        let cost = |level: usize| {
            let step = band[level].step(ir);
            let of_access = |access: &Access| match access.stride(ir, level).and_then(|stride| stride.checked_mul(step))
            {
                Some(0) if access.writes() => ACCUMULATING,
                Some(0) => 0.0,
                Some(-1 | 1) => CONTIGUOUS,
                _ if fits_cache => STRIDED,
                _ => STRIDED_BEYOND_CACHE,
            };
            let of_start = statistics.trip_count(*band[level]).map_or(0.0, |trips| START / trips.max(1) as f64);
            statistics.accesses().iter().map(of_access).sum::<f64>() + of_start
        };
        let costs: Vec<_> = (0..band.len()).map(cost).collect();
        let mut better: Vec<_> =
            (0..band.len()).filter(|&level| costs[level] < WORTHWHILE * costs[band.len() - 1]).collect();
        better.sort_by(|&a, &b| costs[a].total_cmp(&costs[b]));
        better
    }
}

/// The perfect nests that hold no further loop, each from the outermost level on which no bound within depends.
fn innermost_bands(ir: &Ir, root: Op) -> Vec<Vec<For>> {
    let band_around = |innermost: For| {
        let mut band = vec![innermost];
        while let Some(outer) = band[0].parent(ir).and_then(|parent| For::cast(ir, parent))
            && band.len() < DEEPEST_NEST
            && perfect_band(ir, *outer).nth(1).is_some()
            && band.iter().all(|inner| !inner.operands(ir).contains(&outer.induction_variable(ir)))
        {
            band.insert(0, outer);
        }
        band
    };
    edit::innermost_loops(ir, root).into_iter().map(band_around).filter(|band| band.len() > 1).collect()
}
