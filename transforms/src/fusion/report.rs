//! What fusion tells of its decisions, and of the nests that it leaves.

use hashbrown::{HashMap, HashSet};
use serde::Serialize;
use tessir_analysis::fusion::{Coverage, DependenceGraph, Edge, Nest, NodeId, Refusal, Slice};
use tessir_analysis::statistics::{LoopKind, NestStatistics};
use tessir_analysis::storage::StorageMap;
use tessir_dialects::{affine, scf};
use tessir_ir_core::pass::{Log, Topic};
use tessir_ir_core::{Block, Diagnostic, Ir, Op};

use crate::loops::rewrite::with_dependence;

pub(super) fn fusion(ir: &Ir, first: &Nest, second: &Nest, slice: &Slice, log: &mut Log) {
    tracing::debug!(depth = slice.depth(), "fused two nests");
    log.count("fused-nests", 1);
    log.passed(|| {
        let message = format!("fused at depth {}{}: {}", slice.depth(), manner(slice), savings(first, second, slice));
        Diagnostic::remark(second.root().location(ir), message).with_note(first.root().location(ir), "with this nest")
    });
}

fn manner(slice: &Slice) -> &'static str {
    match slice.coverage() {
        Coverage::Partial => ", without the iterations that nothing reads",
        Coverage::Repeated => ", recomputing the producer",
        _ if slice.is_guarded() => " under a guard",
        _ => "",
    }
}

fn savings(first: &Nest, second: &Nest, slice: &Slice) -> String {
    let removed = slice.removed_loops();
    let loops = if removed == 1 { "loop" } else { "loops" };
    let before = first.cost() + second.cost();
    format!("{removed} {loops} fewer, and about {:.0} ops run in place of {before:.0}", slice.cost())
}

/// Gives the last reason for each pair of nests that is still apart.
pub(super) fn refusals(ir: &Ir, graph: &DependenceGraph, reasons: Vec<((NodeId, NodeId), Refusal)>, log: &mut Log) {
    let mut seen = HashSet::new();
    let mut last = Vec::new();
    for ((first, second), refusal) in reasons.into_iter().rev() {
        let first = graph.op(first);
        let second = graph.op(second);
        if first != second && seen.insert((first, second)) {
            last.push((first, second, refusal));
        }
    }
    for (first, second, refusal) in last.into_iter().rev() {
        let remark = Diagnostic::remark(second.location(ir), format!("not fused: {refusal}"))
            .with_note(first.location(ir), "with this nest");
        log.missed(|| match refusal {
            Refusal::BlockDependence(op) if op == first => {
                remark.with_note(op.location(ir), "whose result the second uses")
            }
            Refusal::BlockDependence(op) => remark.with_note(op.location(ir), "this is the op"),
            Refusal::FusionDependence { earlier, later } => with_dependence(ir, remark, earlier, later),
            _ => remark,
        });
    }
}

/// Tells of each `scf.for` of `block` that stands beside another loop and holds none that fusion looks at.
pub(super) fn skipped_loops(ir: &Ir, block: Block, log: &mut Log) {
    let is_loop = |op: &Op| [affine::For::DEF, scf::For::DEF].contains(&op.def(ir));
    if !log.wants(Topic::Remarks) || block.ops(ir).filter(is_loop).nth(1).is_none() {
        return;
    }
    for skipped in block.ops(ir).filter_map(|op| scf::For::cast(ir, op)) {
        if skipped.body(ir).ops(ir).all(|op| affine::For::cast(ir, op).is_none()) {
            log.missed(|| {
                Diagnostic::remark(skipped.location(ir), "not fused: only 'affine.for' has bounds that can be compared")
            });
        }
    }
}

/// An op of a dependence graph in the JSON report.
#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct NodeReport {
    op: String,
    line: Option<u32>,
    predecessors: Vec<EdgeReport>,
}

#[derive(Serialize)]
struct EdgeReport {
    /// A position in the list of nodes.
    node: usize,
    kind: Edge,
}

pub(super) fn graph(ir: &Ir, graph: &DependenceGraph) -> Vec<NodeReport> {
    let positions: HashMap<NodeId, usize> = graph.nodes().zip(0..).collect();
    let report = |node| {
        let edges =
            graph.predecessors(node).into_iter().map(|(node, kind)| EdgeReport { node: positions[&node], kind });
        let op = graph.op(node);
        NodeReport { op: op.name(ir).into(), line: line_of(ir, op), predecessors: edges.collect() }
    };
    graph.nodes().map(report).collect()
}

fn line_of(ir: &Ir, op: Op) -> Option<u32> {
    op.location(ir).position(ir).map(|position| position.line())
}

/// An outermost `affine.for` in the JSON report. What is not constant is `null`.
#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct NestReport {
    cost: Option<u64>,
    footprint_bytes: Option<u64>,
    loops: Vec<LoopReport>,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct LoopReport {
    line: Option<u32>,
    depth: usize,
    trip_count: Option<u64>,
    ops: usize,
    kind: LoopKind,
}

pub(super) fn nests(ir: &Ir, storage: &StorageMap, root: Op) -> Vec<NestReport> {
    let is_nest = |op| affine::For::cast(ir, op).is_some();
    let report = |nest: Op| {
        let statistics = NestStatistics::of(ir, storage, nest);
        let loops = statistics.loops(ir).map(|op| LoopReport {
            line: line_of(ir, op),
            depth: op.ancestors(ir).filter(|&outer| statistics.accesses().is_loop(outer)).count(),
            trip_count: statistics.trip_count(op),
            ops: statistics.op_count(ir, op),
            kind: statistics.kind(ir, op),
        });
        NestReport {
            cost: statistics.cost(ir, |_| None),
            footprint_bytes: statistics.footprint_bytes(ir),
            loops: loops.collect(),
        }
    };
    root.walk_where(ir, |op| !is_nest(op)).filter(|&op| is_nest(op)).map(report).collect()
}
