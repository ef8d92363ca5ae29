//! Which storage an op reads and writes.

use hashbrown::HashMap;
use tessir_analysis::storage::{StorageId, StorageMap};
use tessir_ir_core::{EffectKind, Ir, Op, Trait};

/// How many effects of each kind some ops have on one storage.
#[derive(Clone, Copy, Default, PartialEq)]
struct Counts {
    reads: usize,
    writes: usize,
}

/// The effects of an op and of all within it.
#[derive(Default)]
pub(super) struct Footprint {
    counts: HashMap<StorageId, Counts>,
    has_unknown_effects: bool,
    is_observable: bool,
    allocates_or_frees: bool,
}

impl Footprint {
    pub(super) fn of(ir: &Ir, op: Op, storage: &StorageMap) -> Self {
        let mut footprint = Self::default();
        for inner in op.walk(ir) {
            let effects = inner.effects(ir);
            footprint.has_unknown_effects |= effects.is_none();
            footprint.is_observable |= inner.has(ir, Trait::Observable);
            for (kind, memref) in effects.into_iter().flatten() {
                let counts = footprint.counts.entry(storage.of(memref)).or_default();
                match kind {
                    EffectKind::Reads => counts.reads += 1,
                    _ => counts.writes += 1,
                }
                footprint.allocates_or_frees |= matches!(kind, EffectKind::Allocates | EffectKind::Frees);
            }
        }
        footprint
    }

    /// Whether it may print, or stop the program before a later op goes wrong.
    pub(super) fn may_stop(&self) -> bool {
        self.has_unknown_effects || self.is_observable
    }

    /// Whether this part of the loop `whole` does the same in each iteration, unseen by the rest of the loop.
    pub(super) fn is_invariant_in(&self, whole: &Self, storage: &StorageMap) -> bool {
        let is_undisturbed = |(&id, own): (&StorageId, &Counts)| {
            let all = whole.counts[&id];
            let is_only_read = all.writes == 0;
            let is_only_written_here = all.reads == 0 && all.writes == own.writes;
            (is_only_read || is_only_written_here) && !(whole.has_unknown_effects && storage.is_exposed(id))
        };
        !self.may_stop() && !self.allocates_or_frees && self.counts.iter().all(is_undisturbed)
    }
}
