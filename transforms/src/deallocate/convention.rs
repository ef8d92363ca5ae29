//! Who owns the buffers that functions return.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use tessir_dialects::bufferization::DONATED;
use tessir_dialects::interfaces::{Call, Function};
use tessir_ir_core::{Attr, Ir, Op, Type, Value};

use super::ownership::Owns;
use super::plan::{Output, Plan};

/// Whether a private function may get further results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PrivateSignatures {
    Kept,
    Extended,
}

impl PrivateSignatures {
    pub(super) fn of_option(private_function_dynamic_ownership: bool) -> Self {
        if private_function_dynamic_ownership { Self::Extended } else { Self::Kept }
    }
}

/// How a function returns a memref.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Gives {
    /// The caller owns it.
    #[default]
    Owned,
    /// The function returns a copy of a buffer that it does not own, unless it is the argument at some position.
    Copied { unless: Option<usize> },
    /// The caller does not own it.
    Borrowed,
    /// A further result tells.
    Flagged,
}

/// What a caller must know of one result.
#[derive(Clone, Debug, Default)]
pub(super) struct Returned {
    pub(super) gives: Gives,
    /// The positions of the arguments whose buffers it may have.
    pub(super) arguments: Vec<usize>,
    /// The positions of earlier results whose buffers it may have, and so those of their sources.
    pub(super) sources: Vec<usize>,
    /// The positions of the results that may own its buffer.
    pub(super) lenders: Vec<usize>,
    /// Whether code that cannot be seen may hold its address.
    pub(super) is_kept: bool,
    /// The position of the argument whose buffer it is certain to have.
    same_as: Option<usize>,
}

/// How a function returns each result that is a memref, by its position.
#[derive(Clone, Debug)]
pub(super) struct Signature(BTreeMap<usize, Returned>);

impl Signature {
    /// The signature that copies nothing, and has as few flags as can be.
    pub(super) fn lending(plan: &Plan) -> Self {
        let positions: HashMap<_, _> = plan.outputs.iter().map(|output| (output.holder, output.position)).collect();
        let stand_ins: HashSet<_> = plan.outputs.iter().flat_map(|output| &plan[output.holder].sources).collect();
        let returned = |output: &Output| {
            let gives = match plan.ownership.of(output.holder) {
                Owns::Always => Gives::Owned,
                Owns::Never => Gives::Borrowed,
                Owns::Sometimes => Gives::Flagged,
            };
            // A result that always owns its buffer borrows nothing, but a later one may name it for its sources.
            if gives == Gives::Owned && !stand_ins.contains(&output.holder) {
                return Returned { is_kept: output.is_kept, ..Returned::default() };
            }
            let holder = &plan[output.holder];
            Returned {
                gives,
                arguments: output.arguments.clone(),
                sources: holder.sources.iter().map(|source| positions[source]).collect(),
                lenders: holder.lenders.iter().map(|lender| positions[lender]).collect(),
                is_kept: output.is_kept,
                same_as: output.same_as,
            }
        };
        Self(plan.outputs.iter().map(|output| (output.position, returned(output))).collect())
    }

    /// Each result of `function` is a buffer of its own.
    pub(super) fn owned(ir: &Ir, function: Op) -> Self {
        let (_, results) = type_of(ir, function).signature(ir).unwrap_or_default();
        Self(memref_positions(ir, results).into_iter().map(|position| (position, Returned::default())).collect())
    }

    /// The signature that holds whatever `function` does.
    pub(super) fn flagged(ir: &Ir, function: Op) -> Self {
        Self::flagged_of_type(ir, type_of(ir, function))
    }

    /// Each result has a flag, and may have the buffer of any argument or other result.
    pub(super) fn flagged_of_type(ir: &Ir, ty: Type) -> Self {
        let (inputs, results) = ty.signature(ir).unwrap_or_default();
        let arguments = memref_positions(ir, inputs);
        let results = memref_positions(ir, results);
        let returned = |position: usize| Returned {
            gives: Gives::Flagged,
            arguments: arguments.clone(),
            sources: Vec::new(),
            lenders: results.iter().copied().filter(|&other| other != position).collect(),
            is_kept: false,
            same_as: None,
        };
        Self(results.iter().map(|&position| (position, returned(position))).collect())
    }

    /// The signature of `function` for unseen callers, which free every result but an argument that they donated.
    pub(super) fn with_copies(mut self, ir: &Ir, function: Op) -> Self {
        let donations = donations(ir, function);
        for (position, returned) in &mut self.0 {
            let donated = donations.get(position).copied();
            if returned.gives != Gives::Owned && (donated.is_none() || returned.same_as != donated) {
                *returned = Returned { gives: Gives::Copied { unless: donated }, ..Returned::default() };
            }
        }
        self
    }

    pub(super) fn has_copies(&self) -> bool {
        self.0.values().any(|returned| matches!(returned.gives, Gives::Copied { .. }))
    }

    pub(super) fn gives(&self, position: usize) -> Gives {
        self.0[&position].gives
    }

    pub(super) fn count(&self, gives: Gives) -> usize {
        self.0.values().filter(|returned| returned.gives == gives).count()
    }

    /// Whether a caller may get a buffer that it does not own.
    pub(super) fn lends(&self) -> bool {
        self.0.values().any(|returned| matches!(returned.gives, Gives::Borrowed | Gives::Flagged))
    }

    pub(super) fn is_owned(&self) -> bool {
        self.count(Gives::Owned) == self.0.len()
    }
}

/// For a result, the position of the argument that was donated for it.
fn donations(ir: &Ir, function: Op) -> HashMap<usize, usize> {
    let attrs = function.attr(ir, "arg_attrs").and_then(|attrs| attrs.as_array(ir)).unwrap_or_default();
    let result_of = |attrs: &Attr| usize::try_from(attrs.get(ir, DONATED)?.as_int(ir)?).ok();
    attrs.iter().enumerate().filter_map(|(argument, attrs)| Some((result_of(attrs)?, argument))).collect()
}

pub(super) fn type_of(ir: &Ir, function: Op) -> Type {
    function.interface::<dyn Function>(ir).expect("a call graph holds functions").function_type(ir, function)
}

pub(super) fn memref_positions(ir: &Ir, types: &[Type]) -> Vec<usize> {
    (0..types.len()).filter(|&position| types[position].is_memref(ir)).collect()
}

/// What is known of the callee of each call.
#[derive(Default)]
pub(super) struct Signatures {
    all: Vec<Signature>,
    of_call: HashMap<Op, usize>,
}

impl Signatures {
    pub(super) fn insert(&mut self, calls: &[Op], signature: Signature) {
        self.of_call.extend(calls.iter().map(|&call| (call, self.all.len())));
        self.all.push(signature);
    }

    pub(super) fn forget(&mut self, calls: &[Op]) {
        for call in calls {
            self.of_call.remove(call);
        }
    }

    /// What is known of `result`, a memref that a call gives; `None` if the callee cannot be seen.
    pub(super) fn result(&self, ir: &Ir, result: Value) -> Option<&Returned> {
        self.all[*self.of_call.get(&result.defining_op(ir)?)?].0.get(&result.position(ir))
    }

    /// The operand whose buffer `result` is certain to have, if it is a call's.
    pub(super) fn returned_operand(&self, ir: &Ir, result: Value) -> Option<Value> {
        let position = self.result(ir, result)?.same_as?;
        let call = result.defining_op(ir)?;
        Some(call.interface::<dyn Call>(ir)?.arguments(ir, call)[position])
    }
}
