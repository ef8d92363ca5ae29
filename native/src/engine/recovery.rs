//! Lets a program repair its own state after a failed call, which has jumped over all its clean-up.

use std::sync::Mutex;

use super::allocations::lock;
use super::hooks::Call;
use super::program::Packed;

/// The entries that repair a program, and what tells when to run them. Most programs have none, and pay nothing.
pub(super) struct Recovery {
    entries: Vec<Packed>,
    calls: Mutex<Calls>,
}

#[derive(Default)]
struct Calls {
    running: usize,
    one_has_failed: bool,
}

impl Recovery {
    /// Each of `entries` takes and gives nothing.
    pub(super) fn new(entries: Vec<Packed>) -> Self {
        Self { entries, calls: Mutex::default() }
    }

    pub(super) fn start_call(&self) {
        if !self.entries.is_empty() {
            lock(&self.calls).running += 1;
        }
    }

    /// Runs the entries if `call` is the last to end after a failure. No call can start meanwhile.
    pub(super) fn end_call(&self, call: &Call) {
        if self.entries.is_empty() {
            return;
        }
        let mut calls = lock(&self.calls);
        calls.running -= 1;
        calls.one_has_failed |= call.has_failed();
        if calls.running == 0 && std::mem::take(&mut calls.one_has_failed) {
            for &entry in &self.entries {
                // SAFETY: the entry reads no slot, and whoever made the program vouches for its code.
                unsafe { call.guard(|| entry(std::ptr::null())) };
            }
        }
    }
}
