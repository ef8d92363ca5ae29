//! Finds the buffers whose lifetimes cannot be followed. They keep the frees that they have, and get no others.
//!
//! Each op that loses track of a buffer is a seed, and its cause spreads along the [`Links`] to every memref that may
//! lie in the same allocation. So one allocation is never freed both by the program and by the pass.

use hashbrown::{HashMap, HashSet};
use tessir_analysis::escape::{Escapes, Event, Role};
use tessir_analysis::{CallGraph, Origin};
use tessir_dialects::interfaces::{Branch, Target, Transfer, enclosing_function, is_function, transfers_of};
use tessir_dialects::memref;
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Diagnostic, EffectKind, Ir, Op, Trait, Value};

use super::links::{Links, Reached, may_be_freed};
use super::tables;

/// The attribute by which an op opts out of automatic deallocation.
const OPT_OUT: &str = "bufferization.manual_deallocation";

/// The memrefs that are not freed after their last use. Each set is closed under sharing an allocation.
#[derive(Default)]
pub(super) struct Manual {
    /// The memrefs that are left to the program.
    manual: Reached,
    /// Those that cannot be followed either, but are known to end with their function.
    deferred: Reached,
}

/// Why an op makes a buffer manual.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    OptedOut,
    Stored,
    SeveralViews,
    FreedOtherwise,
    FreedArgument,
    FreedUnknown,
    UnknownFlow,
}

impl Cause {
    fn explanation(self) -> &'static str {
        match self {
            Self::OptedOut => "this op asks for manual deallocation",
            Self::Stored => "this op stores it in memory",
            Self::SeveralViews => "this op makes one of several views that are handed on, and whose addresses differ",
            Self::FreedOtherwise => "this op frees it",
            Self::FreedArgument => "a function with unseen callers frees its argument here",
            Self::FreedUnknown => "the program frees it, and it may come from this unknown op",
            Self::UnknownFlow => "this op hands it on in an unknown way",
        }
    }
}

struct Seed {
    value: Value,
    op: Op,
    cause: Cause,
}

impl Manual {
    pub(super) fn find(ir: &Ir, calls: &CallGraph, escapes: &Escapes, log: &mut Log) -> Self {
        let mut survey = Survey { ir, calls, escapes, seeds: Vec::new(), frees: Vec::new(), seen: HashSet::new() };
        calls.functions().iter().for_each(|&function| survey.contents(function));
        let mut this = Self::default();
        if survey.seeds.is_empty() && survey.frees.is_empty() {
            return this;
        }
        let links = Links::new(ir, calls, escapes);
        let mut freed = Reached::default();
        survey.add_foreign_frees(&links, &mut freed);
        let mut local_tables = None;
        for seed in survey.seeds {
            let ends_with_function = match seed.cause {
                Cause::Stored => {
                    let functions = local_tables.get_or_insert_with(|| tables::with_local_tables(ir, calls, escapes));
                    enclosing_function(ir, seed.op).is_some_and(|function| functions.contains(&function))
                }
                Cause::SeveralViews => !escapes.fate(seed.value).has(Event::Returned),
                _ => false,
            };
            if ends_with_function && !freed.contains(seed.value) {
                let deferred = links.reach_from(seed.value, &mut this.deferred);
                if !deferred.into_iter().any(|memref| tables::is_concurrent(ir, memref)) {
                    continue;
                }
            }
            if !links.reach_from(seed.value, &mut this.manual).is_empty() {
                let remark = || Diagnostic::remark(seed.value.location(ir), "no deallocation is added for this buffer");
                log.missed(|| remark().with_note(seed.op.location(ir), seed.cause.explanation()));
            }
        }
        this
    }

    pub(super) fn contains(&self, memref: Value) -> bool {
        self.manual.contains(memref)
    }

    pub(super) fn is_deferred(&self, memref: Value) -> bool {
        self.deferred.contains(memref)
    }
}

/// Whether `op` is within a function, and not within an [opaque](is_opaque) op of it.
pub(super) fn is_planned(ir: &Ir, op: Op) -> bool {
    let boundary = op.ancestors(ir).skip(1).find(|&around| is_opaque(ir, around));
    boundary.is_some_and(|boundary| is_function(ir, boundary))
}

/// Whether the regions of `op` are beyond planning: nothing tells how often or when their blocks run or end.
pub(super) fn is_opaque(ir: &Ir, op: Op) -> bool {
    let opaque = [Trait::Terminator, Trait::NoTerminator, Trait::GraphRegions, Trait::IsolatedFromAbove];
    !op.regions(ir).is_empty() && (!op.is_registered(ir) || opaque.into_iter().any(|opaque| op.has(ir, opaque)))
}

