//! Tiles parallel loops.

use std::num::NonZeroU32;

use hashbrown::HashSet;
use tessir_dialects::arith::{self, IntPredicate, index_constant};
use tessir_dialects::scf::{If, Parallel};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Diagnostic, InsertPoint, Ir, Op, Result, Value, pass};

use crate::lower::arithmetic::Arithmetic;

pass! {
    /// Splits each innermost `scf.parallel` into a loop over tiles and a loop within a tile.
    pub struct ScfParallelLoopTiling("scf-parallel-loop-tiling", Function) {
        /// The iterations of a tile in each dimension; further dimensions get 1.
        parallel_loop_tile_sizes: Vec<NonZeroU32> = Vec::new(),
        /// Gives every tile the same bounds, and tests in each iteration whether it is beyond the end.
        no_min_max_bounds: bool = false,
    }
}

impl Pass for ScfParallelLoopTiling {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        for parallel in innermost_loops(ir, root) {
            if parallel.inits(ir).is_empty() {
                self.tile(&mut Builder::before(ir, parallel), parallel);
                log.count("tiled-loops", 1);
            } else {
                log.missed(|| Diagnostic::remark(parallel.location(ir), "not tiled: that would regroup its reduction"));
            }
        }
        Ok(())
    }
}

fn innermost_loops(ir: &Ir, root: Op) -> Vec<Parallel> {
    let mut loops: Vec<_> = root.walk(ir).filter_map(|op| Parallel::cast(ir, op)).collect();
    let around = |inner: &Parallel| inner.parent(ir)?.ancestors(ir).find(|&op| Parallel::cast(ir, op).is_some());
    let outer: HashSet<Op> = loops.iter().filter_map(around).collect();
    loops.retain(|parallel| !outer.contains(&**parallel));
    loops
}

impl ScfParallelLoopTiling {
    fn tile(&self, b: &mut Builder, original: Parallel) {
        let lower = original.lower(b).to_vec();
        let upper = original.upper(b).to_vec();
        let steps = original.steps(b).to_vec();
        let size = |dim: usize| self.parallel_loop_tile_sizes.get(dim).map_or(1, |size| i64::from(size.get()));
        let widths: Vec<Value> = (0..steps.len()).map(|dim| tile_width(b, steps[dim], size(dim))).collect();
        let zeros = vec![index_constant(b, 0); steps.len()];
        let tiles = Parallel::empty(b, [&lower, &upper, &widths], &[]);
        b.copy_discardable_attrs(original, tiles);

        b.move_to(InsertPoint::Before(*tiles.reduce(b)));
        let starts = tiles.induction_variables(b).to_vec();
        let mut ends = widths.clone();
        let mut tested = Vec::new();
        for dim in 0..steps.len() {
            if size(dim) == 1 || divides(b, widths[dim], lower[dim], upper[dim]) == Some(true) {
                continue;
            }
            // The distance is positive, and so exact as an unsigned number.
            let rest = b.binary(arith::SubI::DEF, upper[dim], starts[dim]);
            if self.no_min_max_bounds {
                tested.push((dim, rest));
            } else {
                ends[dim] = b.binary(arith::MinUI::DEF, widths[dim], rest);
            }
        }
        let points = Parallel::empty(b, [&zeros, &ends, &steps], &[]);

        b.move_to(InsertPoint::Before(*points.reduce(b)));
        let offsets = points.induction_variables(b).to_vec();
        for (dim, rest) in tested {
            let is_inside = b.compare(IntPredicate::Ult, offsets[dim], rest);
            let guard = If::with_then(b, is_inside, |_| {});
            b.move_to(InsertPoint::before_terminator(b, guard.then_block(b)));
        }
        let counters: Vec<Value> =
            starts.iter().zip(offsets).map(|(&start, offset)| b.binary(arith::AddI::DEF, start, offset)).collect();
        let body = original.body(b);
        let inside = b.point();
        b.inline_body(body, inside, &counters);
        b.erase(original);
    }
}

/// `size` steps, or one if so many do not fit an index.
fn tile_width(b: &mut Builder, step: Value, size: i64) -> Value {
    match step.constant_int(b) {
        _ if size == 1 => step,
        Some(step) => index_constant(b, step.checked_mul(size).unwrap_or(step)),
        None => {
            let fits = b.compare(IntPredicate::Sle, step, i64::MAX / size);
            let width = b.binary(arith::MulI::DEF, step, size);
            b.select(fits, width, step)
        }
    }
}

fn divides(ir: &Ir, width: Value, lower: Value, upper: Value) -> Option<bool> {
    let span = upper.constant_int(ir)?.checked_sub(lower.constant_int(ir)?)?;
    Some(span.checked_rem(width.constant_int(ir)?)? == 0)
}
