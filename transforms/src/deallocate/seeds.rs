//! Finds the ops that lose track of a buffer, and the buffers that the program frees itself.

use hashbrown::{HashMap, HashSet};
use tessir_analysis::escape::{Escapes, Event, Role};
use tessir_analysis::{CallGraph, Origin};
use tessir_dialects::interfaces::{Branch, Call, Target, Transfer, is_function, transfers_of};
use tessir_dialects::memref;
use tessir_ir_core::{EffectKind, Ir, Op, Trait, Value};

use super::links::{Links, Node, Reached, may_be_freed};
use super::tables::Tables;
use super::untracked::{is_opaque, memrefs};
use crate::buffers::can_be_viewed;

/// The attribute by which an op opts out of automatic deallocation.
const OPT_OUT: &str = "bufferization.manual_deallocation";

/// A memref of which `op` loses track.
pub(super) struct Seed {
    pub(super) value: Value,
    pub(super) op: Op,
    pub(super) cause: Cause,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    OptedOut,
    Stored,
    OwnAddress,
    FreedOtherwise,
    FreedArgument,
    FreedUnknown,
    UnknownFlow,
    UnknownExit,
}

impl Cause {
    pub(super) fn explanation(self) -> &'static str {
        match self {
            Self::OptedOut => "this op asks for manual deallocation",
            Self::Stored => "this op stores it in memory",
            Self::OwnAddress => "a 'memref.view' of it is handed on, whose address does not tell its allocation",
            Self::FreedOtherwise => "this op frees it",
            Self::FreedArgument => "a function with unseen callers frees its argument here",
            Self::FreedUnknown => "the program frees it, and it may come from this op",
            Self::UnknownFlow => "this op hands it on in an unknown way",
            Self::UnknownExit => "this unknown op ends the function, and hands it to the caller",
        }
    }

    /// Whether it is then up to the program to free the buffer.
    fn leaves_it_to_program(self) -> bool {
        matches!(self, Self::OptedOut | Self::FreedOtherwise | Self::UnknownExit)
    }
}

pub(super) struct Survey<'a> {
    ir: &'a Ir,
    calls: &'a CallGraph,
    escapes: &'a Escapes,
    pub(super) seeds: Vec<Seed>,
    frees: Vec<memref::Dealloc>,
    /// The bases whose mentions have been looked at.
    seen: HashSet<Value>,
    /// The bases that are handed on and have one `memref.view`, each with that op.
    viewed: Vec<(Value, Op)>,
}

impl<'a> Survey<'a> {
    pub(super) fn new(ir: &'a Ir, calls: &'a CallGraph, escapes: &'a Escapes, tables: &Tables) -> Self {
        let mut survey =
            Self { ir, calls, escapes, seeds: Vec::new(), frees: Vec::new(), seen: HashSet::new(), viewed: Vec::new() };
        for entry in &tables.stored {
            survey.add(entry.op, &[entry.memref], Cause::Stored);
        }
        calls.functions().iter().for_each(|&function| survey.contents(function));
        survey.owners_of_views();
        survey
    }

    pub(super) fn is_empty(&self) -> bool {
        self.seeds.is_empty() && self.frees.is_empty()
    }

    fn add(&mut self, op: Op, values: &[Value], cause: Cause) {
        self.seeds.extend(memrefs(self.ir, values).map(|value| Seed { value, op, cause }));
    }

    fn contents(&mut self, parent: Op) {
        let ir = self.ir;
        let transfers = transfers_of(ir, parent);
        let handing = handing_terminators(ir, &transfers);
        if handing.is_none() {
            self.add(parent, parent.operands(ir), Cause::UnknownFlow);
        }
        for block in parent.regions(ir).iter().flat_map(|region| region.blocks(ir)) {
            block.ops(ir).for_each(|op| self.op(op));
            let Some(last) = block.last_op(ir) else { continue };
            let ends_function = is_function(ir, parent) && last.successors(ir).is_empty();
            let is_understood = last.interface::<dyn Branch>(ir).is_some()
                || ends_function && last.has(ir, Trait::ReturnLike)
                || handing.as_ref().is_some_and(|handing| handing.contains(&last));
            if !is_understood {
                self.add(last, last.operands(ir), if ends_function { Cause::UnknownExit } else { Cause::UnknownFlow });
            }
        }
    }

    fn op(&mut self, op: Op) {
        let ir = self.ir;
        self.frees_of(op);
        if is_opaque(ir, op) {
            self.opaque(op);
        } else if !op.regions(ir).is_empty() {
            self.contents(op);
        }
    }

    /// Notes the ways in which `op` takes freeing into the program's hands.
    fn frees_of(&mut self, op: Op) {
        let ir = self.ir;
        if op.discardable_attrs(ir).iter().any(|(name, _)| name.as_str(ir) == OPT_OUT) {
            self.add(op, &[op.operands(ir), op.results(ir)].concat(), Cause::OptedOut);
        }
        self.frees.extend(memref::Dealloc::cast(ir, op));
        memrefs(ir, op.operands(ir)).for_each(|operand| self.mentions(operand));
    }

    fn mentions(&mut self, memref: Value) {
        let base = self.escapes.origins().base(memref);
        if !self.seen.insert(base) {
            return;
        }
        let mentions = self.escapes.mentions(base);
        for mention in mentions {
            if mention.role == Role::Frees && !mention.events.has(Event::Freed) {
                self.add(mention.op, &[base], Cause::FreedOtherwise);
            }
        }
        self.views_of(base);
    }

