//! What the calls of a module show of the arguments of its functions.
//!
//! ```mlir
//! func.call @f(%a, %a, %b) : (memref<8xf32>, memref<8xf32>, memref<8xf32>) -> ()
//! ```
//!
//! Within `@f`, argument 1 may now overlap argument 0. Such facts flow from callers to callees until none is new.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use tessir_dialects::interfaces::{Call, enclosing_function, function_body};
use tessir_dialects::memref;
use tessir_ir_core::{Ident, Ir, Op, Trait, Value};

use super::classes::{Classes, Mark, Node};
use super::has_injective_layout;
use crate::CallGraph;

/// What a memref argument may overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    Argument(usize),
    Global(Ident),
    /// Its own elements.
    Itself,
    /// Anything that is exposed.
    Foreign,
    /// Whatever a caller outside the module likes. No call shows an overlap, and none rules one out.
    Unseen,
}

/// What is assumed of the arguments that come from unseen callers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Arguments {
    /// They may overlap each other, themselves and globals, unless an attribute says otherwise.
    AsProved,
    /// They overlap nothing. This is what an entry test establishes, or the user promises.
    #[default]
    Apart,
}

/// What the callers of each function may make its memref arguments overlap.
///
/// Functions are known by name, so the facts hold for copies of them too. The default knows of no call.
#[derive(Clone, Debug, Default)]
pub struct Callers {
    facts: Arc<Facts>,
    pub(super) arguments: Arguments,
}

#[derive(Clone, Debug, Default)]
struct Facts {
    /// For each function, its arguments' positions with what they may overlap.
    origins: HashMap<Ident, BTreeSet<(usize, Origin)>>,
    /// The constant globals. Nothing writes them, so it does no harm if an argument overlaps one.
    constant_globals: HashSet<Ident>,
}

/// A call that passes memrefs.
#[derive(Clone, Copy)]
struct CallSite {
    call: Op,
    callee: Op,
}

impl Callers {
    /// Follows the arguments of every call down the call graph of the outermost module that is or holds `op`.
    pub fn survey(ir: &Ir, op: Op) -> Self {
        let module = op.ancestors(ir).last().unwrap_or(op);
        let graph = CallGraph::new(ir, module);
        let mut callers = Self::default();
        Arc::make_mut(&mut callers.facts).constant_globals = constant_globals(ir, module);

        let mut pending = VecDeque::new();
        let mut sites = HashMap::<Op, Vec<CallSite>>::new();
        // Callers come first, so that a function outside a cycle is visited once.
        for &callee in graph.components().iter().rev().flat_map(|component| component.functions()) {
            let positions = memref_positions(ir, callee);
            if positions.is_empty() {
                continue;
            }
            let unseen = if graph.has_unseen_callers(callee) { &positions[..] } else { &[] };
            callers.add(ir, callee, unseen.iter().map(|&position| (position, Origin::Unseen)).collect());
            for &call in graph.calls_to(callee) {
                let caller = enclosing_function(ir, call).unwrap_or(module);
                if !sites.contains_key(&caller) {
                    pending.push_back(caller);
                }
                sites.entry(caller).or_default().push(CallSite { call, callee });
            }
        }
        callers.propagate(ir, &sites, pending);
        callers
    }

    /// The same facts, with another assumption about unseen callers.
    #[must_use]
    pub fn taking(&self, arguments: Arguments) -> Self {
        Self { facts: self.facts.clone(), arguments }
    }

    /// Hands the origins of each caller's memrefs to its callees, until nothing grows.
    fn propagate(&mut self, ir: &Ir, sites: &HashMap<Op, Vec<CallSite>>, mut pending: VecDeque<Op>) {
        // A global that no called function names cannot meet an argument.
        let callees: HashSet<Op> = sites.values().flatten().map(|site| site.callee).collect();
        let named = callees.iter().flat_map(|callee| callee.walk(ir)).filter_map(|op| memref::GetGlobal::cast(ir, op));
        let named: HashSet<Ident> = named.map(|get_global| get_global.global(ir)).collect();

        let mut queued: HashSet<Op> = pending.iter().copied().collect();
        while let Some(caller) = pending.pop_front() {
            queued.remove(&caller);
            let classes = Classes::new(ir, caller, self);
            let mut globals = HashMap::<Node, Vec<Ident>>::new();
            for (name, class) in classes.globals().filter(|(name, _)| named.contains(name)) {
                globals.entry(class).or_default().push(name);
            }
            for &CallSite { call, callee } in &sites[&caller] {
                let has_grown = self.add(ir, callee, origins_at(ir, call, &classes, &globals));
                if has_grown && sites.contains_key(&callee) && queued.insert(callee) {
                    pending.push_back(callee);
                }
            }
        }
    }

