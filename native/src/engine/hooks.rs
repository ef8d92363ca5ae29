//! What compiled code calls for memory, output, threads and failures, and the state of the call that it serves.
//!
//! Compiled code holds no resource but its allocations, which the call keeps a list of. So a failure jumps straight
//! back to the innermost [`Call::guard`] of its thread. The jump may pass over no frame that has anything to drop,
//! so each hook does its work in a function of its own, and jumps after that has returned.

use std::any::Any;
use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use sjlj2::{JumpPoint, catch_long_jump};

use super::allocations::{Allocation, LiveBlocks, lock};
use super::host::HostError;
use super::parallel::Task;
use super::program::Loaded;
use crate::{Error, Result};

/// The global `tessir_hooks` of a module.
#[repr(C)]
struct Hooks {
    fail: unsafe extern "C" fn(*const c_char),
    print: unsafe extern "C" fn(*const u8, i64),
    allocate: unsafe extern "C" fn(i64) -> *mut c_void,
    release: unsafe extern "C" fn(*mut c_void),
    parallel_for: unsafe extern "C" fn(Task, *mut c_void, i64, i64),
    call_host: unsafe extern "C" fn(*const c_char, *const *mut c_void),
}

/// Points the hooks of a module at this file.
///
/// # Safety
/// `address` must be that of the global `tessir_hooks`.
pub(super) unsafe fn install(address: usize) {
    // SAFETY: the global has this layout.
    unsafe { (address as *mut Hooks).write(Hooks { fail, print, allocate, release, parallel_for, call_host }) };
}

/// Why a call has ended early.
enum Failure {
    Message(String),
    Output(io::Error),
    Host { name: String, cause: HostError },
    Panic(Box<dyn Any + Send>),
}

/// One call of an entry. All threads that work on it share this.
pub(super) struct Call<'a> {
    loaded: &'a Loaded,
    output: Mutex<&'a mut (dyn Write + Send)>,
    /// What this call has allocated.
    live: LiveBlocks,
    has_failed: AtomicBool,
    first_failure: Mutex<Option<Failure>>,
}

/// A [`Call::guard`] in progress.
#[derive(Clone, Copy)]
struct Guard {
    call: *const Call<'static>,
    jump_point: *mut (),
}

thread_local! {
    /// `None` if the host calls a loaded library by itself, past the engine.
    static INNERMOST: Cell<Option<Guard>> = const { Cell::new(None) };
}

impl<'a> Call<'a> {
    pub(super) fn new(loaded: &'a Loaded, output: &'a mut (dyn Write + Send)) -> Self {
        Self {
            loaded,
            output: Mutex::new(output),
            live: LiveBlocks::default(),
            has_failed: AtomicBool::new(false),
            first_failure: Mutex::default(),
        }
    }

    /// Runs compiled code on this thread as a part of this call. It returns early if that code fails.
    ///
    /// # Safety
    /// `code` must do nothing but call trusted compiled code, as its frame may be jumped over.
    pub(super) unsafe fn guard(&self, code: impl FnOnce() + Copy) {
        let outer = INNERMOST.get();
        _ = catch_long_jump(|jump_point| {
            INNERMOST.set(Some(Guard { call: std::ptr::from_ref(self).cast(), jump_point: jump_point.as_raw() }));
            code();
        });
        INNERMOST.set(outer);
    }

    pub(super) fn has_failed(&self) -> bool {
        self.has_failed.load(Ordering::Acquire)
    }

    /// The first failure as an error of `function`. A panic of the host's own code goes on from here.
    pub(super) fn outcome(&self, function: &str) -> Result {
        let failure = lock(&self.first_failure).take();
        match failure {
            None => Ok(()),
            Some(Failure::Message(message)) => Err(Error::Failed { function: function.into(), message }),
            Some(Failure::Output(cause)) => Err(Error::Output(cause)),
            Some(Failure::Host { name, cause }) => Err(Error::Host { function: name, cause }),
            Some(Failure::Panic(payload)) => {
                self.release_all();
                resume_unwind(payload)
            }
        }
    }

    /// Null if there is not that much memory.
    pub(super) fn allocate(&self, bytes: usize) -> *mut c_void {
        // SAFETY: `malloc` takes any size.
        let address = unsafe { libc::malloc(bytes.max(1)) };
        if !address.is_null() {
            self.live.insert(address as usize);
            if let Some(kept) = &self.loaded.kept {
                kept.insert(address as usize);
            }
        }
        address
    }

