//! What callers need to know of a function.

use hashbrown::HashMap;
use tessir_dialects::interfaces::{ArgumentSummary, Function, FunctionSummary, returns};
use tessir_ir_core::{Ir, Op, Region, Type};

use super::contents::ContentFacts;
use super::decide::Decisions;
use super::graph::Graph;
use super::ids::{PlaceId, TensorId};
use super::places::{Places, RootKind};

/// What the signature and its attributes tell. A function with no body may do anything that they do not rule out; one
/// with a body is taken to do nothing else, until its analysis shows more.
pub(super) fn declared_summary(ir: &Ir, op: Op, function: &dyn Function) -> FunctionSummary {
    let (inputs, results) = function.function_type(ir, op).signature(ir).unwrap_or_default();
    let tensors = |types: &[Type]| (0..types.len()).filter(|&at| types[at].is_tensor(ir)).collect::<Vec<_>>();
    let mut summary = FunctionSummary::new(inputs.len(), results.len());
    let is_external = function.body(ir, op).is_none();
    let unknown_results = if is_external { tensors(results) } else { Vec::new() };
    for position in tensors(inputs) {
        let argument = &mut summary.arguments[position];
        (argument.is_read, argument.is_written) = (is_external, is_external);
        let attr = function.argument_attr(ir, op, position, ArgumentSummary::ATTRIBUTE);
        if let Some(stated) = attr.and_then(|attr| ArgumentSummary::from_text(attr.as_str(ir)?)) {
            *argument = stated;
        }
        argument.aliasing_results.clone_from(&unknown_results);
    }
    for &position in unknown_results.iter().skip(1) {
        summary.results[position].aliasing_result = unknown_results.first().copied();
    }
    summary
}

/// Adds to `summary` all that `other` allows, and returns whether that is anything. No equivalence is added.
pub(super) fn widen(summary: &mut FunctionSummary, other: &FunctionSummary) -> bool {
    let before = summary.clone();
    for (argument, other) in summary.arguments.iter_mut().zip(&other.arguments) {
        argument.is_read |= other.is_read;
        argument.is_written |= other.is_written;
        argument.aliasing_results.extend(&other.aliasing_results);
        argument.aliasing_results.sort_unstable();
        argument.aliasing_results.dedup();
    }
    for (position, other) in other.results.iter().enumerate() {
        summary.results[position].is_read_only |= other.is_read_only;
        if let Some(earlier) = other.aliasing_result {
            join_results(summary, earlier, position);
        }
    }
    *summary != before
}

/// Puts two results in one class. Each member names the first of its class.
fn join_results(summary: &mut FunctionSummary, a: usize, b: usize) {
    let [a, b] = [a, b].map(|position| summary.results[position].aliasing_result.unwrap_or(position));
    let (first, second) = (a.min(b), a.max(b));
    for (position, result) in summary.results.iter_mut().enumerate().skip(second).filter(|_| first != second) {
        if result.aliasing_result.unwrap_or(position) == second {
            result.aliasing_result = Some(first);
        }
    }
}

/// Reads the summary of a function off the decisions for its body.
pub(super) struct Summarizer<'s, 'a> {
    pub(super) graph: &'a Graph<'a>,
    pub(super) contents: &'a ContentFacts,
    pub(super) decisions: &'s mut Decisions<'a>,
    pub(super) places: &'s mut Places<'a>,
}

/// A tensor with the root that it lies in, if that is known, and its alias set.
#[derive(Clone, Copy)]
struct Whereabouts {
    position: usize,
    root: Option<PlaceId>,
    set: TensorId,
}

