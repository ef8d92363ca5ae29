//! The passes that unroll loops.

use tessir_analysis::storage::{Callers, StorageMap};
use tessir_dialects::affine::For;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Diagnostic, Ir, Op, Result, pass};

use super::rewrite::{Refusal, edit, refused, unroll, unroll_and_jam, unroll_fully};
use super::storage_pass;

pass! {
    /// Repeats the bodies of innermost loops.
    pub struct AffineLoopUnroll("affine-loop-unroll", Function) {
        /// The number of copies of a body; -1 for one for each iteration.
        unroll_factor: i64 = 4,
        /// Fully unrolls the loops that have fewer iterations than the factor.
        unroll_up_to_factor: bool = false,
        /// How often the loops that are then innermost are unrolled.
        unroll_num_reps: u32 = 1,
        /// With a factor of -1, unrolls all loops of at most this many iterations, innermost or not.
        unroll_full_threshold: Option<u32> = None,
        /// Fully unrolls the loop over the remaining iterations, if their number is constant.
        cleanup_unroll: bool = false,
    }
}

/// Repeated unrolling grows exponentially. It stops once a function has this many times its ops, plus the allowance.
const MAX_GROWTH: usize = 16;
const GROWTH_ALLOWANCE: usize = 1 << 16;

impl Pass for AffineLoopUnroll {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let factor = match self.unroll_factor {
            -1 => None,
            factor @ 1.. => Some(u32::try_from(factor).unwrap_or(u32::MAX)),
            _ => return Err(Diagnostic::error(root.location(ir), "the unroll-factor must be -1, or 1 or more")),
        };
        if let Some(threshold) = self.unroll_full_threshold {
            if factor.is_some() {
                return Err(Diagnostic::error(root.location(ir), "unroll-full-threshold needs unroll-factor=-1"));
            }
            let is_short = |for_loop: &For| trip_count(ir, *for_loop).is_some_and(|trips| trips <= threshold.into());
            let loops: Vec<For> =
                root.walk_post_order(ir).filter_map(|op| For::cast(ir, op)).filter(is_short).collect();
            self.unroll_each(ir, &loops, None, log);
            return Ok(());
        }
        let limit = root.walk(ir).count() * MAX_GROWTH + GROWTH_ALLOWANCE;
        for _ in 0..self.unroll_num_reps {
            let loops = edit::innermost_loops(ir, root);
            if root.walk(ir).count() > limit {
                for for_loop in loops {
                    log.missed(|| refused(ir, for_loop.location(ir), "unrolled again", Refusal::TooLarge));
                }
                break;
            }
            if self.unroll_each(ir, &loops, factor, log) == 0 {
                break;
            }
        }
        Ok(())
    }
}

impl AffineLoopUnroll {
    /// Gives the number of loops that were unrolled.
    fn unroll_each(&self, ir: &mut Ir, loops: &[For], factor: Option<u32>, log: &mut Log) -> usize {
        if factor == Some(1) {
            return 0;
        }
        let mut count = 0;
        for &for_loop in loops {
            let location = for_loop.location(ir);
            match self.unroll_one(ir, for_loop, factor) {
                Ok(()) => {
                    log.passed(|| Diagnostic::remark(location, "unrolled"));
                    count += 1;
                }
                Err(refusal) => log.missed(|| refused(ir, location, "unrolled", refusal)),
            }
        }
        log.count("unrolled-loops", count);
        count
    }

    fn unroll_one(&self, ir: &mut Ir, for_loop: For, factor: Option<u32>) -> Result<(), Refusal> {
        let Some(factor) = factor else { return unroll_fully(ir, for_loop) };
        if self.unroll_up_to_factor && trip_count(ir, for_loop).is_some_and(|trips| trips < factor.into()) {
            return unroll_fully(ir, for_loop);
        }
        let strips = unroll(ir, for_loop, factor)?;
        for rest in strips.remainders {
            if !self.cleanup_unroll || unroll_fully(ir, rest).is_err() {
                rest.promote_single_iteration(ir);
            }
        }
        strips.main.promote_single_iteration(ir);
        Ok(())
    }
}

fn trip_count(ir: &Ir, for_loop: For) -> Option<u64> {
    for_loop.range(ir).trip_count(ir)
}

pass! {
    /// Unrolls the outermost loop of each nest, and lets the copies share the inner loops.
    pub struct AffineLoopUnrollAndJam("affine-loop-unroll-jam", SurveyedFunction) {
        /// The number of copies of a body.
        unroll_jam_factor: u32 = 4,
        /// Takes the memref arguments to overlap nothing, without a test at the entry.
        assume_distinct_arguments: bool = false,
    }
}

storage_pass!(AffineLoopUnrollAndJam);

impl AffineLoopUnrollAndJam {
    fn apply(&self, ir: &mut Ir, root: Op, callers: &Callers, log: &mut Log) -> Result {
        match self.unroll_jam_factor {
            0 => return Err(Diagnostic::error(root.location(ir), "the unroll-jam-factor must be 1 or more")),
            1 => return Ok(()),
            _ => {}
        }
        let mut storage = StorageMap::new(ir, root, callers);
        for nest in edit::outermost_loops(ir, root) {
            let location = nest.location(ir);
            match unroll_and_jam(ir, &mut storage, nest, self.unroll_jam_factor) {
                Ok(_) => {
                    log.count("jammed-loops", 1);
                    log.passed(|| Diagnostic::remark(location, "unrolled and jammed"));
                }
                Err(refusal) => log.missed(|| refused(ir, location, "unrolled and jammed", refusal)),
            }
        }
        Ok(())
    }
}