    /// Strikes a block from the lists, and tells whether this call has allocated it.
    fn forget(&self, address: usize) -> bool {
        if let Some(kept) = &self.loaded.kept {
            kept.remove(address);
        }
        self.live.remove(address)
    }

    /// Takes over the memory at `address`, if this call has allocated it.
    pub(super) fn take(&self, address: usize) -> Option<Allocation> {
        // SAFETY: it came from `allocate`, and no list has it any more.
        self.forget(address).then(|| unsafe { Allocation::new(address) })
    }

    /// Frees what an unfinished call has left. If a global may point to it, that waits until the program is dropped.
    pub(super) fn release_all(&self) {
        if self.loaded.kept.is_none() {
            // SAFETY: the blocks came from `allocate`, and the code that knew of them has ended.
            unsafe { self.live.free_all() };
        }
    }

    /// Runs the host's own code, and records its failure or panic, which must not unwind into compiled code.
    fn attempt(&self, work: impl FnOnce() -> Result<(), Failure>) {
        if let Err(failure) = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(Failure::Panic(panic))) {
            lock(&self.first_failure).get_or_insert(failure);
            self.has_failed.store(true, Ordering::Release);
        }
    }
}

/// The call that this thread works on.
///
/// # Safety
/// The reference must not outlive the hook that asks.
unsafe fn current<'a>() -> Option<&'a Call<'a>> {
    // SAFETY: the guard borrows its call, and returns only after the hook has.
    INNERMOST.get().map(|guard| unsafe { &*guard.call.cast() })
}

/// Leaves compiled code if `call` has failed, on this thread or on another.
///
/// # Safety
/// The caller must be a hook of `call`, with nothing to drop.
unsafe fn leave_if_failed(call: &Call) {
    if call.has_failed()
        && let Some(guard) = INNERMOST.get()
    {
        // SAFETY: the guard is in progress, and between it and here are only compiled code and the hook.
        unsafe { JumpPoint::from_raw(guard.jump_point).long_jump(0) }
    }
}

unsafe extern "C" fn fail(message: *const c_char) {
    // SAFETY: this is a hook with nothing to drop, and the message is a C string. If it returns, the module aborts.
    unsafe {
        let Some(call) = current() else { return };
        call.attempt(|| Err(Failure::Message(CStr::from_ptr(message).to_string_lossy().into())));
        leave_if_failed(call);
    }
}

unsafe extern "C" fn print(text: *const u8, length: i64) {
    // SAFETY: this is a hook with nothing to drop, and the text has that length.
    unsafe {
        let text = std::slice::from_raw_parts(text, length as usize);
        let Some(call) = current() else { return drop(io::stdout().write_all(text)) };
        call.attempt(|| lock(&call.output).write_all(text).map_err(Failure::Output));
        leave_if_failed(call);
    }
}

unsafe extern "C" fn allocate(bytes: i64) -> *mut c_void {
    // SAFETY: this is a hook, and `malloc` takes any size.
    unsafe { current().map_or_else(|| libc::malloc(bytes as usize), |call| call.allocate(bytes as usize)) }
}

unsafe extern "C" fn release(address: *mut c_void) {
    // SAFETY: this is a hook, and compiled code releases only null or what came from `malloc`.
    unsafe {
        if let Some(call) = current() {
            call.forget(address as usize);
        }
        libc::free(address);
    }
}

unsafe extern "C" fn parallel_for(task: Task, closure: *mut c_void, count: i64, threads: i64) {
    // SAFETY: this is a hook with nothing to drop, and the task takes this closure and these indices.
    unsafe {
        let Some(call) = current() else { return (0..count).for_each(|index| task(closure, index)) };
        call.loaded.pool.run(call, task, closure, count, threads as usize);
        leave_if_failed(call);
    }
}

unsafe extern "C" fn call_host(name: *const c_char, slots: *const *mut c_void) {
    // SAFETY: this is a hook with nothing to drop, and the slots are those of the declaration of this name.
    unsafe {
        let call = current().expect("a library that the engine has loaded reaches host functions only through it");
        call.attempt(|| {
            let name = CStr::from_ptr(name).to_string_lossy();
            let host = call.loaded.hosts.get(&*name).ok_or_else(|| "the program does not list it".into());
            host.and_then(|host| host.invoke(call, slots)).map_err(|cause| Failure::Host { name: name.into(), cause })
        });
        leave_if_failed(call);
    }
}