impl Summarizer<'_, '_> {
    pub(super) fn summarize(mut self, body: Region, result_count: usize) -> FunctionSummary {
        let (graph, ir) = (self.graph, self.graph.ir);
        let with_positions = |values: &[_]| -> Vec<(usize, TensorId)> {
            values.iter().enumerate().filter_map(|(position, &value)| Some((position, graph.id(value)?))).collect()
        };
        let arguments = with_positions(body.arguments(ir));
        let exits: Vec<_> = returns(ir, body).map(|exit| with_positions(exit.operands(ir))).collect();
        let mut summary = FunctionSummary::new(body.arguments(ir).len(), result_count);
        let is_written = self.decisions.written_tensors();
        for &(position, id) in &arguments {
            let argument = &mut summary.arguments[position];
            (argument.is_read, argument.is_written) = (self.contents.is_needed(id), is_written[id]);
        }
        self.add_read_only_results(&mut summary, body, &exits);
        self.add_aliases(&mut summary, &arguments, &exits);
        self.add_equivalences(&mut summary, &arguments, &exits);
        summary
    }

    fn add_read_only_results(&mut self, summary: &mut FunctionSummary, body: Region, exits: &[Vec<(usize, TensorId)>]) {
        let (graph, ir) = (self.graph, self.graph.ir);
        let is_argument = |id: TensorId| {
            let value = graph.tensors[id].value;
            value.defining_op(ir).is_none() && value.block(ir) == body.entry(ir)
        };
        let is_foreign = self.decisions.foreign_sets(is_argument);
        for &(position, id) in exits.iter().flatten() {
            let is_new = self.places.root_of(id).kind == RootKind::Fresh;
            summary.results[position].is_read_only |= !is_new && is_foreign[self.decisions.leader(id)];
        }
    }

    fn add_aliases(
        &mut self,
        summary: &mut FunctionSummary,
        arguments: &[(usize, TensorId)],
        exits: &[Vec<(usize, TensorId)>],
    ) {
        let may_overlap = |a: &Whereabouts, b: &Whereabouts| a.root.zip(b.root).is_none_or(|(a, b)| a == b);
        let arguments = self.by_set(arguments);
        for exit in exits {
            let results = self.by_set(exit);
            for set in results.chunk_by(|a, b| a.set == b.set) {
                let from_here = &arguments[arguments.partition_point(|argument| argument.set < set[0].set)..];
                for (count, result) in set.iter().enumerate() {
                    let in_set = from_here.iter().take_while(|argument| argument.set == result.set);
                    for argument in in_set.filter(|argument| may_overlap(argument, result)) {
                        summary.arguments[argument.position].aliasing_results.push(result.position);
                    }
                    for earlier in set[..count].iter().filter(|earlier| may_overlap(earlier, result)) {
                        join_results(summary, earlier.position, result.position);
                    }
                }
            }
        }
        for argument in &mut summary.arguments {
            argument.aliasing_results.sort_unstable();
            argument.aliasing_results.dedup();
        }
    }

    fn by_set(&mut self, tensors: &[(usize, TensorId)]) -> Vec<Whereabouts> {
        let locate = |&(position, id): &(usize, TensorId)| {
            let root = Some(self.places.root_of(id)).filter(|root| root.kind != RootKind::Mixed);
            Whereabouts { position, root: root.map(|root| root.place), set: self.decisions.leader(id) }
        };
        let mut located: Vec<Whereabouts> = tensors.iter().map(locate).collect();
        located.sort_by_key(|it| it.set);
        located
    }

    fn add_equivalences(
        &mut self,
        summary: &mut FunctionSummary,
        arguments: &[(usize, TensorId)],
        exits: &[Vec<(usize, TensorId)>],
    ) {
        let positions: HashMap<PlaceId, usize> =
            arguments.iter().map(|&(position, id)| (self.places.identity(id), position)).collect();
        for (count, exit) in exits.iter().enumerate() {
            for &(position, id) in exit {
                let here = positions.get(&self.places.identity(id)).copied();
                let known = &mut summary.results[position].equivalent_argument;
                *known = here.filter(|_| count == 0 || *known == here);
            }
        }
    }
}
