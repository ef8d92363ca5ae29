//! Finds the memref arguments that can be marked `llvm.noalias`, which a back end cannot prove across a call.
//!
//! An argument is exclusive if nothing else reaches its buffer while the function runs. That holds if the argument does
//! not escape, and every call passes a constant, or a buffer that has no other name and is passed only once. Callers are
//! visited first, so an exclusive argument can be handed on to a callee.
//!
//! ```mlir
//! %a = memref.alloc() : memref<8xf32>
//! %b = memref.alloc() : memref<8xf32>
//! call @kernel(%a, %b, %b) : (memref<8xf32>, memref<8xf32>, memref<8xf32>) -> ()
//! ```
//!
//! If this is the only call of the private `@kernel`, its first argument is exclusive and the others are not.

use hashbrown::{HashMap, HashSet};
use tessir_analysis::CallGraph;
use tessir_analysis::escape::{Escapes, is_arena_slot, object_of};
use tessir_dialects::interfaces::{Call, Function, allocation_kind, function_body};
use tessir_dialects::memref::{GetGlobal, Global};
use tessir_ir_core::{Ir, Op, Symbols, Value};

use super::pointers::add_flags;

const NO_ALIAS: &str = "llvm.noalias";

/// For each function, the positions of the arguments whose buffers nothing else reaches while it runs.
pub(super) struct ExclusiveArguments(Vec<(Op, Vec<usize>)>);

struct Search<'a> {
    ir: &'a Ir,
    graph: &'a CallGraph,
    escapes: &'a Escapes,
    symbols: Symbols,
    exclusive: HashSet<Value>,
}

impl ExclusiveArguments {
    pub(super) fn find(ir: &Ir, module: Op, graph: &CallGraph, escapes: &Escapes) -> Self {
        let mut search = Search { ir, graph, escapes, symbols: Symbols::new(ir, module), exclusive: HashSet::new() };
        let callers_first = graph.components().iter().rev().flat_map(|component| component.functions());
        Self(callers_first.map(|&function| (function, search.visit(function))).collect())
    }

    /// Gives the arguments `llvm.noalias`.
    pub(super) fn mark(self, ir: &mut Ir) {
        for (function, positions) in self.0 {
            let flags: Vec<_> = positions.into_iter().map(|position| (position, NO_ALIAS)).collect();
            add_flags(ir, function, "arg_attrs", arguments_of(ir, function).len(), &flags);
        }
    }
}

impl Search<'_> {
    /// The positions of the arguments of `function` that are proved to be exclusive.
    fn visit(&mut self, function: Op) -> Vec<usize> {
        let ir = self.ir;
        let Some(model) = function.interface::<dyn Function>(ir) else { return Vec::new() };
        let is_promised =
            |argument: &Value| model.argument_attr(ir, function, argument.position(ir), NO_ALIAS).is_some();
        let is_contained =
            |argument: &Value| argument.ty(ir).is_memref(ir) && self.escapes.fate(*argument).is_contained();
        let contained = arguments_of(ir, function).iter().copied().filter(is_contained);
        let (promised, mut proved): (Vec<Value>, Vec<Value>) = contained.partition(is_promised);
        if self.graph.has_unseen_callers(function) {
            proved.clear();
        }
        for &call in self.graph.calls_to(function) {
            let passed = call.interface::<dyn Call>(ir).map_or(&[][..], |model| model.arguments(ir, call));
            let objects: Vec<Value> = passed.iter().map(|&value| object_of(ir, value)).collect();
            let mut counts = HashMap::<Value, usize>::new();
            for &object in &objects {
                *counts.entry(object).or_default() += 1;
            }
            proved.retain(|argument| {
                let object = objects[argument.position(ir)];
                self.is_constant(object) || (counts[&object] == 1 && self.has_one_name(object))
            });
        }
        self.exclusive.extend(promised.iter().chain(&proved));
        proved.iter().map(|argument| argument.position(ir)).collect()
    }

    /// Whether the buffer can be reached only through `object` and its views.
    fn has_one_name(&self, object: Value) -> bool {
        let is_new = allocation_kind(self.ir, object).is_some();
        let is_confined = is_new && self.escapes.fate(object).is_confined();
        is_confined || is_arena_slot(self.ir, object) || self.exclusive.contains(&object)
    }

    /// Other pointers do not matter to a buffer that nothing writes.
    fn is_constant(&self, object: Value) -> bool {
        let ir = self.ir;
        let global = GetGlobal::defining(ir, object).and_then(|get| self.symbols.get(ir, *get, get.global(ir)));
        global.and_then(|op| Global::cast(ir, op)).is_some_and(|global| global.is_constant(ir))
    }
}

fn arguments_of(ir: &Ir, function: Op) -> &[Value] {
    let body = function_body(ir, function);
    body.map_or(&[], |body| body.arguments(ir))
}
