//! Finds the buffers whose lives cannot be followed. They keep the frees that they have, and get no others.

use hashbrown::{HashMap, HashSet};
use tessir_analysis::{BufferOrigins, CallGraph, Flow, Origin};
use tessir_dialects::interfaces::{Branch, Call, Function, RegionFlow, Target, Transfer, returns};
use tessir_dialects::memref;
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Diagnostic, EffectKind, Ir, Op, Trait, Value};

/// The attribute by which an op opts out of automatic deallocation.
const OPT_OUT: &str = "bufferization.manual_deallocation";

/// The memrefs that are left to the program. With a memref it has all that may lie in the same allocation.
pub(super) struct Manual(HashSet<Value>);

/// Why an op makes a buffer manual.
#[derive(Clone, Copy)]
enum Cause {
    OptedOut,
    Stored,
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
            Self::FreedOtherwise => "this op frees it",
            Self::FreedArgument => "a public function frees its argument here",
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
    pub(super) fn find(ir: &Ir, calls: &CallGraph, log: &mut Log) -> Self {
        let mut survey = Survey { ir, seeds: Vec::new(), frees: Vec::new() };
        calls.functions().iter().for_each(|&function| survey.contents(function));
        let (mut seeds, mut manual) = (survey.seeds, HashSet::new());
        if seeds.is_empty() && survey.frees.is_empty() {
            return Self(manual);
        }
        let links = Links::new(ir, calls);
        seeds.extend(foreign_frees(ir, calls, &links, &survey.frees));
        for Seed { value, op, cause } in seeds {
            if !links.flood(value, &mut manual).is_empty() {
                let remark = || Diagnostic::remark(value.location(ir), "no deallocation is added for this buffer");
                log.missed(|| remark().with_note(op.location(ir), cause.explanation()));
            }
        }
        Self(manual)
    }

    pub(super) fn contains(&self, value: Value) -> bool {
        self.0.contains(&value)
    }
}

/// Whether the regions of `op` are beyond planning: nothing tells how often or when their blocks run or end.
pub(super) fn is_sealed(ir: &Ir, op: Op) -> bool {
    let sealing = [Trait::Terminator, Trait::NoTerminator, Trait::GraphRegions, Trait::IsolatedFromAbove];
    !op.regions(ir).is_empty() && (!op.is_registered(ir) || sealing.into_iter().any(|sealing| op.has(ir, sealing)))
}

pub(super) fn memrefs<'a>(ir: &'a Ir, values: &'a [Value]) -> impl Iterator<Item = Value> + 'a {
    values.iter().copied().filter(|value| value.ty(ir).is_memref(ir))
}

struct Survey<'a> {
    ir: &'a Ir,
    seeds: Vec<Seed>,
    frees: Vec<memref::Dealloc>,
}

