//! Who owns the buffers that functions return.

use std::borrow::Cow;

use hashbrown::HashMap;
use tessir_analysis::CallGraph;
use tessir_dialects::interfaces::Call;
use tessir_ir_core::{Ir, Op, Value};

use super::ownership::{Ownership, Owns};
use super::plan::{Output, Plan};

/// What a function may ask of its callers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Convention {
    /// Each result is a buffer of its own, which the caller frees.
    CallerOwns,
    /// The caller frees a result either always or never.
    Uniform,
    /// A further result may tell the caller whether to free one.
    Flagged,
}

/// How a function returns a memref.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Gives {
    /// The caller owns it.
    #[default]
    Owned,
    /// The caller owns it, as the function returns a copy of a buffer that it does not own.
    Copied,
    /// The caller does not own it.
    Borrowed,
    /// A further result tells.
    Flagged,
    /// The caller owns it unless an earlier result is the same buffer, which MLIR's functions allow themselves.
    FirstOfEquals,
}

/// What a caller must know of one result.
#[derive(Clone, Debug, Default)]
pub(super) struct Returned {
    pub(super) gives: Gives,
    /// The positions of the arguments whose buffers it may have.
    pub(super) arguments: Vec<usize>,
    /// The positions of the results that may own its buffer.
    pub(super) lenders: Vec<usize>,
    same_as: Option<usize>,
}

/// By the position of each result that is a memref.
pub(super) type Signature = HashMap<usize, Returned>;

impl Convention {
    pub(super) fn signature(self, plan: &Plan, ownership: &Ownership) -> Signature {
        let positions: HashMap<_, _> = plan.outputs.iter().map(|output| (output.holder, output.position)).collect();
        let returned = |output: &Output| {
            let gives = match (ownership.of(output.holder), self) {
                (Owns::Always, _) => return Returned::default(),
                (Owns::Never, Self::Uniform | Self::Flagged) => Gives::Borrowed,
                (Owns::Sometimes, Self::Flagged) => Gives::Flagged,
                _ => return Returned { gives: Gives::Copied, ..Returned::default() },
            };
            let lenders = plan[output.holder].lenders.iter().map(|lender| positions[lender]).collect();
            Returned { gives, arguments: output.arguments.clone(), lenders, same_as: output.same_as }
        };
        plan.outputs.iter().map(|output| (output.position, returned(output))).collect()
    }
}

/// The signatures of the functions that are done.
pub(super) struct Signatures<'a> {
    calls: &'a CallGraph,
    known: HashMap<Op, Signature>,
}

impl<'a> Signatures<'a> {
    pub(super) fn new(calls: &'a CallGraph) -> Self {
        Self { calls, known: HashMap::new() }
    }

    pub(super) fn insert(&mut self, function: Op, signature: Signature) {
        self.known.insert(function, signature);
    }

    fn known(&self, ir: &Ir, result: Value) -> Option<&Returned> {
        self.known.get(&self.calls.callee(result.defining_op(ir)?)?)?.get(&result.position(ir))
    }

    /// What is known of `result`, a memref that a call gives.
    pub(super) fn result(&self, ir: &Ir, result: Value) -> Cow<'_, Returned> {
        self.known(ir, result).map(Cow::Borrowed).unwrap_or_else(|| {
            let earlier = result.defining_op(ir).map_or(&[][..], |call| &call.results(ir)[..result.position(ir)]);
            let lenders: Vec<_> =
                (0..earlier.len()).filter(|&position| earlier[position].ty(ir).is_memref(ir)).collect();
            let gives = if lenders.is_empty() { Gives::Owned } else { Gives::FirstOfEquals };
            Cow::Owned(Returned { gives, lenders, ..Returned::default() })
        })
    }

    /// The operand whose buffer `result` is certain to have, if it is a call's.
    pub(super) fn returned_operand(&self, ir: &Ir, result: Value) -> Option<Value> {
        let (position, call) = (self.known(ir, result)?.same_as?, result.defining_op(ir)?);
        Some(call.interface::<dyn Call>(ir)?.arguments(ir, call)[position])
    }
}
