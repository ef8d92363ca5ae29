//! Lets functions that are called through values lend their results.
//!
//! All functions of one type must return their buffers in one way. If no value of the type enters or leaves the module,
//! and one of the functions may return a buffer that is not its own, they all get a flag for each result.

use hashbrown::{HashMap, HashSet};
use tessir_analysis::escape::{Escapes, Event};
use tessir_analysis::{CallGraph, Origin, is_exported, referenced_symbols};
use tessir_dialects::interfaces::{
    AllocationKind, Branch, Call, Function, RegionFlow, function_body, is_function, returns,
};
use tessir_dialects::{arith, func};
use tessir_ir_core::{Ir, Op, Symbols, Trait, Type, Value};

use super::convention::{Signature, Signatures, memref_positions, type_of};
use super::untracked::{is_planned, memrefs};

#[derive(Default)]
pub(super) struct FunctionValues {
    /// The indirect calls of each type that gets flags.
    calls: HashMap<Type, Vec<Op>>,
    /// The `func.constant` ops of each function of such a type.
    constants: HashMap<Op, Vec<Op>>,
    /// The functions that something other than a call or a `func.constant` names.
    named_otherwise: HashSet<Op>,
    /// The types of `func.constant` ops of which no value enters or leaves the module.
    closed: HashSet<Type>,
}

impl FunctionValues {
    pub(super) fn new(ir: &Ir, root: Op, graph: &CallGraph, escapes: &Escapes) -> Self {
        let mut this = Self::default();
        if !graph.functions().iter().any(|&function| graph.is_address_taken(function)) {
            return this;
        }
        let symbols = Symbols::new(ir, root);
        let mut open = HashSet::new();
        for op in root.walk(ir) {
            this.note(ir, op, &symbols);
            open.extend(opened_types(ir, op, graph));
        }
        for &function in this.constants.keys().filter(|&&function| body_returns(ir, function).is_none()) {
            open.insert(type_of(ir, function));
        }
        let types = this.constants.keys().map(|&function| type_of(ir, function));
        this.closed = types.filter(|ty| !open.contains(ty)).collect();
        let lenders = this.constants.keys().filter(|&&function| may_lend(ir, function, escapes));
        let lending: HashSet<_> = lenders.map(|&function| type_of(ir, function)).collect();
        this.calls.retain(|ty, _| lending.contains(ty) && this.closed.contains(ty));
        this.constants.retain(|&function, _| this.calls.contains_key(&type_of(ir, function)));
        this
    }

    fn note(&mut self, ir: &Ir, op: Op, symbols: &Symbols) {
        if let Some(call) = func::CallIndirect::cast(ir, op) {
            self.calls.entry(call.callee(ir).ty(ir)).or_default().push(op);
        }
        let named = referenced_symbols(ir, op, symbols);
        if func::Constant::cast(ir, op).is_some() {
            named.into_iter().for_each(|function| self.constants.entry(function).or_default().push(op));
        } else if op.interface::<dyn Call>(ir).is_none() {
            self.named_otherwise.extend(named);
        }
    }

    /// Records the signature of the indirect calls that get flags.
    pub(super) fn announce(&self, ir: &Ir, signatures: &mut Signatures) {
        self.calls.iter().for_each(|(&ty, calls)| signatures.insert(calls, Signature::flagged_of_type(ir, ty)));
    }

    /// Whether the values of the function type `ty` are all made and called within the module.
    pub(super) fn is_closed(&self, ty: Type) -> bool {
        self.closed.contains(&ty)
    }

    /// Whether code outside the module may call `function`, by its name or through a value.
    pub(super) fn has_outside_callers(&self, ir: &Ir, graph: &CallGraph, function: Op) -> bool {
        let value_may_leave = graph.is_address_taken(function) && !self.is_closed(type_of(ir, function));
        is_exported(ir, function) || self.named_otherwise.contains(&function) || value_may_leave
    }

    /// Whether `function` must have a flag for each result.
    pub(super) fn is_flagged(&self, function: Op) -> bool {
        self.constants.contains_key(&function)
    }

    pub(super) fn flagged_constants(&self, function: Op) -> &[Op] {
        self.constants.get(&function).map_or(&[], Vec::as_slice)
    }

