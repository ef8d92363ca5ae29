//! The limits of a run, and the counting that enforces them.

use std::fmt::Display;
use std::hint::black_box;
use std::sync::Arc;

use hashbrown::HashSet;

use super::layout::element_count;
use super::{Cause, Datum, Machine, Outcome, Stop};

/// How far a run may go before it is stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Ops that run, and elements that they make or copy.
    pub steps: u64,
    /// Calls in progress at one time. The stack grows with it.
    pub call_depth: u32,
    /// Elements in all live buffers and tensors.
    pub elements: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { steps: 1_000_000_000, call_depth: 10_000, elements: 1 << 26 }
    }
}

/// Native stack for a call from within a few regions, in an unoptimised build.
const STACK_PER_CALL: usize = 16 << 10;

/// Native stack to compile and run one function whose regions nest as deeply as they may.
const STACK_PER_FUNCTION: usize = 32 << 20;

impl Limits {
    pub(super) fn stack_for_calls(&self) -> usize {
        STACK_PER_FUNCTION + self.call_depth as usize * STACK_PER_CALL
    }

    pub(super) fn stack_size(&self) -> usize {
        self.stack_for_calls() + STACK_PER_FUNCTION
    }
}

/// The system is asked for this many elements beyond each request, and not again until they are used up.
const SPARE_ELEMENTS: u64 = 1 << 20;

/// Running totals, in elements. With them, most requests for memory need no costly check.
#[derive(Default)]
pub(super) struct Reservations {
    /// An upper bound on the elements of the live tensors. It only grows, until they are counted anew.
    tensor_bound: u64,
    /// How many the system is known to have room for.
    spare: u64,
}

impl Machine<'_> {
    /// Counts work against the limit on steps.
    #[inline]
    pub fn spend(&mut self, steps: u64) -> Outcome {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > self.limits.steps { Err(self.over_limit(self.limits.steps, "steps")) } else { Ok(()) }
    }

    /// The number of elements of a new tensor or buffer of these sizes, if they are valid and there is room for them.
    pub(super) fn reserve(&mut self, sizes: &[i64]) -> Outcome<usize> {
        if sizes.iter().any(|&size| size < 0) {
            return Err(self.fault(format_args!("is given a negative size: {sizes:?}")));
        }
        let count = element_count(sizes) as u64;
        self.require_within_limit(count)?;
        self.require_system_memory(count)?;
        self.spend(count)?;
        Ok(count as usize)
    }

    fn require_within_limit(&mut self, count: u64) -> Outcome {
        let room = self.limits.elements.saturating_sub(self.memory.live_cells());
        if self.reservations.tensor_bound.saturating_add(count) > room {
            self.reservations.tensor_bound = self.elements_in_tensors();
        }
        self.reservations.tensor_bound = self.reservations.tensor_bound.saturating_add(count);
        if self.reservations.tensor_bound > room {
            return Err(self.over_limit(self.limits.elements, "elements in memory"));
        }
        Ok(())
    }

    /// A tensor that several slots share counts once.
    fn elements_in_tensors(&self) -> u64 {
        let mut seen = HashSet::new();
        let mut total = 0;
        for value in self.calls.waiting_frames().flatten().chain(&self.frame) {
            if let Datum::Tensor(tensor) = value
                && seen.insert(Arc::as_ptr(tensor))
            {
                total += tensor.elements.len() as u64;
            }
        }
        total
    }

    /// An allocation that fails ends the process, so this first tries one that may fail.
    fn require_system_memory(&mut self, count: u64) -> Outcome {
        if let Some(spare) = self.reservations.spare.checked_sub(count) {
            self.reservations.spare = spare;
            return Ok(());
        }
        let mut trial = Vec::<Datum>::new();
        if trial.try_reserve_exact(count.saturating_add(SPARE_ELEMENTS) as usize).is_err() {
            let message = format_args!("needs {count} more elements, for which the system has no memory");
            return Err(Stop::new(Cause::Unsupported, self.current.error(self.ir, message)));
        }
        black_box(trial);
        // A vector that grows may take twice its length.
        self.reservations.spare = SPARE_ELEMENTS / 2;
        Ok(())
    }

    #[cold]
    pub(super) fn over_limit(&self, limit: impl Display, unit: impl Display) -> Stop {
        Stop::new(Cause::Limit, self.current.error(self.ir, format_args!("exceeds the limit of {limit} {unit}")))
    }
}
