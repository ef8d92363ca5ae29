//! The threads that read, verify and print large modules, and run passes on their functions.

use std::num::NonZeroUsize;
use std::sync::OnceLock;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::pass::STACK_SIZE;

/// Starts its threads when they are first needed.
pub(crate) struct Workers {
    /// `None` for one per core.
    limit: Option<NonZeroUsize>,
    /// `None` if there is to be just one thread, or if the system grants no more.
    pool: OnceLock<Option<ThreadPool>>,
}

impl Workers {
    pub(crate) fn new(limit: Option<NonZeroUsize>) -> Self {
        Self { limit, pool: OnceLock::new() }
    }

    /// The result of `work` for each item, in the order of the items.
    pub(crate) fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let Some(pool) = self.pool.get_or_init(|| self.start()) else { return items.iter().map(work).collect() };
        let span = tracing::Span::current();
        pool.install(|| items.par_iter().with_max_len(1).map(|item| span.in_scope(|| work(item))).collect())
    }

    fn start(&self) -> Option<ThreadPool> {
        let count = self.limit.or_else(|| std::thread::available_parallelism().ok())?.get();
        (count > 1).then(|| ThreadPoolBuilder::new().stack_size(STACK_SIZE).num_threads(count).build().ok())?
    }
}