    /// Whether `function` may have callers that know only its type.
    pub(super) fn has_unplanned_callers(&self, ir: &Ir, graph: &CallGraph, function: Op) -> bool {
        if self.is_flagged(function) {
            return is_exported(ir, function) || self.named_otherwise.contains(&function);
        }
        graph.has_unseen_callers(function)
    }

    /// Adds the flags to the types of the function values, once the functions and calls have theirs.
    pub(super) fn retype(&self, ir: &mut Ir, root: Op) {
        if self.calls.is_empty() {
            return;
        }
        let flagged = |ir: &Ir, ty: Type| match ty.signature(ir) {
            Some((inputs, results)) if self.calls.contains_key(&ty) => {
                let flags = vec![Type::I1; memref_positions(ir, results).len()];
                ir.function_type(inputs, &[results, &flags].concat())
            }
            _ => ty,
        };
        for op in root.walk(ir).collect::<Vec<_>>() {
            for value in defined_values(ir, op) {
                ir.set_type(value, flagged(ir, value.ty(ir)));
            }
            if let Some(model) = op.interface::<dyn Function>(ir) {
                let (inputs, results) = model.function_type(ir, op).signature(ir).unwrap_or_default();
                let [inputs, results] =
                    [inputs, results].map(|types| types.iter().map(|&ty| flagged(ir, ty)).collect::<Vec<_>>());
                model.set_function_type(ir, op, ir.function_type(&inputs, &results));
            }
        }
    }
}

/// The results of `op` and the arguments of its blocks.
fn defined_values(ir: &Ir, op: Op) -> Vec<Value> {
    let blocks = op.regions(ir).iter().flat_map(|region| region.blocks(ir));
    op.results(ir).iter().chain(blocks.flat_map(|block| block.arguments(ir))).copied().collect()
}

/// The types whose values `op` may exchange with code that cannot be seen, or that it needs to stay as they are.
fn opened_types(ir: &Ir, op: Op, graph: &CallGraph) -> Vec<Type> {
    if is_function(ir, op) {
        let is_open = graph.has_unseen_callers(op) || body_returns(ir, op).is_none();
        let (inputs, results) = type_of(ir, op).signature(ir).unwrap_or_default();
        let mentioned = inputs.iter().chain(results).copied();
        return mentioned.flat_map(|ty| exposed_types(ir, ty, is_open)).collect();
    }
    let hands_on = op.interface::<dyn Call>(ir).is_some()
        || op.interface::<dyn Branch>(ir).is_some()
        || op.interface::<dyn RegionFlow>(ir).is_some()
        || op.is_registered(ir) && op.has(ir, Trait::Terminator)
        || [func::Constant::DEF, arith::Select::DEF].contains(&op.def(ir));
    let values = op.operands(ir).iter().chain(op.results(ir));
    let functions: Vec<_> = values.map(|value| value.ty(ir)).filter(|ty| ty.signature(ir).is_some()).collect();
    let is_followed = functions.is_empty() || hands_on && is_planned(ir, op);
    functions.into_iter().flat_map(|ty| exposed_types(ir, ty, !is_followed)).collect()
}

/// The types within the function type `ty`, at any depth, and `ty` too if `includes_itself`.
fn exposed_types(ir: &Ir, ty: Type, includes_itself: bool) -> Vec<Type> {
    let mut types = vec![ty];
    let mut seen = HashSet::new();
    let mut next = 0;
    while let Some(outer) = types.get(next) {
        let (inputs, results) = outer.signature(ir).unwrap_or_default();
        types.extend(inputs.iter().chain(results).filter(|&&inner| seen.insert(inner)));
        next += 1;
    }
    if !includes_itself {
        types.remove(0);
    }
    types
}

fn body_returns(ir: &Ir, function: Op) -> Option<impl Iterator<Item = Op> + '_> {
    Some(returns(ir, function_body(ir, function)?))
}

/// Whether a result of `function` may be anything but a new buffer of its own.
fn may_lend(ir: &Ir, function: Op, escapes: &Escapes) -> bool {
    let origins = escapes.origins();
    body_returns(ir, function).into_iter().flatten().any(|end| {
        let mut seen = HashSet::new();
        memrefs(ir, end.operands(ir)).any(|result| {
            let is_new = origins.origin(ir, result) == Origin::Allocated(AllocationKind::Heap);
            !is_new || escapes.fate(result).has(Event::Stored) || !seen.insert(origins.base(result))
        })
    })
}
