//! What the calls of a module show of the arguments of its functions.

use std::collections::{BTreeSet, VecDeque};

use hashbrown::{HashMap, HashSet};
use tessir_dialects::interfaces::{Call, Function};
use tessir_dialects::memref;
use tessir_ir_core::{Ident, Ir, Op, Symbols};

use super::classes::{Classes, Place};

/// What a memref argument may overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    Argument(usize),
    Global(Ident),
    /// Anything that is exposed.
    Foreign,
}

/// The memref arguments that some call makes overlap each other or a global.
///
/// Functions are known by name, so the facts hold for copies of them too. The default knows of no call.
#[derive(Clone, Debug, Default)]
pub struct Callers {
    origins: HashMap<Ident, BTreeSet<(usize, Origin)>>,
}

/// A call and the function that it names.
type CallSite = (Op, Op);

impl Callers {
    /// Follows the arguments of every call down the call graph of the outermost module that is or holds `op`.
    pub fn survey(ir: &Ir, op: Op) -> Self {
        let (mut callers, module) = (Self::default(), op.ancestors(ir).last().unwrap_or(op));
        let (mut pending, sites) = callers.find_calls(ir, module);
        // A global that no called function names cannot meet an argument.
        let callees: HashSet<Op> = sites.values().flatten().map(|&(_, callee)| callee).collect();
        let named = callees.iter().flat_map(|callee| callee.walk(ir)).filter_map(|op| memref::GetGlobal::cast(ir, op));
        let shared_globals: HashSet<Ident> = named.map(|get_global| get_global.global(ir)).collect();

        let mut queued: HashSet<Op> = pending.iter().copied().collect();
        while let Some(caller) = pending.pop_front() {
            queued.remove(&caller);
            let classes = Classes::new(ir, caller, &callers);
            let mut globals = HashMap::<Place, Vec<Ident>>::new();
            for (name, class) in classes.globals().filter(|(name, _)| shared_globals.contains(name)) {
                globals.entry(class).or_default().push(name);
            }
            for &(call, callee) in &sites[&caller] {
                let has_grown = callers.add(ir, callee, origins_at(ir, call, &classes, &globals));
                if has_grown && sites.contains_key(&callee) && queued.insert(callee) {
                    pending.push_back(callee);
                }
            }
        }
        callers
    }

    /// The functions that call others, in order, and the calls of each. Notes the functions whose address is taken.
    fn find_calls(&mut self, ir: &Ir, module: Op) -> (VecDeque<Op>, HashMap<Op, Vec<CallSite>>) {
        let symbols = Symbols::new(ir, module);
        let (mut order, mut sites) = (VecDeque::new(), HashMap::<Op, Vec<CallSite>>::new());
        for op in module.walk(ir) {
            if let Some(callee) = op.interface::<dyn Call>(ir).and_then(|call| call.resolve(ir, op, &symbols)) {
                let caller =
                    op.ancestors(ir).find(|outer| outer.interface::<dyn Function>(ir).is_some()).unwrap_or(module);
                if !sites.contains_key(&caller) {
                    order.push_back(caller);
                }
                sites.entry(caller).or_default().push((op, callee));
            } else if let Some((inputs, _)) = op.results(ir).first().and_then(|result| result.ty(ir).signature(ir)) {
                // A function that is a value may be called with anything.
                for function in op.properties(ir).iter().flatten().filter_map(|&name| symbols.resolve(ir, op, name)) {
                    self.add(ir, function, (0..inputs.len()).map(|position| (position, Origin::Foreign)).collect());
                }
            }
        }
        (order, sites)
    }

    /// Returns whether any of `origins` is new.
    fn add(&mut self, ir: &Ir, function: Op, origins: Vec<(usize, Origin)>) -> bool {
        let Some(name) = function.symbol_name(ir).filter(|_| !origins.is_empty()) else { return false };
        let known = self.origins.entry(ir.ident(name)).or_default();
        let before = known.len();
        known.extend(origins);
        known.len() > before
    }

    pub(super) fn origins(&self, ir: &Ir, function: Op) -> impl Iterator<Item = (usize, Origin)> {
        function.symbol_name(ir).and_then(|name| self.origins.get(&ir.ident(name))).into_iter().flatten().copied()
    }
}

/// What each memref argument of `call` may overlap.
fn origins_at(ir: &Ir, call: Op, classes: &Classes, globals: &HashMap<Place, Vec<Ident>>) -> Vec<(usize, Origin)> {
    let arguments = call.interface::<dyn Call>(ir).map_or(&[][..], |model| model.arguments(ir, call));
    let (mut origins, mut first_of_class) = (Vec::new(), HashMap::new());
    for (position, &argument) in arguments.iter().enumerate().filter(|(_, argument)| argument.ty(ir).is_memref(ir)) {
        let class = classes.class_of(argument);
        let first = *first_of_class.entry(class).or_insert(position);
        if classes.is_foreign(class) {
            origins.push((position, Origin::Foreign));
        } else if first < position {
            origins.push((position, Origin::Argument(first)));
        } else {
            origins.extend(globals.get(&class).into_iter().flatten().map(|&name| (position, Origin::Global(name))));
        }
    }
    origins
}
