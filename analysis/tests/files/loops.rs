//! What the loop analyses say of the first function of a file, as text. Ops are named by their lines.

use std::fmt::Write;

use tessir_analysis::access::Accesses;
use tessir_analysis::dependence::{Dependence, common_depth};
use tessir_analysis::fusion::{DependenceGraph, Nest, NodeId, Placement, Strategy};
use tessir_analysis::statistics::NestStatistics;
use tessir_analysis::storage::{Callers, StorageMap};
use tessir_dialects::{affine, func};
use tessir_ir_core::{Block, Ir, Op};

/// The first function of `module`, its body and its storage.
fn first_function(ir: &Ir, module: Op) -> (Op, Block, StorageMap) {
    let function = module.walk(ir).find(|op| op.def(ir) == func::Func::DEF).unwrap();
    let body = function.regions(ir)[0].entry(ir).unwrap();
    (function, body, StorageMap::new(ir, function, &Callers::survey(ir, module)))
}

fn line(ir: &Ir, op: Op) -> u32 {
    op.location(ir).position(ir).unwrap().line()
}

pub fn dependences(ir: &Ir, module: Op) -> String {
    let (function, _, storage) = first_function(ir, module);
    let accesses = Accesses::of(ir, &storage, function);
    let mut text = String::new();
    for (source, target) in accesses.iter().flat_map(|source| accesses.iter().map(move |target| (source, target))) {
        for level in 0..=common_depth(source, target) {
            let Some(dependence) = Dependence::between(source, target, level) else { continue };
            let show = |bound: Option<i64>| bound.map(|bound| bound.to_string()).unwrap_or_default();
            _ = write!(text, "{} -> {} at level {level}:", line(ir, source.op()), line(ir, target.op()));
            for (distance, direction) in dependence.distances().iter().zip(dependence.directions()) {
                _ = write!(text, " {direction:?} [{}, {}]", show(distance.min), show(distance.max));
            }
            text.push('\n');
        }
    }
    text
}

pub fn statistics(ir: &Ir, module: Op) -> String {
    let (_, body, storage) = first_function(ir, module);
    let nest = body.ops(ir).find(|&op| affine::For::cast(ir, op).is_some()).unwrap();
    let statistics = NestStatistics::of(ir, &storage, nest);
    let mut text = format!(
        "bytes {:?}, cost {:?}, with 100 outer trips {:?}\n",
        statistics.footprint_bytes(ir),
        statistics.cost(ir, |_| None),
        statistics.cost(ir, |op| (op == nest).then_some(100)),
    );
    for op in statistics.loops(ir) {
        let kind = statistics.kind(ir, op);
        let trips = statistics.trip_count(op);
        let ops = statistics.op_count(ir, op);
        _ = writeln!(text, "{}: {kind:?}, trips {trips:?}, {ops} ops", line(ir, op));
    }
    text
}

pub fn fusion(ir: &Ir, module: Op) -> String {
    let (_, body, storage) = first_function(ir, module);
    let graph = DependenceGraph::new(ir, &storage, body);
    let mut text = String::new();
    for node in graph.nodes() {
        for (earlier, edge) in graph.predecessors(node) {
            _ = writeln!(text, "{} -> {}: {edge:?}", line(ir, graph.op(earlier)), line(ir, graph.op(node)));
        }
        text.extend(graph.nest(node).map(|nest| describe_nest(ir, nest)));
    }
    graph.candidate_pairs().fold(text, |text, pair| text + &describe_pair(ir, &graph, pair))
}

fn describe_nest(ir: &Ir, nest: &Nest) -> String {
    let counts: Vec<_> =
        nest.storages().map(|storage| (nest.loads(storage).len(), nest.stores(storage).len())).collect();
    format!("{}: cost {}, loads and stores {counts:?}\n", line(ir, nest.root()), nest.cost())
}

fn describe_pair(ir: &Ir, graph: &DependenceGraph, pair @ (first, second): (NodeId, NodeId)) -> String {
    let lines = |ops: &[Op]| ops.iter().map(|&op| line(ir, op)).collect::<Vec<_>>();
    let placement = match graph.placement(ir, first, second) {
        Ok(Placement::Hoist(ops)) => format!("hoist {:?}", lines(&ops)),
        Ok(Placement::Sink(ops)) => format!("sink {:?}", lines(&ops)),
        Err(refusal) => refusal.to_string(),
    };
    let mut text = format!(
        "produced buffers: {}\nfirst dependent {:?}, last dependence {:?}\nplacement: {placement}\ndeepest: {:?}\n",
        graph.nest(first).unwrap().produced_for(graph.nest(second).unwrap()).count(),
        lines(graph.first_dependent_between(ir, first, second).as_slice()),
        lines(graph.last_dependence_between(ir, first, second).as_slice()),
        graph.deepest_legal_depth(ir, pair).ok(),
    );
    for (strategy, depth) in [(Strategy::ProducerConsumer, 1), (Strategy::Sibling, 1), (Strategy::Generic, 2)] {
        let outcome = graph.can_fuse(ir, pair, strategy, depth).map_or_else(
            |refusal| refusal.to_string(),
            |fusion| format!("{:?}, cost {}", fusion.slice().coverage(), fusion.slice().cost()),
        );
        let backwards = graph.can_fuse(ir, (second, first), strategy, depth).map(|fusion| fusion.nests());
        assert_eq!(backwards, graph.can_fuse(ir, pair, strategy, depth).map(|_| pair));
        _ = writeln!(text, "{strategy:?} at depth {depth}: {outcome}");
    }
    text
}
