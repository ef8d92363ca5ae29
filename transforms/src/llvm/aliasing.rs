//! Proves what LLVM cannot see across a call or around a loop: that no other pointer reaches a buffer.

use hashbrown::{HashMap, HashSet};
use tessir_analysis::CallGraph;
use tessir_dialects::interfaces::{Call, Function, allocation_kind, view_source};
use tessir_dialects::memref::ExtractAlignedPointerAsIndex;
use tessir_ir_core::{EffectKind, Ir, Op, Trait, Use, Value};

pub(super) struct Aliasing {
    graph: CallGraph,
    /// The arguments that their functions only read and write.
    contained_arguments: HashSet<Value>,
    /// The arguments whose buffers nothing else reaches while their functions run.
    exclusive_arguments: HashSet<Value>,
}

/// The most that is done with a buffer and its views.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Accessed,
    Freed,
    /// It may live on under another name: in a block argument, a result, memory or an unknown function.
    Escapes,
}

impl Aliasing {
    pub(super) fn new(ir: &Ir, root: Op) -> Self {
        let graph = CallGraph::new(ir, root);
        let callees_first: Vec<Op> = graph.components().iter().flat_map(|it| it.functions()).copied().collect();
        let mut this = Self { graph, contained_arguments: HashSet::new(), exclusive_arguments: HashSet::new() };
        for &argument in callees_first.iter().flat_map(|&function| arguments_of(ir, function)) {
            if argument.ty(ir).is_memref(ir) && this.is_contained(ir, argument) {
                this.contained_arguments.insert(argument);
            }
        }
        let mut is_private = HashMap::new();
        for &function in callees_first.iter().rev() {
            let exclusive = this.find_exclusive_arguments(ir, function, &mut is_private);
            this.exclusive_arguments.extend(exclusive);
        }
        this
    }

    /// Whether `memref` and its views are only read and written, so that the buffer ends with the value.
    pub(super) fn is_contained(&self, ir: &Ir, memref: Value) -> bool {
        self.reach(ir, memref) == Reach::Accessed
    }

    /// Whether a function's `argument` may be marked `noalias`.
    pub(super) fn is_exclusive(&self, argument: Value) -> bool {
        self.exclusive_arguments.contains(&argument)
    }

    fn reach(&self, ir: &Ir, memref: Value) -> Reach {
        let (mut pending, mut reach) = (vec![memref], Reach::Accessed);
        while let Some(value) = pending.pop() {
            for operand in value.uses(ir) {
                reach = reach.max(self.reach_of_use(ir, operand));
                pending.extend(operand.user().results(ir).iter().filter(|&&it| view_source(ir, it) == Some(value)));
            }
        }
        reach
    }

    fn reach_of_use(&self, ir: &Ir, operand: Use) -> Reach {
        let (user, value) = (operand.user(), operand.value(ir));
        if let Some(call) = user.interface::<dyn Call>(ir) {
            let position = operand.position() - call.argument_range(ir, user).start;
            let argument = self.graph.callee(user).and_then(|callee| arguments_of(ir, callee).get(position));
            let is_contained = argument.is_some_and(|argument| self.contained_arguments.contains(argument));
            return if is_contained { Reach::Accessed } else { Reach::Escapes };
        }
        let holds_memrefs = |operand: &Value| operand.ty(ir).element(ir).is_some_and(|element| element.is_memref(ir));
        let is_unexplained = |&result: &Value| result.ty(ir).is_memref(ir) && view_source(ir, result).is_none();
        let passes_it_on = user.has(ir, Trait::Terminator)
            || ExtractAlignedPointerAsIndex::cast(ir, user).is_some()
            || user.operands(ir).iter().any(holds_memrefs)
            || user.results(ir).iter().any(is_unexplained);
        match user.effects(ir).filter(|_| !passes_it_on).map(|mut all| all.any(|it| it == (EffectKind::Frees, value))) {
            Some(true) => Reach::Freed,
            Some(false) => Reach::Accessed,
            None => Reach::Escapes,
        }
    }

    /// `is_private` remembers, for each allocation, whether it never escapes.
    fn find_exclusive_arguments(&self, ir: &Ir, function: Op, is_private: &mut HashMap<Value, bool>) -> Vec<Value> {
        let has_wrapper = super::functions::has_c_interface(ir, function);
        if has_wrapper || self.graph.has_unseen_callers(function) {
            return Vec::new();
        }
        let mut exclusive = arguments_of(ir, function).to_vec();
        exclusive.retain(|argument| self.contained_arguments.contains(argument));
        for &call in self.graph.calls_to(function) {
            let passed = call.interface::<dyn Call>(ir).map_or(&[][..], |model| model.arguments(ir, call));
            let roots: Vec<Value> = passed.iter().map(|&value| root_of(ir, value)).collect();
            let mut counts = HashMap::<Value, usize>::new();
            roots.iter().for_each(|&root| *counts.entry(root).or_default() += 1);
            exclusive.retain(|argument| {
                let root = roots[argument.position(ir)];
                let is_own = || allocation_kind(ir, root).is_some() && self.reach(ir, root) < Reach::Escapes;
                // A buffer that never escapes can be passed only under its own name.
                counts[&root] == 1 && (self.is_exclusive(root) || *is_private.entry(root).or_insert_with(is_own))
            });
        }
        exclusive
    }
}

fn arguments_of(ir: &Ir, function: Op) -> &[Value] {
    let body = function.interface::<dyn Function>(ir).and_then(|model| model.body(ir, function));
    body.map_or(&[], |body| body.arguments(ir))
}

/// The memref that `value` is a view of, through any number of views.
fn root_of(ir: &Ir, value: Value) -> Value {
    std::iter::successors(Some(value), |&view| view_source(ir, view)).last().unwrap_or(value)
}
