//! The side effects of ops.

use crate::{Ir, Op, Trait, Value};

/// What an op does to a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EffectKind {
    /// It may read the contents.
    Reads,
    /// It may change the contents.
    Writes,
    /// It makes the buffer, which is one of its results.
    Allocates,
    /// It may end the buffer's life.
    Frees,
}

impl Op {
    /// What the op itself does to which memref, or `None` if it may do anything.
    ///
    /// An op with [`Trait::RecursiveEffects`] also does what the ops within it do, and one with
    /// [`Trait::Observable`] does something outside memory.
    pub fn effects(self, ir: &Ir) -> Option<impl Iterator<Item = (EffectKind, Value)> + use<'_>> {
        const KNOWN: [Trait; 4] = [Trait::Pure, Trait::NoMemoryEffect, Trait::RecursiveEffects, Trait::Observable];
        let declared = &self.def(ir).compiled().effects;
        let effects = declared.iter().flat_map(move |&(kind, group)| {
            group.values(ir, self).iter().filter(|value| value.ty(ir).is_memref(ir)).map(move |&value| (kind, value))
        });
        (!declared.is_empty() || KNOWN.iter().any(|&known| self.has(ir, known))).then_some(effects)
    }

    /// Whether the op, with all within it, is known to do nothing but give its results.
    pub fn is_effect_free(self, ir: &Ir) -> bool {
        self.has_only_effects(ir, |_| false)
    }

    /// Whether the op has no effect and cannot fail, so that it may run where the program would not have run it.
    pub fn is_speculatable(self, ir: &Ir) -> bool {
        let is_defined = |op: Op| match op.def(ir).hooks.speculatable {
            Some(is_defined) => is_defined(ir, op),
            // The parent of an op within this one moves with it.
            None => op.has(ir, Trait::Pure) || (op != self && op.has(ir, Trait::DependsOnParent)),
        };
        self.is_effect_free(ir) && self.with_effectful_contents(ir).all(is_defined)
    }

    /// Whether the op would mean something else under another parent.
    pub fn depends_on_parent(self, ir: &Ir) -> bool {
        self.has(ir, Trait::DependsOnParent)
            || self.parent(ir).is_some_and(|parent| parent.has(ir, Trait::ModifiesContents))
    }

    /// Whether erasing the op changes nothing.
    #[inline]
    pub fn is_dead(self, ir: &Ir) -> bool {
        !self.is_used(ir) && self.is_needed_only_for_results(ir)
    }

    /// Whether the op would be dead if its results were unused: at most it reads and allocates.
    pub fn is_needed_only_for_results(self, ir: &Ir) -> bool {
        !self.has(ir, Trait::Terminator)
            && !self.has(ir, Trait::Symbol)
            && self.has_only_effects(ir, |kind| matches!(kind, EffectKind::Reads | EffectKind::Allocates))
    }

    fn has_only_effects(self, ir: &Ir, is_allowed: impl Fn(EffectKind) -> bool) -> bool {
        self.with_effectful_contents(ir).all(|op| {
            !op.has(ir, Trait::Observable)
                && op.effects(ir).is_some_and(|mut effects| effects.all(|(kind, _)| is_allowed(kind)))
        })
    }

    /// The op, and the ops within it whose effects count as its own.
    fn with_effectful_contents(self, ir: &Ir) -> impl Iterator<Item = Op> + use<'_> {
        let limit = if self.has(ir, Trait::RecursiveEffects) { usize::MAX } else { 1 };
        self.walk_where(ir, |op| op.has(ir, Trait::RecursiveEffects)).take(limit)
    }
}
