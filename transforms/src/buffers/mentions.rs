//! What the ops of a function do with each of its buffers.

use hashbrown::{HashMap, HashSet};
use tessir_analysis::{BufferOrigins, Origin};
use tessir_dialects::interfaces::{Branch, Call, flow_receivers, view_source};
use tessir_dialects::{arith, memref};
use tessir_ir_core::{EffectKind, Ir, Op, Trait, Use, Value};

/// What an op does with a memref operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// It makes a view, or reads.
    Reads,
    Writes,
    Frees,
    /// It lends the buffer to a function that returns no memref.
    Calls,
    /// It hands the buffer to a result or a block argument.
    HandsOn,
    /// The buffer may be reached afterwards in a way that is not followed.
    Escapes,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Mention {
    pub(super) op: Op,
    pub(super) role: Role,
}

/// The mentions of each base memref and of its views, in the order of the text.
pub(super) struct Mentions {
    pub(super) origins: BufferOrigins,
    of_base: HashMap<Value, Vec<Mention>>,
}

impl Mentions {
    pub(super) fn new(ir: &Ir, root: Op) -> Self {
        let (origins, mut of_base) = (BufferOrigins::new(ir, root), HashMap::<_, Vec<_>>::new());
        for op in root.walk(ir) {
            for operand in op.operand_uses(ir).filter(|operand| operand.value(ir).ty(ir).is_memref(ir)) {
                of_base
                    .entry(origins.base(operand.value(ir)))
                    .or_default()
                    .push(Mention { op, role: role(ir, operand) });
            }
        }
        Self { origins, of_base }
    }

    pub(super) fn of(&self, base: Value) -> &[Mention] {
        self.of_base.get(&base).map_or(&[], Vec::as_slice)
    }

    /// The bases that may become another base.
    pub(super) fn joined_sources(&self) -> impl Iterator<Item = Value> + '_ {
        self.of_base.keys().flat_map(|&base| self.origins.sources(base))
    }

    /// The bases whose buffers may reach a mention that escapes or is a `barrier`, or be freed under another name.
    pub(super) fn unconfined(&self, ir: &Ir, is_barrier: impl Fn(Mention) -> bool) -> HashSet<Value> {
        let is_lost = |base: Value, mention: &Mention| match mention.role {
            Role::Escapes => true,
            Role::Frees => {
                self.origins.origin(ir, base) == Origin::Joined || memref::Dealloc::cast(ir, mention.op).is_none()
            }
            _ => is_barrier(*mention),
        };
        let lost =
            self.of_base.iter().filter(|(base, mentions)| mentions.iter().any(|mention| is_lost(**base, mention)));
        let mut pending: Vec<_> = lost.map(|(&base, _)| base).collect();
        let mut unconfined: HashSet<_> = pending.iter().copied().collect();
        while let Some(base) = pending.pop() {
            pending.extend(self.origins.sources(base).filter(|&source| unconfined.insert(source)));
        }
        unconfined
    }
}

fn role(ir: &Ir, operand: Use) -> Role {
    let (op, value) = (operand.user(), operand.value(ir));
    let is_forwarded = || op.interface::<dyn Branch>(ir).is_some() || !flow_receivers(ir, operand).is_empty();
    if arith::Select::cast(ir, op).is_some()
        || (op.has(ir, Trait::Terminator) || !op.regions(ir).is_empty()) && is_forwarded()
    {
        return Role::HandsOn;
    }
    let gives_unknown =
        op.results(ir).iter().any(|&result| result.ty(ir).is_memref(ir) && view_source(ir, result).is_none());
    if gives_unknown || op.has(ir, Trait::Terminator) || may_keep_address(ir, op) {
        return Role::Escapes;
    }
    let Some(effects) = op.effects(ir) else { return Role::Calls };
    effects.fold(Role::Reads, |role, (kind, target)| match kind {
        EffectKind::Frees if target == value => Role::Frees,
        EffectKind::Writes if target.ty(ir).element(ir) == Some(value.ty(ir)) => Role::Escapes,
        EffectKind::Writes if target == value && role == Role::Reads => Role::Writes,
        _ => role,
    })
}

/// Whether the buffers that `op` uses may be reached afterwards by no memref: by address, as a tensor, or in a way
/// that an unknown op keeps to itself.
pub(crate) fn may_keep_address(ir: &Ir, op: Op) -> bool {
    let is_plain = |result: &Value| {
        let ty = result.ty(ir);
        ty.is_memref(ir) || ty.is_vector(ir) || ty.byte_size(ir).is_some()
    };
    op.effects(ir).is_none() && op.interface::<dyn Call>(ir).is_none()
        || op.regions(ir).is_empty() && !op.results(ir).iter().all(is_plain)
        || memref::ExtractAlignedPointerAsIndex::cast(ir, op).is_some()
}
