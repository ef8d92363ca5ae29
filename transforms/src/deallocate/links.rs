//! Two graphs over the memrefs of a module, which lead through views, control flow, calls and tables.

use hashbrown::{HashMap, HashSet};
use tessir_analysis::escape::{Escapes, Event};
use tessir_analysis::{CallGraph, Flow};
use tessir_dialects::interfaces::{Call, Callee, RegionFlow, returns};
use tessir_ir_core::{Ir, Op, Type, Value};

use super::convention::type_of;
use super::tables::{TableClass, Tables};
use super::untracked::memrefs;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Memref(Value),
    /// The memrefs in some tables.
    Contents(TableClass),
    /// The arguments and the results at one position of the functions that a call may run.
    Argument(Target, usize),
    Result(Target, usize),
    /// The operands at one position of the calls, for the functions that may free them.
    Operand(Target, usize),
}

/// What a call may run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Target {
    Function(Op),
    /// Any function of this type whose address is taken.
    Value(Type),
}

#[derive(Default)]
pub(super) struct Links {
    /// If a memref is untracked, so are all that it leads to here.
    pub(super) spread: Graph,
    /// A memref leads to each whose buffer it may have got.
    pub(super) sources: Graph,
}

#[derive(Default)]
pub(super) struct Graph(HashMap<Node, Vec<Node>>);

/// What the searches so far have reached.
#[derive(Default)]
pub(super) struct Reached(HashSet<Node>);

impl Reached {
    pub(super) fn contains(&self, memref: Value) -> bool {
        self.0.contains(&Node::Memref(memref))
    }
}

impl Graph {
    fn lead(&mut self, from: Node, to: Node) {
        self.0.entry(from).or_default().push(to);
    }

    fn tie(&mut self, one: Value, other: Value) {
        self.lead(Node::Memref(one), Node::Memref(other));
        self.lead(Node::Memref(other), Node::Memref(one));
    }

    /// Adds to `reached` what `start` leads to, and returns the memrefs that are new.
    pub(super) fn reach_from(&self, start: Node, reached: &mut Reached) -> Vec<Value> {
        let mut pending = vec![start];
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

impl Links {
    pub(super) fn new(ir: &Ir, calls: &CallGraph, escapes: &Escapes, tables: &Tables) -> Self {
        let mut links = Self::default();
        for &function in calls.functions() {
            for op in function.walk(ir) {
                Flow::of(ir, op).into_iter().for_each(|flow| links.derive(flow.receiver(), flow.source()));
                links.derive_results(ir, op, escapes);
            }
            calls.calls_in(function).iter().for_each(|&call| links.add_call(ir, calls, call));
            links.add_function(ir, function, Target::Function(function), escapes);
            if calls.is_address_taken(function) {
                links.add_function(ir, function, Target::Value(type_of(ir, function)), escapes);
            }
        }
        links.add_tables(tables);
        links
    }

    /// Notes that `memref` may have the buffer of `source`.
    fn derive(&mut self, memref: Value, source: Value) {
        self.spread.tie(memref, source);
        self.sources.lead(Node::Memref(memref), Node::Memref(source));
    }

    /// The results of an op may share their buffers with each other, and with what the op uses.
    fn derive_results(&mut self, ir: &Ir, op: Op, escapes: &Escapes) {
        if op.interface::<dyn RegionFlow>(ir).is_some() {
            return;
        }
        let Some(first) = memrefs(ir, op.results(ir)).next() else { return };
        for other in memrefs(ir, op.results(ir)).skip(1) {
            self.spread.tie(first, other);
            self.sources.tie(first, other);
        }
        let is_call = op.interface::<dyn Call>(ir).is_some();
        let may_be_result = |&operand: &Value| {
            let is_its_table = operand.ty(ir).element(ir) == Some(first.ty(ir));
            if is_call { escapes.fate(operand).has(Event::Joined) } else { !is_its_table }
        };
        let operands = op.walk(ir).flat_map(|inner| memrefs(ir, inner.operands(ir)));
        operands.filter(may_be_result).for_each(|operand| self.derive(first, operand));
    }

    /// Being untracked spreads from a callee to its calls. It spreads the other way only where the callee frees its
    /// argument. Otherwise one helper function would link all the buffers that are ever passed to it.
    fn add_call(&mut self, ir: &Ir, calls: &CallGraph, call: Op) {
        let model = call.interface::<dyn Call>(ir).expect("a call graph holds calls");
        let target = match (model.callee(ir, call), calls.callee(call)) {
            (Callee::Value(callee), _) => Target::Value(callee.ty(ir)),
            (_, Some(callee)) => Target::Function(callee),
            (_, None) => return,
        };
        for (position, operand) in memrefs(ir, model.arguments(ir, call)).enumerate() {
            self.spread.lead(Node::Argument(target, position), Node::Memref(operand));
            self.spread.lead(Node::Memref(operand), Node::Operand(target, position));
            self.sources.lead(Node::Argument(target, position), Node::Memref(operand));
        }
        for (position, result) in memrefs(ir, call.results(ir)).enumerate() {
            self.spread.lead(Node::Result(target, position), Node::Memref(result));
            self.sources.lead(Node::Memref(result), Node::Result(target, position));
        }
    }

    fn add_function(&mut self, ir: &Ir, function: Op, target: Target, escapes: &Escapes) {
        let Some(&body) = function.regions(ir).first() else { return };
        for (position, argument) in memrefs(ir, body.arguments(ir)).enumerate() {
            self.spread.lead(Node::Memref(argument), Node::Argument(target, position));
            self.sources.lead(Node::Memref(argument), Node::Argument(target, position));
            if may_be_freed(escapes, argument) {
                self.spread.lead(Node::Operand(target, position), Node::Memref(argument));
            }
        }
        for end in returns(ir, body) {
            for (position, returned) in memrefs(ir, end.operands(ir)).enumerate() {
                self.spread.lead(Node::Memref(returned), Node::Result(target, position));
                self.sources.lead(Node::Result(target, position), Node::Memref(returned));
            }
        }
    }

    fn add_tables(&mut self, tables: &Tables) {
        let contents = |table: Value| Node::Contents(tables.class_of(table).expect("each used table has a class"));
        for entry in &tables.stored {
            self.sources.lead(contents(entry.table), Node::Memref(entry.memref));
        }
        for entry in &tables.loaded {
            self.sources.lead(Node::Memref(entry.memref), contents(entry.table));
        }
        for entry in &tables.copied {
            self.sources.lead(contents(entry.table), contents(entry.memref));
        }
    }
}

/// Whether the buffer of `memref` may be freed, by an op of the module or by code that cannot be seen.
pub(super) fn may_be_freed(escapes: &Escapes, memref: Value) -> bool {
    escapes.fate(memref).has_any(&[Event::Freed, Event::FreedElsewhere])
}
