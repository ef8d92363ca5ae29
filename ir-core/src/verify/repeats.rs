//! Recognises an op that repeats one which has passed.
//!
//! Programs repeat themselves, and comparing two ops is much quicker than checking one.

use std::hash::{BuildHasher, Hash};

use hashbrown::DefaultHashBuilder;
use smallvec::SmallVec;

use crate::{Block, Ir, Op, Trait, Value};

/// Larger bodies are not compared.
const MAX_BODY_VALUES: usize = 32;

/// The latest ops that have passed some check, by a hash of what that check looks at.
pub(super) struct PassedOps {
    slots: [Option<Op>; 256],
    hasher: DefaultHashBuilder,
}

impl PassedOps {
    pub(super) fn new() -> Self {
        Self { slots: [None; _], hasher: DefaultHashBuilder::default() }
    }

    /// Where an op is kept that may have the signature of `op`, and an equal `detail`.
    #[inline]
    pub(super) fn slot(&mut self, ir: &Ir, op: Op, detail: impl Hash) -> &mut Option<Op> {
        let some_type = op.operands(ir).first().or(op.results(ir).first()).map(|value| value.ty(ir));
        let hash = self.hasher.hash_one((op.def(ir), some_type, op.properties(ir).first(), detail));
        &mut self.slots[usize::from(hash as u8)]
    }
}

/// Whether the ops agree in their kind, their declared attributes, their types and the numbers of their parts.
#[inline]
pub(super) fn have_one_signature(ir: &Ir, op: Op, other: Op) -> bool {
    // The lists are short or empty, for which `==` and its call to `memcmp` are slow.
    op.def(ir) == other.def(ir)
        && op.properties(ir).iter().eq(other.properties(ir))
        && op.group_ends(ir).iter().eq(other.group_ends(ir))
        && have_same_types(ir, op.operands(ir), other.operands(ir))
        && have_same_types(ir, op.results(ir), other.results(ir))
        && op.regions(ir).len() == other.regions(ir).len()
        && op.successors(ir).len() == other.successors(ir).len()
}

#[inline]
fn have_same_types(ir: &Ir, ours: &[Value], theirs: &[Value]) -> bool {
    ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(our, their)| our.ty(ir) == their.ty(ir))
}

/// The only block of an op that is [`Trait::SelfContained`].
#[inline]
pub(super) fn self_contained_body(ir: &Ir, op: Op) -> Option<Block> {
    match op.regions(ir) {
        [region] if op.has(ir, Trait::SelfContained) => region.single_block(ir),
        _ => None,
    }
}

/// Whether two self-contained ops differ only in which values they take, and their bodies use nothing from outside.
pub(super) fn are_twins(ir: &Ir, op: Op, other: Op) -> bool {
    let bodies = self_contained_body(ir, op).zip(self_contained_body(ir, other));
    have_one_signature(ir, op, other)
        && op.discardable_attrs(ir).iter().eq(other.discardable_attrs(ir))
        && bodies.is_some_and(|(body, other_body)| are_equal_bodies(ir, body, other_body))
}

fn are_equal_bodies(ir: &Ir, body: Block, other_body: Block) -> bool {
    if !have_same_types(ir, body.arguments(ir), other_body.arguments(ir)) {
        return false;
    }
    let pairs = |ours: Op, theirs: Op| ours.operands(ir).iter().zip(theirs.operands(ir));
    let mut counterparts = SmallVec::<[(&Value, &Value); 8]>::new();
    counterparts.extend(body.arguments(ir).iter().zip(other_body.arguments(ir)));
    let mut others = other_body.ops(ir);
    for op in body.ops(ir) {
        let Some(other) = others.next() else { return false };
        let is_equal = counterparts.len() <= MAX_BODY_VALUES
            && have_one_signature(ir, op, other)
            && is_plain(ir, op)
            && is_plain(ir, other)
            && pairs(op, other).all(|pair| counterparts.contains(&pair));
        if !is_equal {
            return false;
        }
        counterparts.extend(op.results(ir).iter().zip(other.results(ir)));
    }
    others.next().is_none()
}

/// Whether an op of a self-contained body is valid or not by its signature and its parent alone.
fn is_plain(ir: &Ir, op: Op) -> bool {
    let hooks = &op.def(ir).hooks;
    let has_own_verifier = hooks.verify.is_some() || hooks.verify_regions.is_some();
    (!has_own_verifier || op.has(ir, Trait::Terminator))
        && hooks.verify_symbols.is_none()
        && op.regions(ir).is_empty()
        && op.successors(ir).is_empty()
        && op.discardable_attrs(ir).is_empty()
}
