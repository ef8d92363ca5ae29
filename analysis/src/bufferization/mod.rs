//! Decides which tensor operands can be updated in their own buffers, and which need a copy.
//!
//! ```mlir
//! %new = tensor.insert %x into %t[%i] : tensor<8xf32>
//! %old = tensor.extract %t[%j] : tensor<8xf32>
//! ```
//!
//! The buffer of `%t` must keep its contents from the definition of `%t` to the `tensor.extract`. The insertion would
//! write it within that live range, so it gets a copy. With the two ops swapped, it works in place.
//!
//! Tensors that may share a buffer form an alias set. The invariant is that no write of a set destroys contents that
//! are live in the same set, and an operand is used in place if that still holds afterwards.
//!
//! | step, for each function | module |
//! | --- | --- |
//! | number the ops, and list the tensors and their uses | `timeline`, `graph` |
//! | find which uses need the contents of their tensors | `contents` |
//! | find where in its buffer each tensor lies | `places` |
//! | try each operand in place, by merging alias sets | `order`, `decide`, `sets`, `interference` |
//! | tell the callers what the function does | `summarize` |
//!
//! `docs/bufferization.md` has the whole argument.

mod alias_sets;
mod block_order;
mod contents;
mod copies;
mod decide;
mod graph;
mod ids;
mod interference;
mod intervals;
mod materializations;
mod models;
mod order;
mod places;
mod sets;
mod summaries;
mod summarize;
mod tables;
mod timeline;
mod unit;
mod window;

use std::collections::BTreeSet;

pub use alias_sets::AliasSets;
pub use block_order::block_order;
pub use copies::{Contents, OperandCopy, Reason};
use hashbrown::HashMap;
pub use order::Heuristic;
use tessir_dialects::interfaces::{BufferFacts, Bufferizable, Function, FunctionSummary};
use tessir_ir_core::{Ir, Op, Result, Use, Value};

use self::models::Models;
use self::summaries::{declared_summary, widen};
use self::tables::OperandList;
use self::unit::Outcome;
use crate::CallGraph;

/// What the analysis covers, and how it decides.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct InPlaceOptions {
    /// Whether functions and calls pass buffers. If not, they stay on tensors, and arguments are read-only.
    pub function_boundaries: bool,
    /// Whether a function with unseen callers writes a tensor argument only if that is donated, or is the destination
    /// of a materialization.
    pub protect_arguments: bool,
    /// If not empty, the only dialects whose ops are bufferized.
    pub dialects: Vec<String>,
    /// Whether every write gets a copy.
    pub copy_before_write: bool,
    /// The names of the functions in which every write gets a copy.
    pub unanalysed_functions: Vec<String>,
    /// Whether it is an error if a loop does not keep each carried tensor in one buffer.
    pub require_fixed_carries: bool,
    /// The order of the decisions.
    pub heuristic: Heuristic,
    /// The seed of [`Heuristic::Fuzzer`].
    pub seed: u64,
}

/// The in-place decisions for a module, with the alias sets and function summaries that follow from them.
#[derive(Debug)]
pub struct InPlaceAnalysis {
    models: Models,
    calls: CallGraph,
    protects_arguments: bool,
    summaries: HashMap<Op, FunctionSummary>,
    copies: Vec<OperandCopy>,
    /// The operand of each of `copies`.
    copied_operands: OperandList,
    idle_writes: OperandList,
    alias_sets: AliasSets,
}

impl InPlaceAnalysis {
    /// Analyses all that is within `root`, callees before their callers.
    ///
    /// # Errors
    /// If an operand that must be used in place cannot be, or if the options refuse a loop.
    pub fn new(ir: &Ir, root: Op, options: &InPlaceOptions) -> Result<Self> {
        let mut this = Self {
            models: Models::new(ir, root, options),
            calls: CallGraph::new(ir, root),
            protects_arguments: options.protect_arguments,
            summaries: HashMap::new(),
            copies: Vec::new(),
            copied_operands: OperandList::default(),
            idle_writes: OperandList::default(),
            alias_sets: AliasSets::default(),
        };
        for component in this.calls.components().to_vec() {
            component.functions().iter().for_each(|&function| this.declare(ir, function));
            match component.functions() {
                &[function] if !component.is_recursive() => this.analyse_alone(ir, function, options)?,
                functions => this.analyse_cycle(ir, functions, options)?,
            }
        }
        for other in this.other_units().to_vec() {
            this.analyse_alone(ir, other, options)?;
        }
        Ok(this)
    }

    fn declare(&mut self, ir: &Ir, op: Op) {
        if let Some(function) = op.interface::<dyn Function>(ir)
            && self.models.of(ir, op).is_some()
        {
            self.summaries.insert(op, declared_summary(ir, op, function));
        }
    }

