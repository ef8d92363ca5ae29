//! Reads the summary of a function off the decisions for its body.
//!
//! ```mlir
//! func.func @set(%t: tensor<8xf32>, %x: f32, %i: index) -> tensor<8xf32> {
//!   %new = tensor.insert %x into %t[%i] : tensor<8xf32>
//!   return %new : tensor<8xf32>
//! }
//! ```
//!
//! With the insertion in place, argument 0 is read and written, and result 0 is equivalent to it.

use hashbrown::HashMap;
use tessir_dialects::interfaces::{Function, FunctionSummary, Storage, returns};
use tessir_ir_core::{Op, Value};

use super::contents::ContentFacts;
use super::decide::{Decisions, reaching_in_place};
use super::graph::Graph;
use super::ids::{PlaceId, TensorId};
use super::places::{Root, RootKind};
use super::summaries::{flatten_results, join_results};

/// A tensor that a function takes or returns, and where it lies.
#[derive(Clone, Copy)]
struct Passed {
    position: usize,
    tensor: TensorId,
    /// The leader of its alias set.
    set: TensorId,
    root: Root,
    place: PlaceId,
}

impl Passed {
    /// The tensors among `values`, sorted by their sets and then by their roots.
    fn all(graph: &Graph, decisions: &mut Decisions, values: &[Value]) -> Vec<Self> {
        let Decisions { leaders, places, .. } = decisions;
        let locate = |(position, &value): (usize, &Value)| {
            let tensor = graph.id(value)?;
            let root = places.root_of(tensor);
            let place = places.identity(tensor);
            Some(Self { position, tensor, set: leaders[tensor], root, place })
        };
        let mut all: Vec<Self> = values.iter().enumerate().filter_map(locate).collect();
        all.sort_by_key(|passed| (passed.set, passed.root.place));
        all
    }

    /// Whether two tensors of one set may share a buffer.
    fn may_overlap(&self, other: &Self) -> bool {
        self.root == other.root || self.root.kind == RootKind::Mixed || other.root.kind == RootKind::Mixed
    }
}

/// The summary of the function `op`, if that has a body.
pub(super) fn summarize(
    graph: &Graph,
    contents: &ContentFacts,
    decisions: &mut Decisions,
    op: Op,
    function: &dyn Function,
) -> Option<FunctionSummary> {
    let ir = graph.ir;
    let body = function.body(ir, op)?;
    let (inputs, results) = function.function_type(ir, op).signature(ir)?;
    let mut summary = FunctionSummary::new(inputs.len(), results.len());
    let arguments = Passed::all(graph, decisions, body.arguments(ir));
    let is_destination = reaching_in_place(graph, &decisions.conflicts, |operand| operand.is_materialization);
    for &Passed { position, tensor, .. } in &arguments {
        let argument = &mut summary.arguments[position];
        argument.is_read = contents.is_needed(tensor);
        argument.is_written = decisions.is_written[tensor];
        argument.is_destination = is_destination[tensor];
    }
    let is_foreign = foreign_sets(graph, decisions, &arguments);
    let positions: HashMap<PlaceId, usize> = arguments.iter().map(|it| (it.place, it.position)).collect();
    for (count, exit) in returns(ir, body).enumerate() {
        let returned = Passed::all(graph, decisions, exit.operands(ir));
        for &Passed { position, set, root, place, .. } in &returned {
            let result = &mut summary.results[position];
            let argument = positions.get(&place).copied();
            result.is_read_only |= root.kind != RootKind::Fresh && is_foreign[set];
            let all_returns_agree = count == 0 || result.equivalent_argument == argument;
            result.equivalent_argument = if all_returns_agree { argument } else { None };
        }
        add_aliases(&mut summary, &arguments, &returned);
    }
    for argument in &mut summary.arguments {
        argument.aliasing_results.sort_unstable();
        argument.aliasing_results.dedup();
    }
    flatten_results(&mut summary);
    Some(summary)
}

/// For each leader, whether its set has a buffer that is neither new nor one that the caller has passed.
fn foreign_sets(graph: &Graph, decisions: &Decisions, arguments: &[Passed]) -> Vec<bool> {
    let mut is_foreign = vec![false; graph.tensors.len()];
    // The arguments are defined first.
    for (count, &id) in graph.order.iter().enumerate() {
        let storage = graph.tensors[id].storage;
        if storage == Storage::ReadOnly || (storage == Storage::Borrowed && count >= arguments.len()) {
            is_foreign[decisions.leaders[id]] = true;
        }
    }
    is_foreign
}

/// Notes, for the tensors of one return, which arguments and which of each other they may overlap.
fn add_aliases(summary: &mut FunctionSummary, arguments: &[Passed], returned: &[Passed]) {
    for results in returned.chunk_by(|a, b| a.set == b.set) {
        let set = results[0].set;
        let in_set = arguments.partition_point(|it| it.set < set)..arguments.partition_point(|it| it.set <= set);
        for result in results {
            for argument in arguments[in_set.clone()].iter().filter(|argument| argument.may_overlap(result)) {
                summary.arguments[argument.position].aliasing_results.push(result.position);
            }
        }
        // A mixed root may overlap all the others, which puts them in one class. Otherwise each root is a class.
        let has_mixed_root = results.iter().any(|result| result.root.kind == RootKind::Mixed);
        for pair in results.windows(2).filter(|pair| has_mixed_root || pair[0].root == pair[1].root) {
            join_results(summary, pair[0].position, pair[1].position);
        }
    }
}