    /// A `memref.view` has an address of its own. It can be compared with the bytes that it views, but not with another
    /// such view, which a function that returns one of its argument may make in each call.
    fn views_of(&mut self, base: Value) {
        let ir = self.ir;
        let mentions = self.escapes.mentions(base);
        let mut views = mentions.iter().map(|mention| mention.op).filter(|&op| memref::View::cast(ir, op).is_some());
        let Some(first) = views.next() else { return };
        if !mentions.iter().any(|mention| mention.events.has_any(&[Event::Joined, Event::Returned])) {
            return;
        }
        if self.escapes.origins().origin(ir, base) == Origin::Argument {
            if self.escapes.fate(base).has(Event::Returned) {
                self.add(first, &[base], Cause::OwnAddress);
            }
        } else if let Some(second) = views.next() {
            self.add(second, &[base], Cause::OwnAddress);
        } else {
            self.viewed.push((base, first));
        }
    }

    /// Nor can such a view be compared with an owner whose type does not tell how many bytes it spans.
    fn owners_of_views(&mut self) {
        let ir = self.ir;
        let Some(&(_, view)) = self.viewed.first() else { return };
        let owners = self.escapes.leading_to(self.viewed.iter().map(|&(base, _)| base), |_| true);
        let is_doubtful = |&owner: &Value| {
            !can_be_viewed(ir, owner.ty(ir)) && self.escapes.origins().origin(ir, owner) != Origin::Argument
        };
        let mut doubtful: Vec<Value> = owners.into_iter().filter(is_doubtful).collect();
        doubtful.sort_unstable();
        for owner in doubtful {
            self.add(owner.defining_op(ir).unwrap_or(view), &[owner], Cause::OwnAddress);
        }
    }

    fn opaque(&mut self, op: Op) {
        let ir = self.ir;
        for inner in op.walk(ir).skip(1) {
            self.frees_of(inner);
            let effects = inner.effects(ir).into_iter().flatten();
            let ends = effects.filter(|(kind, _)| matches!(kind, EffectKind::Allocates | EffectKind::Frees));
            let mut lost: Vec<_> = ends.map(|(_, buffer)| buffer).collect();
            if inner.interface::<dyn Call>(ir).is_some() {
                lost.extend(inner.results(ir));
            }
            if op.has(ir, Trait::Terminator) {
                // Nothing can be freed after a terminator.
                let is_local =
                    |value: &Value| value.block(ir).and_then(|block| block.region(ir)) == op.parent_region(ir);
                lost.extend(memrefs(ir, inner.operands(ir)).filter(is_local));
            }
            self.add(op, &lost, Cause::UnknownFlow);
        }
    }

    /// Returns the memrefs that are the program's to free. Makes seeds of those that no function of the module may own.
    pub(super) fn follow_frees(&mut self, links: &Links, tables: &Tables) -> Reached {
        let ir = self.ir;
        let origins = self.escapes.origins();
        let mut programs_own = Reached::default();
        let mut linked = Reached::default();
        for free in &self.frees {
            let freed = Node::Memref(free.memref(ir));
            for value in links.sources.reach_from(freed, &mut programs_own) {
                if origins.origin(ir, value) == Origin::Unknown {
                    let op = value.defining_op(ir).unwrap_or(**free);
                    self.seeds.push(Seed { value, op, cause: Cause::FreedUnknown });
                }
            }
            for value in links.spread.reach_from(freed, &mut linked) {
                if self.is_freed_argument(value) {
                    self.seeds.push(Seed { value, op: **free, cause: Cause::FreedArgument });
                }
            }
        }
        for seed in self.seeds.iter().filter(|seed| seed.cause.leaves_it_to_program()) {
            links.sources.reach_from(Node::Memref(seed.value), &mut programs_own);
            // Whoever takes a table over takes its entries too.
            if let Some(class) = tables.class_of(seed.value) {
                links.sources.reach_from(Node::Contents(class), &mut programs_own);
            }
        }
        programs_own
    }

    /// Whether `value` is an argument that a function with unseen callers may free.
    fn is_freed_argument(&self, value: Value) -> bool {
        let ir = self.ir;
        let function = value.block(ir).and_then(|block| block.parent(ir));
        self.escapes.origins().origin(ir, value) == Origin::Argument
            && may_be_freed(self.escapes, value)
            && function.is_some_and(|function| self.calls.has_unseen_callers(function))
    }
}

/// The senders among `transfers` that hand values on, if a flag can go with each value.
///
/// A flag is appended to a sender's operands, and so to the arguments of all its targets. That works if the values are
/// the sender's last operands, and if all senders to one target have the same targets.
fn handing_terminators(ir: &Ir, transfers: &[Transfer]) -> Option<HashSet<Op>> {
    let mut targets = HashMap::<Op, Vec<(Target, usize)>>::new();
    for transfer in transfers.iter().filter(|transfer| !transfer.operands().is_empty()) {
        if transfer.operands().end != transfer.sender().operands(ir).len() {
            return None;
        }
        targets.entry(transfer.sender()).or_default().push((transfer.target(), transfer.operands().len()));
    }
    let mut targets_of_senders = HashMap::new();
    let agree = targets.values().all(|all| {
        all.iter().all(|&(target, count)| count == all[0].1 && *targets_of_senders.entry(target).or_insert(all) == all)
    });
    agree.then(|| targets.keys().copied().collect())
}
