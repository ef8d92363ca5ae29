//! What functions do with the buffers that they are given.

use std::collections::VecDeque;

use hashbrown::{HashMap, HashSet};
use tessir_dialects::interfaces::{Call, Callee, Function};
use tessir_ir_core::{Ident, Ir, Op, Use};

use super::{Escapes, Event, Fate};
use crate::{CallGraph, Component};

/// The fate of each argument of the functions that a module calls.
///
/// Functions are known by name, so the facts hold for copies of them too. The default knows of no function.
#[derive(Clone, Debug, Default)]
pub struct Summaries {
    fates: HashMap<Ident, Vec<Fate>>,
    recursive: HashSet<Ident>,
}

impl Summaries {
    /// Summarises the functions of the outermost module that is or holds `op`, in near-linear time.
    pub fn new(ir: &Ir, op: Op) -> Self {
        Self::of_calls(ir, &CallGraph::new(ir, op.ancestors(ir).last().unwrap_or(op)))
    }

    /// Summarises the functions of a call graph.
    pub fn of_calls(ir: &Ir, calls: &CallGraph) -> Self {
        // A name that several modules use stays unknown.
        let mut name_counts = HashMap::<&str, usize>::new();
        for name in calls.functions().iter().filter_map(|function| function.symbol_name(ir)) {
            *name_counts.entry(name).or_default() += 1;
        }
        let is_wanted = |function: Op| {
            let is_unique = function.symbol_name(ir).is_some_and(|name| name_counts[name] == 1);
            is_unique && !calls.calls_to(function).is_empty()
        };
        let mut summaries = Self::default();
        for component in calls.components() {
            summaries.solve(ir, calls, component, is_wanted);
        }
        let cycles = calls.components().iter().filter(|component| component.is_recursive());
        summaries.recursive.extend(cycles.flat_map(Component::functions).map(|&function| name_of(ir, function)));
        summaries
    }

    /// Whether the calls that `function` makes by name may lead back to it.
    pub fn is_recursive(&self, ir: &Ir, function: Op) -> bool {
        self.recursive.contains(&name_of(ir, function))
    }

    /// Finds the least fixed point for functions that call each other.
    fn solve(&mut self, ir: &Ir, calls: &CallGraph, component: &Component, is_wanted: impl Fn(Op) -> bool) {
        let mut pending: VecDeque<_> = component.functions().iter().copied().filter(|&it| is_wanted(it)).collect();
        let members: HashSet<_> = pending.iter().copied().collect();
        let mut queued = members.clone();
        self.fates.extend(pending.iter().map(|&function| (name_of(ir, function), Vec::new())));
        while let Some(function) = pending.pop_front() {
            queued.remove(&function);
            let fates = self.argument_fates(ir, function);
            let known = self.fates.entry(name_of(ir, function)).or_default();
            if *known == fates {
                continue;
            }
            *known = fates;
            let caller_of = |call: &Op| call.ancestors(ir).find(|around| members.contains(around));
            pending.extend(calls.calls_to(function).iter().filter_map(caller_of).filter(|&it| queued.insert(it)));
        }
    }

    fn argument_fates(&self, ir: &Ir, function: Op) -> Vec<Fate> {
        let model = function.interface::<dyn Function>(ir).expect("a call graph holds functions");
        let (inputs, _) = model.function_type(ir, function).signature(ir).unwrap_or_default();
        if !inputs.iter().any(|input| input.is_memref(ir)) {
            return Vec::new();
        }
        let Some(body) = model.body(ir, function) else {
            return (0..inputs.len()).map(|position| declared_fate(ir, model, function, position)).collect();
        };
        let escapes = Escapes::new(ir, function, self);
        let outward = |&argument| escapes.fate(argument).under_another_name().without(Event::Joined);
        body.arguments(ir).iter().map(outward).collect()
    }

    /// What the callee may do with a memref operand of a call. [`Event::Returned`] means that it may be a result.
    pub fn of_operand(&self, ir: &Ir, operand: Use) -> Fate {
        let op = operand.user();
        let Some(call) = op.interface::<dyn Call>(ir) else { return unknown_fate() };
        let Callee::Symbol(reference) = call.callee(ir, op) else { return unknown_fate() };
        let Some(fates) = reference.as_flat_symbol(ir).and_then(|name| self.fates.get(&name)) else {
            return unknown_fate();
        };
        match operand.position().checked_sub(call.argument_range(ir, op).start) {
            Some(position) => fates.get(position).copied().unwrap_or_default(),
            None => unknown_fate(),
        }
    }
}

fn name_of(ir: &Ir, function: Op) -> Ident {
    ir.ident(function.symbol_name(ir).unwrap_or_default())
}

fn unknown_fate() -> Fate {
    Fate::of(&[Event::Read, Event::Written, Event::FreedElsewhere, Event::Returned, Event::Kept])
}

/// A declaration may do anything that the attributes of its argument do not rule out.
fn declared_fate(ir: &Ir, model: &dyn Function, function: Op, position: usize) -> Fate {
    let waivers = [("llvm.nocapture", Event::Kept), ("llvm.nofree", Event::FreedElsewhere)];
    let waived = waivers.into_iter().filter(|(name, _)| model.argument_attr(ir, function, position, name).is_some());
    waived.fold(unknown_fate(), |fate, (_, event)| fate.without(event))
}
