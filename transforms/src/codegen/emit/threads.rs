//! Shares the iterations of a loop among threads.
//!
//! ```text
//! scf.parallel (%task) = 0 to %tasks {tessir.threads = 2}
//!     scf.for %item = %task * %items / %tasks to (%task + 1) * %items / %tasks
//! ```
//!
//! Items write different outputs, and each runs on one thread. So results do not depend on the number of threads.

use tessir_dialects::scf;
use tessir_ir_core::Type;

use super::Emitter;
use super::writer::{Int, Writes};
use crate::lower::THREADS;

/// Shorter work is done before another thread could start on it.
const FEWEST_SHARED_CYCLES: f64 = 12_000.0;
/// With so many items for each thread, an uneven split costs little.
const AMPLE_ITEMS_PER_THREAD: f64 = 8.0;
/// More tasks than threads make up for a thread that is held up. But each task starts with cold caches, so a thread
/// gets several only if each has so many items and cycles.
const FEWEST_TASK_ITEMS: f64 = 8.0;
const FEWEST_TASK_CYCLES: f64 = 16.0 * FEWEST_SHARED_CYCLES;
const MAX_TASKS_PER_THREAD: i64 = 4;

impl Emitter<'_> {
    /// How many items it takes to keep the threads about evenly busy.
    pub(super) fn ample_items(&self) -> f64 {
        if self.threads > 1 { AMPLE_ITEMS_PER_THREAD * self.threads as f64 } else { 0.0 }
    }

    /// Runs `body` on ranges that together are `0..items`, and that take so many `cycles` in all.
    ///
    /// If the work is worth it, each thread gets a few ranges. Otherwise there is one.
    pub(super) fn distribute(
        &mut self,
        items: Int,
        expected_items: f64,
        cycles: f64,
        body: impl FnOnce(&mut Self, [Int; 2]),
    ) {
        let threads = self.threads;
        if threads == 1 || expected_items < 2.0 || cycles < FEWEST_SHARED_CYCLES {
            return body(self, [0.into(), items]);
        }
        let worthwhile_tasks = (expected_items / FEWEST_TASK_ITEMS).min(cycles / FEWEST_TASK_CYCLES) as i64;
        let tasks_per_thread = (worthwhile_tasks / threads).clamp(1, MAX_TASKS_PER_THREAD);
        let tasks = Int::from((threads * tasks_per_thread).min(items.fixed().unwrap_or(i64::MAX)));

        let start = self.writer.value(0.into());
        let end = self.writer.value(tasks);
        let step = self.writer.value(1.into());
        let builder = &mut self.writer.builder;
        let parallel = scf::Parallel::empty(builder, [&[start], &[end], &[step]], &[]);
        let count = builder.int_attr(threads, Type::I64);
        builder.set_attr(parallel, THREADS, count);
        let task = Int::from(parallel.induction_variables(builder)[0]);
        let block = parallel.body(builder);

        // Parallel loops do not nest.
        self.threads = 1;
        self.inside(block, |this| {
            let range = [task, task.plus(1)].map(|task| {
                let scaled = this.writer.mul(task, items);
                this.writer.div_rem(scaled, tasks).0
            });
            body(this, range);
            Vec::new()
        });
        self.threads = threads;
    }
}