    /// Returns whether any of `origins` is new.
    fn add(&mut self, ir: &Ir, function: Op, origins: Vec<(usize, Origin)>) -> bool {
        let Some(name) = function.symbol_name(ir) else { return false };
        let known = Arc::make_mut(&mut self.facts).origins.entry(ir.ident(name)).or_default();
        let before = known.len();
        known.extend(origins);
        known.len() > before
    }

    /// The positions of the memref arguments of `function`, each with something that it may overlap.
    pub(super) fn origins(&self, ir: &Ir, function: Op) -> Vec<(usize, Origin)> {
        match function.symbol_name(ir).and_then(|name| self.facts.origins.get(&ir.ident(name))) {
            Some(origins) => origins.iter().copied().collect(),
            None => memref_positions(ir, function).into_iter().map(|position| (position, Origin::Unseen)).collect(),
        }
    }

    /// Whether it can matter that an argument from an unseen caller is the global `name`.
    pub(super) fn may_pass_global(&self, name: Ident) -> bool {
        !self.facts.constant_globals.contains(&name)
    }
}

fn memref_positions(ir: &Ir, function: Op) -> Vec<usize> {
    let body = function_body(ir, function);
    let arguments = body.map_or(&[][..], |body| body.arguments(ir));
    (0..arguments.len()).filter(|&position| arguments[position].ty(ir).is_memref(ir)).collect()
}

/// The names that only constant globals have.
fn constant_globals(ir: &Ir, module: Op) -> HashSet<Ident> {
    let symbols = module.walk_where(ir, |op| op.has(ir, Trait::SymbolTable));
    let (constant, mutable): (Vec<_>, Vec<_>) =
        symbols.filter_map(|op| memref::Global::cast(ir, op)).partition(|global| global.is_constant(ir));
    let mut names: HashSet<Ident> = constant.iter().map(|global| ir.ident(global.sym_name(ir))).collect();
    for global in mutable {
        names.remove(&ir.ident(global.sym_name(ir)));
    }
    names
}

/// What each memref argument of `call` may overlap.
fn origins_at(ir: &Ir, call: Op, classes: &Classes, globals: &HashMap<Node, Vec<Ident>>) -> Vec<(usize, Origin)> {
    let arguments = call.interface::<dyn Call>(ir).map_or(&[][..], |model| model.arguments(ir, call));
    let memrefs = || arguments.iter().copied().enumerate().filter(|(_, argument)| argument.ty(ir).is_memref(ir));
    let has = |memref: Value, mark: Mark| classes.has(classes.class_of(memref), mark);
    let passes_unseen = memrefs().any(|(_, argument)| has(argument, Mark::Unseen));

    let mut origins = Vec::new();
    let mut first_of_class = HashMap::new();
    for (position, argument) in memrefs() {
        let class = classes.class_of(argument);
        let first = *first_of_class.entry(class).or_insert(position);
        if classes.is_foreign(class) {
            origins.push((position, Origin::Foreign));
        } else if first < position {
            origins.push((position, Origin::Argument(first)));
        } else {
            origins.extend(globals.get(&class).into_iter().flatten().map(|&name| (position, Origin::Global(name))));
        }
        // What came from outside may be the very global that is passed beside it.
        if has(argument, Mark::Unseen) || (passes_unseen && has(argument, Mark::SharedGlobal)) {
            origins.push((position, Origin::Unseen));
        }
        if has(argument, Mark::OverlapsItself) && !has_injective_layout(ir, argument.ty(ir)) {
            origins.push((position, Origin::Itself));
        }
    }
    origins
}
