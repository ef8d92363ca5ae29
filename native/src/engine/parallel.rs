//! Shares the tasks of a parallel loop between the calling thread and a program's workers.

use std::ffi::c_void;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::{self, Thread};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::hooks::Call;

/// One iteration of a parallel loop.
pub(super) type Task = unsafe extern "C" fn(closure: *mut c_void, index: i64);

/// As much as a process's first thread usually has.
const STACK_BYTES: usize = 8 << 20;
/// The last task mostly ends sooner than a sleeping thread would wake, so the caller first looks this many times.
const SPINS: u32 = 4000;

/// Workers that start with the first loop, and sleep between loops. `None` if the system grants no threads.
#[derive(Default)]
pub(super) struct Pool(OnceLock<Option<ThreadPool>>);

/// A loop in progress. A worker may see it after it has ended, and so may use its pointers only once it has a task.
struct Loop {
    call: *const Call<'static>,
    task: Task,
    closure: *mut c_void,
    count: i64,
    next: AtomicI64,
    finished: AtomicI64,
    caller: Thread,
}

// SAFETY: a call is `Sync`, and the closure of a parallel loop is made to be shared.
unsafe impl Send for Loop {}
// SAFETY: as for `Send`.
unsafe impl Sync for Loop {}

impl Pool {
    /// Runs all tasks, or stops starting them once `call` has failed. None is running on return.
    ///
    /// # Safety
    /// `task` must be compiled code of `call` that takes `closure` and any index below `count`.
    pub(super) unsafe fn run(&self, call: &Call, task: Task, closure: *mut c_void, count: i64, threads: usize) {
        let shared = Arc::new(Loop {
            call: std::ptr::from_ref(call).cast(),
            task,
            closure,
            count,
            next: AtomicI64::new(0),
            finished: AtomicI64::new(0),
            caller: thread::current(),
        });
        let helpers = threads.min(count.max(0) as usize).saturating_sub(1);
        let start = || ThreadPoolBuilder::new().num_threads(threads - 1).stack_size(STACK_BYTES).build().ok();
        if helpers > 0
            && let Some(workers) = self.0.get_or_init(start)
        {
            for shared in std::iter::repeat_n(shared.clone(), helpers) {
                workers.spawn(move || shared.work());
            }
        }
        shared.work();
        shared.wait();
    }
}

impl Loop {
    fn work(&self) {
        loop {
            let index = self.next.fetch_add(1, Ordering::Relaxed);
            if index >= self.count {
                return;
            }
            // SAFETY: the caller waits for this task, so the call and the closure are alive.
            unsafe {
                let call = &*self.call;
                if !call.has_failed() {
                    call.guard(|| (self.task)(self.closure, index));
                }
            }
            if self.finished.fetch_add(1, Ordering::Release) + 1 == self.count {
                self.caller.unpark();
            }
        }
    }

    fn wait(&self) {
        let mut spins = 0;
        while self.finished.load(Ordering::Acquire) < self.count {
            if spins < SPINS {
                spins += 1;
                std::hint::spin_loop();
            } else {
                thread::park();
            }
        }
    }
}
