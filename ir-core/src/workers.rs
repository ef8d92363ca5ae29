//! The threads that read, verify and print large modules, and run passes on their functions.

use std::num::NonZeroUsize;
use std::sync::OnceLock;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::pass::STACK_SIZE;

/// Starts its threads when they are first needed.
pub(crate) struct Workers {
    count: NonZeroUsize,
    /// `None` if there is to be just one thread, or if the system grants no more.
    pool: OnceLock<Option<ThreadPool>>,
}

impl Workers {
    pub(crate) fn new(count: NonZeroUsize) -> Self {
        Self { count, pool: OnceLock::new() }
    }

    pub(crate) fn count(&self) -> usize {
        self.count.get()
    }

    /// The result of `work` for each item, in the order of the items.
    pub(crate) fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let Some(pool) = self.pool() else { return items.iter().map(work).collect() };
        let span = tracing::Span::current();
        pool.install(|| items.par_iter().with_max_len(1).map(|item| span.in_scope(|| work(item))).collect())
    }

    /// Does two pieces of work, at once if there are threads.
    pub(crate) fn join(&self, first: impl FnOnce() + Send, second: impl FnOnce() + Send) {
        if let Some(pool) = self.pool() {
            pool.join(first, second);
        } else {
            first();
            second();
        }
    }

    fn pool(&self) -> Option<&ThreadPool> {
        if self.count() == 1 {
            return None;
        }
        let start = || ThreadPoolBuilder::new().stack_size(STACK_SIZE).num_threads(self.count()).build().ok();
        self.pool.get_or_init(start).as_ref()
    }
}
