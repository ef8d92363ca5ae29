//! What some ops do to memory, in a form whose size does not grow when loops on the same buffers are fused.

use hashbrown::HashMap;
use tessir_analysis::access::{linear_form, may_fail};
use tessir_analysis::storage::{StorageId, StorageMap};
use tessir_dialects::{memref, scf};
use tessir_ir_core::{EffectKind, Ir, Linear, Op, Trait, Value};

/// The largest factor of an induction variable in a [`Pin`], so that different products do not wrap around to one.
const MAX_SCALE: u64 = 1 << 20;

#[derive(Default)]
pub(super) struct Footprint {
    storages: HashMap<StorageId, Uses>,
    /// Whether an op may do anything to exposed storage.
    has_unknown_op: bool,
    /// Whether an op does something outside memory, such as stopping the program.
    is_observable: bool,
    /// Whether an op is undefined for some operands.
    may_fail: bool,
    touches_exposed: bool,
}

/// All accesses to one storage.
struct Uses {
    writes: bool,
    /// The pins that all of them have.
    pins: Vec<Pin>,
}

/// A subscript `scale * variable + offset`, where the offset is the same in all iterations and the memref's layout is
/// injective. Two accesses with one pin touch the same element only where that induction variable is the same.
#[derive(Clone, PartialEq, Eq)]
struct Pin {
    memref: Value,
    dimension: usize,
    /// The position of the induction variable.
    variable: usize,
    scale: i64,
    offset: Linear<Value>,
}

impl Pin {
    fn of(ir: &Ir, memref: Value, dimension: usize, index: Value, parallel: scf::Parallel) -> Option<Self> {
        let (varying, offset) = linear_form(ir, index.into()).split(|value, _| value.is_defined_within(ir, *parallel));
        let &[(value, scale)] = varying.terms() else { return None };
        let variable = parallel.induction_variables(ir).iter().position(|&variable| variable == value)?;
        (scale.unsigned_abs() <= MAX_SCALE).then_some(Self { memref, dimension, variable, scale, offset })
    }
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
            let is_leaf = inner.regions(ir).is_empty() && !inner.has(ir, Trait::Terminator);
            footprint.may_fail |= is_leaf && may_fail(ir, inner);
            for (kind, memref) in effects.filter(|&(kind, _)| kind != EffectKind::Allocates) {
                let pins = match parallel {
                    Some(parallel) if storage.is_injective(ir, memref) => pins(ir, inner, memref, parallel),
                    _ => Vec::new(),
                };
                footprint.touches_exposed |= storage.is_exposed(storage.of(memref));
                footprint.add_uses(storage.of(memref), Uses { writes: kind != EffectKind::Reads, pins });
            }
        }
        footprint
    }

    fn add_uses(&mut self, storage: StorageId, uses: Uses) {
        if let Some(known) = self.storages.get_mut(&storage) {
            known.writes |= uses.writes;
            known.pins.retain(|pin| uses.pins.contains(pin));
        } else {
            self.storages.insert(storage, uses);
        }
    }

    pub(super) fn add(&mut self, other: Self) {
        self.has_unknown_op |= other.has_unknown_op;
        self.is_observable |= other.is_observable;
        self.may_fail |= other.may_fail;
        self.touches_exposed |= other.touches_exposed;
        other.storages.into_iter().for_each(|(storage, uses)| self.add_uses(storage, uses));
    }

    /// Whether the order of two different iterations, of loops with `rank` induction variables, may matter.
    pub(super) fn conflicts_with(&self, later: &Self, rank: usize) -> bool {
        let conflicts = |(storage, theirs): (&StorageId, &Uses)| {
            let Some(ours) = self.storages.get(storage) else { return false };
            let is_pinned =
                |variable: usize| ours.pins.iter().any(|pin| pin.variable == variable && theirs.pins.contains(pin));
            (ours.writes || theirs.writes) && !(0..rank).all(is_pinned)
        };
        // An assertion may be what keeps a later op defined.
        (self.is_observable && (later.is_observable || later.may_fail))
            || (self.has_unknown_op && later.touches_exposed)
            || (later.has_unknown_op && self.touches_exposed)
            || later.storages.iter().any(conflicts)
    }
}

fn pins(ir: &Ir, access: Op, memref: Value, parallel: scf::Parallel) -> Vec<Pin> {
    let loaded = memref::Load::cast(ir, access).map(|load| load.indices(ir));
    let indices = loaded.or_else(|| Some(memref::Store::cast(ir, access)?.indices(ir))).unwrap_or_default();
    let pin = |(dimension, &index)| Pin::of(ir, memref, dimension, index, parallel);
    indices.iter().enumerate().filter_map(pin).collect()
}