pub(super) fn memrefs<'a>(ir: &'a Ir, values: &'a [Value]) -> impl Iterator<Item = Value> + 'a {
    values.iter().copied().filter(|value| value.ty(ir).is_memref(ir))
}

struct Survey<'a> {
    ir: &'a Ir,
    calls: &'a CallGraph,
    escapes: &'a Escapes,
    seeds: Vec<Seed>,
    frees: Vec<memref::Dealloc>,
    /// The bases whose mentions have been looked at.
    seen: HashSet<Value>,
}

impl Survey<'_> {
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
            let is_understood = last.interface::<dyn Branch>(ir).is_some()
                || is_function(ir, parent) && last.has(ir, Trait::ReturnLike)
                || handing.as_ref().is_some_and(|handing| handing.contains(&last));
            if !is_understood {
                self.add(last, last.operands(ir), Cause::UnknownFlow);
            }
        }
    }

    fn op(&mut self, op: Op) {
        let ir = self.ir;
        if op.discardable_attrs(ir).iter().any(|(name, _)| name.as_str(ir) == OPT_OUT) {
            self.add(op, &[op.operands(ir), op.results(ir)].concat(), Cause::OptedOut);
        }
        self.frees.extend(memref::Dealloc::cast(ir, op));
        memrefs(ir, op.operands(ir)).for_each(|operand| self.mentions(operand));
        if is_opaque(ir, op) {
            self.opaque(op);
        } else if !op.regions(ir).is_empty() {
            self.contents(op);
        }
    }

    fn mentions(&mut self, memref: Value) {
        let ir = self.ir;
        let value = self.escapes.origins().base(memref);
        if !self.seen.insert(value) {
            return;
        }
        let mentions = self.escapes.mentions(value);
        for mention in mentions {
            if mention.role == Role::Frees && !mention.events.has(Event::Freed) {
                self.add(mention.op, &[value], Cause::FreedOtherwise);
            } else if mention.events.has(Event::Stored) && !self.is_argument_of_direct_calls(value, mention.op) {
                self.add(mention.op, &[value], Cause::Stored);
            }
        }
        // Addresses cannot tell that two such views are one allocation.
        let second_view = mentions.iter().filter(|mention| memref::View::cast(ir, mention.op).is_some()).nth(1);
        let handed_on = mentions.iter().any(|it| it.events.has(Event::Joined));
        if let Some(view) = second_view
            && handed_on
            && self.escapes.origins().origin(ir, value) != Origin::Argument
        {
            self.add(view.op, &[value], Cause::SeveralViews);
        }
    }

    /// Whether the callers of the function around `user` all learn from its summary what it does with `base`.
    fn is_argument_of_direct_calls(&self, base: Value, user: Op) -> bool {
        self.escapes.origins().origin(self.ir, base) == Origin::Argument
            && enclosing_function(self.ir, user).is_some_and(|function| !self.calls.is_address_taken(function))
    }

    /// Finds the memrefs that the program may free, and makes seeds of those that no function of the module may own.
    fn add_foreign_frees(&mut self, links: &Links, freed: &mut Reached) {
        let ir = self.ir;
        for free in &self.frees {
            for value in links.reach_from(free.memref(ir), freed) {
                let has_unseen_callers = || {
                    let function = value.block(ir).and_then(|block| block.parent(ir));
                    function.is_some_and(|function| self.calls.has_unseen_callers(function))
                };
                match self.escapes.origins().origin(ir, value) {
                    Origin::Argument if may_be_freed(self.escapes, value) && has_unseen_callers() => {
                        self.seeds.push(Seed { value, op: **free, cause: Cause::FreedArgument });
                    }
                    Origin::Unknown => {
                        let op = value.defining_op(ir).unwrap_or(**free);
                        self.seeds.push(Seed { value, op, cause: Cause::FreedUnknown });
                    }
                    _ => {}
                }
            }
        }
    }

    fn opaque(&mut self, op: Op) {
        let ir = self.ir;
        for inner in op.walk(ir).skip(1) {
            let effects = inner.effects(ir).into_iter().flatten();
            let ends = effects.filter(|(kind, _)| matches!(kind, EffectKind::Allocates | EffectKind::Frees));
            let mut lost: Vec<_> = ends.map(|(_, buffer)| buffer).collect();
            if op.has(ir, Trait::Terminator) {
                // Nothing can be freed after a terminator.
                let is_local =
                    |value: &Value| value.block(ir).and_then(|block| block.region(ir)) == op.parent_region(ir);
                lost.extend(memrefs(ir, inner.operands(ir)).filter(is_local));
            }
            self.add(op, &lost, Cause::UnknownFlow);
        }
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
