//! Shares the outermost parallel loop or wavefront of a nest among threads.

use tessir_analysis::schedule::{LoopNest, Refusal};
use tessir_dialects::affine::For;
use tessir_ir_core::{Ir, Type};

use super::{Scheduler, profile};
use crate::loops::rewrite::strips::strip_mine;
use crate::loops::rewrite::{Reductions, edit, parallelize};
use crate::lower::THREADS;

/// Fewer iterations of innermost loops do not pay for waking the threads.
const MIN_ITERATIONS: f64 = 100_000.0;

/// Each thread gets about so many tasks, which evens out triangular loops.
const TASKS_PER_THREAD: f64 = 8.0;

/// A task of a long loop holds a whole number of the widest register tiles.
const TILE: u32 = 64;

impl Scheduler<'_> {
    pub(super) fn share(&mut self, ir: &mut Ir, for_loop: For) {
        if profile::iterations(ir, for_loop) < MIN_ITERATIONS {
            return;
        }
        let location = for_loop.location(ir);
        match self.make_tasks(ir, for_loop) {
            Ok(size) => self.passed(location, || format!("shared among threads, {size} iterations at a time")),
            Err(refusal) => {
                self.missed(ir, location, "shared among threads", refusal);
                if self.share_cached_tiles(ir, for_loop) {
                    return;
                }
                let inner = edit::outermost_loops(ir, *for_loop);
                let is_shareable =
                    |&inner: &For| profile::iterations(ir, inner) >= MIN_ITERATIONS && self.is_parallel(ir, inner);
                if inner.iter().any(is_shareable) || !self.share_wavefront(ir, for_loop) {
                    inner.into_iter().for_each(|inner| self.share(ir, inner));
                }
            }
        }
    }

    /// Gives the number of iterations in a task.
    fn make_tasks(&mut self, ir: &mut Ir, for_loop: For) -> Result<u32, Refusal> {
        let trips = profile::trips(ir, for_loop);
        if trips < 2.0 {
            return Err(Refusal::TooShort);
        }
        let threads = f64::from(self.threads);
        let share = (trips / threads / TASKS_PER_THREAD).ceil() as u32;
        let size = if trips >= threads * f64::from(TILE) { share.next_multiple_of(TILE) } else { share };
        LoopNest::of(ir, self.storage, for_loop).can_parallelize()?;
        edit::attempt(ir, for_loop, |ir, task| {
            let tasks = strip_mine(ir, task, size)?;
            self.run_on_threads(ir, tasks).map(|()| size)
        })
    }

    pub(super) fn run_on_threads(&self, ir: &mut Ir, tasks: For) -> Result<(), Refusal> {
        let parallel = parallelize(ir, self.storage, tasks, Reductions::Refused)?;
        ir.set_attr(parallel, THREADS, ir.int_attr(self.threads.into(), Type::I64));
        Ok(())
    }
}
