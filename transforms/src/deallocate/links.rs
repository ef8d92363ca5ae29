//! The graph along which manual deallocation spreads: if one memref is left to the program, so are all that it reaches.

use hashbrown::{HashMap, HashSet};
use tessir_analysis::escape::{Escapes, Event};
use tessir_analysis::{CallGraph, Flow};
use tessir_dialects::interfaces::{Call, Callee, RegionFlow, returns};
use tessir_ir_core::{Ir, Op, Type, Value};

use super::convention::type_of;
use super::manual::memrefs;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Memref(Value),
    /// The arguments and the results at one position of the functions that a call may run.
    Argument(Target, usize),
    Result(Target, usize),
    /// The operands at one position of the calls, for the functions that may free them.
    Operand(Target, usize),
}

/// What a call may run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Target {
    Function(Op),
    /// Any function of this type whose address is taken.
    Value(Type),
}

#[derive(Default)]
pub(super) struct Links(HashMap<Node, Vec<Node>>);

/// What the searches so far have reached.
#[derive(Default)]
pub(super) struct Reached(HashSet<Node>);

impl Reached {
    pub(super) fn contains(&self, memref: Value) -> bool {
        self.0.contains(&Node::Memref(memref))
    }
}

impl Links {
    pub(super) fn new(ir: &Ir, calls: &CallGraph, escapes: &Escapes) -> Self {
        let mut links = Self::default();
        for &function in calls.functions() {
            for op in function.walk(ir) {
                Flow::of(ir, op).into_iter().for_each(|flow| links.tie(flow.source(), flow.receiver()));
                links.tie_results_to_operands(ir, op, escapes);
            }
            calls.calls_in(function).iter().for_each(|&call| links.add_call(ir, calls, call));
            links.add_function(ir, function, Target::Function(function), escapes);
            if calls.is_address_taken(function) {
                links.add_function(ir, function, Target::Value(type_of(ir, function)), escapes);
            }
        }
        links
    }

    fn lead(&mut self, from: Node, to: Node) {
        self.0.entry(from).or_default().push(to);
    }

    fn tie(&mut self, one: Value, other: Value) {
        self.lead(Node::Memref(one), Node::Memref(other));
        self.lead(Node::Memref(other), Node::Memref(one));
    }

    fn tie_results_to_operands(&mut self, ir: &Ir, op: Op, escapes: &Escapes) {
        if op.interface::<dyn RegionFlow>(ir).is_some() {
            return;
        }
        let Some(first) = memrefs(ir, op.results(ir)).next() else { return };
        let is_call = op.interface::<dyn Call>(ir).is_some();
        let may_be_result = |&operand: &Value| {
            let is_table = operand.ty(ir).element(ir) == Some(first.ty(ir));
            !is_table && (!is_call || escapes.fate(operand).has(Event::Joined))
        };
        let operands = op.walk(ir).flat_map(|inner| memrefs(ir, inner.operands(ir))).filter(may_be_result);
        memrefs(ir, op.results(ir)).skip(1).chain(operands).for_each(|other| self.tie(first, other));
    }

    /// Edges lead from a callee to its calls. They lead back only where the callee frees its argument. Otherwise one
    /// helper function would link all the buffers that are ever passed to it.
    fn add_call(&mut self, ir: &Ir, calls: &CallGraph, call: Op) {
        let model = call.interface::<dyn Call>(ir).expect("a call graph holds calls");
        let target = match (model.callee(ir, call), calls.callee(call)) {
            (Callee::Value(callee), _) => Target::Value(callee.ty(ir)),
            (_, Some(callee)) => Target::Function(callee),
            (_, None) => return,
        };
        for (position, operand) in memrefs(ir, model.arguments(ir, call)).enumerate() {
            self.lead(Node::Argument(target, position), Node::Memref(operand));
            self.lead(Node::Memref(operand), Node::Operand(target, position));
        }
        for (position, result) in memrefs(ir, call.results(ir)).enumerate() {
            self.lead(Node::Result(target, position), Node::Memref(result));
        }
    }

    fn add_function(&mut self, ir: &Ir, function: Op, target: Target, escapes: &Escapes) {
        let Some(&body) = function.regions(ir).first() else { return };
        for (position, argument) in memrefs(ir, body.arguments(ir)).enumerate() {
            self.lead(Node::Memref(argument), Node::Argument(target, position));
            if may_be_freed(escapes, argument) {
                self.lead(Node::Operand(target, position), Node::Memref(argument));
            }
        }
        for end in returns(ir, body) {
            for (position, returned) in memrefs(ir, end.operands(ir)).enumerate() {
                self.lead(Node::Memref(returned), Node::Result(target, position));
            }
        }
    }

    /// Adds to `reached` what `start` leads to, and returns the memrefs that are new.
    pub(super) fn reach_from(&self, start: Value, reached: &mut Reached) -> Vec<Value> {
        let mut pending = vec![Node::Memref(start)];
        let mut new = Vec::new();
        while let Some(node) = pending.pop() {
            if !reached.0.insert(node) {
                continue;
            }
            if let Node::Memref(memref) = node {
                new.push(memref);
            }
            pending.extend(self.0.get(&node).into_iter().flatten());
        }
        new
    }
}

/// Whether an op of the module may free the buffer of `memref`. Unseen code is trusted to free no argument.
pub(super) fn may_be_freed(escapes: &Escapes, memref: Value) -> bool {
    escapes.fate(memref).has_any(&[Event::Freed, Event::FreedElsewhere])
}
