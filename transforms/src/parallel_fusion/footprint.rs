//! What some ops do to memory, in a form whose size does not grow when loops on the same buffers are fused.

use hashbrown::HashMap;
use tessir_analysis::storage::{StorageId, StorageMap};
use tessir_dialects::{memref, scf};
use tessir_ir_core::{EffectKind, Ir, Op, Trait, Value};

use super::subscript::Subscript;

#[derive(Default)]
pub(super) struct Footprint {
    touched: HashMap<StorageId, Touch>,
    /// Whether an op may do anything to exposed storage.
    has_unknown_op: bool,
    /// Whether an op does something outside memory.
    is_observable: bool,
    touches_exposed: bool,
}

/// All accesses to one storage.
struct Touch {
    writes: bool,
    /// The pins that all of them have.
    pins: Vec<Pin>,
}

/// A subscript that pins an element to one value of an induction variable. Its memref has an injective layout.
#[derive(Clone, PartialEq, Eq)]
struct Pin {
    memref: Value,
    dimension: usize,
    subscript: Subscript,
}

impl Footprint {
    /// The footprint of `op`, with its subscripts in terms of `parallel` if it is that loop.
    pub(super) fn of(ir: &Ir, op: Op, parallel: Option<scf::Parallel>, storage: &StorageMap) -> Self {
        let mut footprint = Self::default();
        for inner in op.walk(ir) {
            let Some(effects) = inner.effects(ir) else {
                footprint.has_unknown_op = true;
                footprint.is_observable = true;
                footprint.touches_exposed = true;
                continue;
            };
            footprint.is_observable |= inner.has(ir, Trait::Observable);
            for (kind, memref) in effects.filter(|&(kind, _)| kind != EffectKind::Allocates) {
                let pins = match parallel {
                    Some(parallel) if storage.is_injective(ir, memref) => pins(ir, inner, memref, parallel),
                    _ => Vec::new(),
                };
                footprint.touches_exposed |= storage.is_exposed(storage.of(memref));
                footprint.touch(storage.of(memref), Touch { writes: kind != EffectKind::Reads, pins });
            }
        }
        footprint
    }

    fn touch(&mut self, storage: StorageId, touch: Touch) {
        if let Some(known) = self.touched.get_mut(&storage) {
            known.writes |= touch.writes;
            known.pins.retain(|pin| touch.pins.contains(pin));
        } else {
            self.touched.insert(storage, touch);
        }
    }

    pub(super) fn add(&mut self, other: Self) {
        self.has_unknown_op |= other.has_unknown_op;
        self.is_observable |= other.is_observable;
        self.touches_exposed |= other.touches_exposed;
        other.touched.into_iter().for_each(|(storage, touch)| self.touch(storage, touch));
    }

    /// Whether the order of two different iterations, of loops with `rank` induction variables, may matter.
    pub(super) fn conflicts_with(&self, later: &Self, rank: usize) -> bool {
        let conflicts = |(storage, theirs): (&StorageId, &Touch)| {
            let Some(ours) = self.touched.get(storage) else { return false };
            let is_pinned = |variable: usize| {
                ours.pins.iter().any(|pin| pin.subscript.variable == variable && theirs.pins.contains(pin))
            };
            (ours.writes || theirs.writes) && !(0..rank).all(is_pinned)
        };
        self.is_observable && later.is_observable
            || self.has_unknown_op && later.touches_exposed
            || later.has_unknown_op && self.touches_exposed
            || later.touched.iter().any(conflicts)
    }
}

fn pins(ir: &Ir, access: Op, memref: Value, parallel: scf::Parallel) -> Vec<Pin> {
    let loaded = memref::Load::cast(ir, access).map(|load| load.indices(ir));
    let indices = loaded.or_else(|| Some(memref::Store::cast(ir, access)?.indices(ir))).unwrap_or_default();
    let pin = |(dimension, &index)| Some(Pin { memref, dimension, subscript: Subscript::of(ir, index, parallel)? });
    indices.iter().enumerate().filter_map(pin).collect()
}