    /// Analyses a unit whose callees are all done.
    fn analyse_alone(&mut self, ir: &Ir, unit: Op, options: &InPlaceOptions) -> Result {
        let mut outcome = unit::analyse(ir, unit, options, &self.models, self)?;
        if let Some((known, mut found)) = self.summaries.get_mut(&unit).zip(outcome.summary.take()) {
            widen(&mut found, known);
            *known = found;
        }
        self.record(outcome);
        Ok(())
    }

    /// Finds the summaries of mutually recursive functions as a least fixed point. Each starts with no reads, writes or
    /// aliases, and a function is analysed again whenever the summary of a callee has grown.
    fn analyse_cycle(&mut self, ir: &Ir, functions: &[Op], options: &InPlaceOptions) -> Result {
        let positions: HashMap<Op, usize> = functions.iter().copied().zip(0..).collect();
        let mut outcomes: Vec<Outcome> = functions.iter().map(|_| Outcome::default()).collect();
        let mut stale: BTreeSet<usize> = (0..functions.len()).collect();
        while let Some(position) = stale.pop_first() {
            let function = functions[position];
            outcomes[position] = unit::analyse(ir, function, options, &self.models, self)?;
            if let Some((known, found)) = self.summaries.get_mut(&function).zip(outcomes[position].summary.as_ref()) {
                let before = known.clone();
                widen(known, found);
                if *known != before {
                    let callers = self.calls.calls_to(function).iter().flat_map(|call| call.ancestors(ir));
                    stale.extend(callers.filter_map(|caller| positions.get(&caller)));
                }
            }
        }
        outcomes.into_iter().for_each(|outcome| self.record(outcome));
        Ok(())
    }

    fn record(&mut self, outcome: Outcome) {
        self.copied_operands.extend(outcome.copies.iter().map(OperandCopy::operand));
        self.copies.extend(outcome.copies);
        self.idle_writes.extend(outcome.idle_writes);
        self.alias_sets.extend(&outcome.memberships);
    }

    /// The model of `op`, unless it has none or the options leave it on tensors.
    pub fn model(&self, ir: &Ir, op: Op) -> Option<&'static dyn Bufferizable> {
        self.models.of(ir, op)
    }

    /// Whether `tensor` becomes a buffer where it is defined.
    pub fn becomes_buffer(&self, ir: &Ir, tensor: Value) -> bool {
        self.models.converts(ir, tensor)
    }

    /// The operands that are not used in place: callees first, and within a function in program order.
    pub fn copies(&self) -> &[OperandCopy] {
        &self.copies
    }

    /// The decision to give the op a new buffer for `operand`; `None` if it is used in place.
    pub fn copy(&self, operand: Use) -> Option<&OperandCopy> {
        self.copied_operands.position(operand).map(|position| &self.copies[position])
    }

    /// Whether the [`stored_operand`](Bufferizable::stored_operand) of `written` need not be stored: it lies where it
    /// is to go, or has no contents.
    pub fn is_idle_write(&self, written: Use) -> bool {
        self.idle_writes.position(written).is_some()
    }

    /// Whether any op needs the contents of `tensor`, itself or through a view, a loop or a call.
    pub fn is_value_read(&self, tensor: Value) -> bool {
        self.alias_sets.membership(tensor).is_some_and(|membership| membership.is_read)
    }

    /// Whether the buffer of `tensor` may be written in place, through `tensor` or through what it is handed on to.
    pub fn is_value_written(&self, tensor: Value) -> bool {
        self.alias_sets.membership(tensor).is_some_and(|membership| membership.is_written)
    }

    /// Which tensors share buffers.
    pub fn alias_sets(&self) -> &AliasSets {
        &self.alias_sets
    }

    /// What `function` does with buffers, if function boundaries are bufferized.
    pub fn summary(&self, function: Op) -> Option<&FunctionSummary> {
        self.summaries.get(&function)
    }

    /// The root and the isolated ops, other than functions, whose regions have been analysed each on its own.
    pub fn other_units(&self) -> &[Op] {
        self.models.other_units()
    }

    /// The calls on which the analysis rests.
    pub fn call_graph(&self) -> &CallGraph {
        &self.calls
    }
}

impl BufferFacts for InPlaceAnalysis {
    fn callee_summary(&self, _: &Ir, call: Op) -> Option<&FunctionSummary> {
        self.summary(self.calls.callee(call)?)
    }

    fn borrows_arguments(&self, function: Op) -> bool {
        self.protects_arguments && self.calls.has_unseen_callers(function)
    }
}
