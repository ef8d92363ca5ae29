//! The analysis of one unit: a function, or the regions of another op that is isolated from above, such as a module.

use hashbrown::HashMap;
use tessir_dialects::interfaces::{BufferFacts, Function, FunctionSummary};
use tessir_ir_core::{Ir, Op, Result, SideTable, Use, Value};

use super::InPlaceOptions;
use super::alias_sets::Membership;
use super::contents::ContentFacts;
use super::copies::{OperandCopy, Reason};
use super::decide::{Decisions, Writes, decide};
use super::graph::Graph;
use super::ids::{OperandId, PlaceId, TensorId};
use super::models::Models;
use super::order::decision_order;
use super::places::{Places, Reshapes};
use super::summarize::summarize;

/// All that is found for one unit.
#[derive(Default)]
pub(super) struct Outcome {
    pub(super) copies: Vec<OperandCopy>,
    pub(super) idle_writes: Vec<Use>,
    pub(super) memberships: Vec<Membership>,
    /// Only for a function with tensors.
    pub(super) summary: Option<FunctionSummary>,
}

pub(super) fn analyse(
    ir: &Ir,
    unit: Op,
    options: &InPlaceOptions,
    models: &Models,
    facts: &dyn BufferFacts,
) -> Result<Outcome> {
    let _span = tracing::debug_span!("in-place analysis", function = unit.symbol_name(ir)).entered();
    let graph = &Graph::new(ir, unit, models, facts);
    if graph.tensors.is_empty() {
        return Ok(Outcome::default());
    }
    let contents = &ContentFacts::new(graph);
    let writes = writes_of(ir, unit, options);
    let decisions = &mut decide(graph, contents, decision_order(graph, options.heuristic, options.seed), writes)?;
    if options.require_fixed_carries && writes == Writes::Analysed {
        require_fixed_carries(graph, decisions)?;
    }
    let is_bufferized = models.of(ir, unit).is_some();
    let function = if is_bufferized { unit.interface::<dyn Function>(ir) } else { None };
    Ok(Outcome {
        copies: copies(graph, contents, decisions, models),
        idle_writes: idle_writes(graph, contents, decisions),
        memberships: memberships(graph, contents, decisions),
        summary: function.and_then(|function| summarize(graph, contents, decisions, unit, function)),
    })
}

fn writes_of(ir: &Ir, unit: Op, options: &InPlaceOptions) -> Writes {
    let is_listed = |name: &str| options.unanalysed_functions.iter().any(|listed| listed == name);
    if options.copy_before_write || unit.symbol_name(ir).is_some_and(is_listed) {
        Writes::Copied
    } else {
        Writes::Analysed
    }
}

/// Fails if a loop yields another buffer than it received, as MLIR does by default.
fn require_fixed_carries(graph: &Graph, decisions: &Decisions) -> Result {
    let mut places = Places::new(graph, Reshapes::AreViews, |id| decisions.conflicts[id].is_some());
    let located: HashMap<Value, _> = graph.order.iter().map(|&id| (graph.tensors[id].value, places.of(id))).collect();
    let are_equivalent = |a, b| located.get(&a).zip(located.get(&b)).is_some_and(|(&a, &b)| places.coincide(a, b));
    let mut users = graph.operands.chunk_by(|a, b| a.at.user() == b.at.user()).map(|operands| operands[0].at.user());
    users.try_for_each(|user| graph.model_of(user).require_fixed_carries(graph.ir, user, &are_equivalent))
}

fn copies(graph: &Graph, contents: &ContentFacts, decisions: &Decisions, models: &Models) -> Vec<OperandCopy> {
    let ir = graph.ir;
    let is_filled =
        |tensor: Value| tensor.defining_op(ir).and_then(|op| models.of(ir, op)?.filler(ir, tensor)).is_some();
    let copy = |id: OperandId| {
        let reason = Reason::of(graph, decisions.conflicts[id]?);
        Some(OperandCopy::new(graph, contents, id, reason, is_filled))
    };
    graph.operand_ids().filter_map(copy).inspect(|copy| tracing::debug!(?copy, "out of place")).collect()
}

/// The writes that would store a tensor where it already is, or one with no contents.
fn idle_writes(graph: &Graph, contents: &ContentFacts, decisions: &mut Decisions) -> Vec<Use> {
    let Decisions { conflicts, places, .. } = decisions;
    let is_idle = |&id: &OperandId| {
        graph.operands[id].stored.is_some_and(|stored| {
            let source = places.of(stored);
            let target = places.of_part(id);
            !contents.is_initialized(stored) || (conflicts[id].is_none() && places.coincide(source, target))
        })
    };
    graph.operand_ids().filter(is_idle).map(|id| graph.operands[id].at).collect()
}

fn memberships(graph: &Graph, contents: &ContentFacts, decisions: &mut Decisions) -> Vec<Membership> {
    let mut first_of_set = vec![None; graph.tensors.len()];
    let mut first_at_place = SideTable::<PlaceId, Option<Value>>::default();
    let membership = |&id: &TensorId| {
        let tensor = graph.tensors[id].value;
        Membership {
            tensor,
            aliasing: *first_of_set[decisions.leaders[id]].get_or_insert(tensor),
            equivalent: *first_at_place[decisions.places.identity(id)].get_or_insert(tensor),
            is_read: contents.is_needed(id),
            is_written: decisions.is_written[id],
        }
    };
    graph.order.iter().map(membership).collect()
}