impl Survey<'_> {
    fn add(&mut self, op: Op, values: &[Value], cause: Cause) {
        self.seeds.extend(memrefs(self.ir, values).map(|value| Seed { value, op, cause }));
    }

    fn contents(&mut self, parent: Op) {
        let ir = self.ir;
        let transfers =
            parent.interface::<dyn RegionFlow>(ir).map(|flow| flow.transfers(ir, parent)).unwrap_or_default();
        let handing = handing_terminators(ir, &transfers);
        if handing.is_none() {
            self.add(parent, parent.operands(ir), Cause::UnknownFlow);
        }
        let is_function = parent.interface::<dyn Function>(ir).is_some();
        for block in parent.regions(ir).iter().flat_map(|region| region.blocks(ir)) {
            block.ops(ir).for_each(|op| self.op(op));
            let Some(last) = block.last_op(ir) else { continue };
            let is_understood = last.interface::<dyn Branch>(ir).is_some()
                || is_function && last.has(ir, Trait::ReturnLike)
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
        if let Some(free) = memref::Dealloc::cast(ir, op) {
            return self.frees.push(free);
        }
        for (kind, target) in op.effects(ir).into_iter().flatten() {
            let element = target.ty(ir).element_or_self(ir);
            if kind == EffectKind::Frees {
                self.add(op, &[target], Cause::FreedOtherwise);
            } else if kind == EffectKind::Writes && element.is_memref(ir) {
                let stored: Vec<_> =
                    op.operands(ir).iter().copied().filter(|operand| operand.ty(ir) == element).collect();
                self.add(op, &stored, Cause::Stored);
            }
        }
        if is_sealed(ir, op) {
            self.sealed(op);
        } else if !op.regions(ir).is_empty() {
            self.contents(op);
        }
    }

    fn sealed(&mut self, op: Op) {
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

/// The senders among `transfers` that hand values on, if a flag can go with each value: it is added to the end of the
/// operands of a sender, and so to the values of all its targets, which all their other senders must have too.
fn handing_terminators(ir: &Ir, transfers: &[Transfer]) -> Option<HashSet<Op>> {
    let mut targets = HashMap::<Op, Vec<(Target, usize)>>::new();
    for transfer in transfers.iter().filter(|transfer| !transfer.operands().is_empty()) {
        (transfer.operands().end == transfer.sender().operands(ir).len()).then_some(())?;
        targets.entry(transfer.sender()).or_default().push((transfer.target(), transfer.operands().len()));
    }
    let mut company = HashMap::new();
    let agree = targets.values().all(|all| {
        all.iter().all(|&(target, count)| count == all[0].1 && *company.entry(target).or_insert(all) == all)
    });
    agree.then(|| targets.keys().copied().collect())
}

/// The frees that must stay, as the buffer may be one that no function of the module owns.
fn foreign_frees(ir: &Ir, calls: &CallGraph, links: &Links, frees: &[memref::Dealloc]) -> Vec<Seed> {
    let (mut seeds, mut reached, mut origins) = (Vec::new(), HashSet::new(), HashMap::new());
    let mut origin_of = |value: Value| {
        let mut around = value.block(ir)?.parent(ir)?.ancestors(ir);
        let function = around.find(|op| op.interface::<dyn Function>(ir).is_some())?;
        Some((function, origins.entry(function).or_insert_with(|| BufferOrigins::new(ir, function)).origin(ir, value)))
    };
    for free in frees {
        let freed = free.memref(ir);
        if origin_of(freed)
            .is_some_and(|(function, origin)| origin == Origin::Argument && calls.has_unseen_callers(function))
        {
            seeds.push(Seed { value: freed, op: **free, cause: Cause::FreedArgument });
        }
        for value in links.flood(freed, &mut reached) {
            if origin_of(value).is_some_and(|(_, origin)| origin == Origin::Unknown) {
                seeds.push(Seed { value, op: value.defining_op(ir).unwrap_or(**free), cause: Cause::FreedUnknown });
            }
        }
    }
    seeds
}

/// For each memref, those that must be manual if it is.
#[derive(Default)]
struct Links(HashMap<Value, Vec<Value>>);

impl Links {
    fn new(ir: &Ir, calls: &CallGraph) -> Self {
        let mut links = Self::default();
        for &function in calls.functions() {
            for op in function.walk(ir) {
                Flow::of(ir, op).into_iter().for_each(|flow| links.tie(flow.source(), flow.receiver()));
                links.tie_results_to_operands(ir, op);
            }
            links.add_calls(ir, calls, function);
        }
        links
    }

    fn tie(&mut self, one: Value, other: Value) {
        self.0.entry(one).or_default().push(other);
        self.0.entry(other).or_default().push(one);
    }

    fn tie_results_to_operands(&mut self, ir: &Ir, op: Op) {
        if op.interface::<dyn RegionFlow>(ir).is_some() {
            return;
        }
        let Some(first) = memrefs(ir, op.results(ir)).next() else { return };
        let captured = op.walk(ir).flat_map(|inner| memrefs(ir, inner.operands(ir)));
        memrefs(ir, op.results(ir)).skip(1).chain(captured).for_each(|other| self.tie(first, other));
    }

    /// An argument leads to the operands of calls but not back, or one helper would tie all buffers together.
    fn add_calls(&mut self, ir: &Ir, calls: &CallGraph, function: Op) {
        let Some(&body) = function.regions(ir).first() else { return };
        let mut returned =
            returns(ir, body).map(|last| last.operands(ir)).filter(|_| !calls.has_unseen_callers(function));
        let first = returned.next().unwrap_or_default();
        let results = calls.calls_to(function).iter().map(|call| call.results(ir));
        for others in returned.chain(results) {
            memrefs(ir, first).zip(memrefs(ir, others)).for_each(|(one, other)| self.tie(one, other));
        }
        for &call in calls.calls_to(function) {
            let operands = call.interface::<dyn Call>(ir).map_or(&[][..], |model| model.arguments(ir, call));
            for (argument, operand) in memrefs(ir, body.arguments(ir)).zip(memrefs(ir, operands)) {
                self.0.entry(argument).or_default().push(operand);
            }
        }
    }

    /// Adds to `reached` what `start` leads to, and returns what is new.
    fn flood(&self, start: Value, reached: &mut HashSet<Value>) -> Vec<Value> {
        let mut new = Vec::from_iter(reached.insert(start).then_some(start));
        let mut next = 0;
        while let Some(value) = new.get(next).copied() {
            new.extend(self.0.get(&value).into_iter().flatten().filter(|&&linked| reached.insert(linked)));
            next += 1;
        }
        new
    }
}
