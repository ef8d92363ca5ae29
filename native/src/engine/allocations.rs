//! The heap blocks that compiled code holds, which the engine frees where that code cannot.

use std::ffi::c_void;
use std::sync::{Mutex, MutexGuard, PoisonError};

use hashbrown::HashSet;

/// Memory from `malloc`, which is freed on drop.
pub(super) struct Allocation(usize);

impl Allocation {
    /// # Safety
    /// `address` must have come from `malloc`, and nothing else may free it.
    pub(super) unsafe fn new(address: usize) -> Self {
        Self(address)
    }

    pub(super) fn address(&self) -> usize {
        self.0
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: it came from `malloc`, and this is its only owner.
        unsafe { libc::free(self.0 as *mut c_void) };
    }
}

/// Addresses that have been allocated and not released.
#[derive(Default)]
pub(super) struct LiveBlocks(Mutex<HashSet<usize>>);

impl LiveBlocks {
    pub(super) fn insert(&self, address: usize) {
        lock(&self.0).insert(address);
    }

    /// Whether the address was there.
    pub(super) fn remove(&self, address: usize) -> bool {
        lock(&self.0).remove(&address)
    }

    /// # Safety
    /// Each address must have come from `malloc`, and nothing may use or free any of them later.
    pub(super) unsafe fn free_all(&self) {
        for address in lock(&self.0).drain() {
            // SAFETY: the caller vouches for the address.
            drop(unsafe { Allocation::new(address) });
        }
    }
}

/// A panic of a host function leaves all that the engine locks in a valid state.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
