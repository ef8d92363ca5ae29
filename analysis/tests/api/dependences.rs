//! Dependences and the dependence graph of random loops, against enumeration.

use std::collections::HashSet;

use fastrand::Rng;
use tessir_analysis::access::Accesses;
use tessir_analysis::dependence::Dependence;
use tessir_analysis::fusion::{DependenceGraph, NodeId};
use tessir_analysis::presburger::Bounds;
use tessir_analysis::storage::{Callers, StorageMap};
use tessir_dialects::func;
use tessir_ir_core::Context;
use xtask::filetest::parse;
use xtask::programs::{Family, seeds};

use crate::first_function;

type Iteration = [i64; 2];

/// A subscript in `%i` and `%j`, as text and as a function.
fn random_subscript(rng: &mut Rng) -> (String, impl Fn(Iteration) -> i64 + use<>) {
    let a = rng.i64(-2..4);
    let b = rng.i64(-2..4);
    let c = rng.i64(20..26);
    let divisor = rng.i64(2..5);
    let form = rng.u32(..4);
    let sum = format!("%i * {a} + %j * {b} + {c}");
    let text = match form {
        0 => format!("({sum}) floordiv {divisor}"),
        1 => format!("({sum}) mod {divisor} + 20"),
        _ => sum,
    };
    let value = move |[i, j]: Iteration| match (form, a * i + b * j + c) {
        (0, sum) => sum.div_euclid(divisor),
        (1, sum) => sum.rem_euclid(divisor) + 20,
        (_, sum) => sum,
    };
    (text, value)
}

/// The bounds on each distance from `source` to `target` among the pairs that `level` carries.
fn enumerated(
    iterations: &[Iteration],
    source: impl Fn(Iteration) -> i64,
    target: impl Fn(Iteration) -> i64,
    level: usize,
) -> Option<Vec<Bounds>> {
    let pairs = iterations.iter().flat_map(|&from| iterations.iter().map(move |&to| (from, to)));
    let distances: Vec<Iteration> = pairs
        .filter(|&(from, to)| source(from) == target(to) && from[..level] == to[..level] && from[level] < to[level])
        .map(|(from, to)| [to[0] - from[0], to[1] - from[1]])
        .collect();
    let along = |axis: usize| distances.iter().map(move |distance| distance[axis]);
    (!distances.is_empty())
        .then(|| (0..2).map(|axis| Bounds { min: along(axis).min(), max: along(axis).max() }).collect())
}

#[test]
fn distances_match_enumeration() {
    let cx = Context::new(tessir_analysis::registry());
    let mut dependent = 0;
    for seed in seeds(100) {
        let rng = &mut Rng::with_seed(seed);
        let start = rng.i64(0..3);
        let step = rng.usize(1..4);
        let slant = rng.i64(0..2);
        let (stored, store) = random_subscript(rng);
        let (loaded, load) = random_subscript(rng);
        let text = format!(
            "func.func @f(%a: memref<64xi32>, %x: i32) {{
              affine.for %i = 0 to 5 {{
                affine.for %j = {start} to affine_map<(i) -> (i * {slant} + 3)>(%i) step {step} {{
                  affine.store %x, %a[{stored}] : memref<64xi32>
                  %y = affine.load %a[{loaded}] : memref<64xi32>
                }}
              }}
              return
            }}"
        );
        let iterations: Vec<_> =
            (0..5).flat_map(|i| (start..i * slant + 3).step_by(step).map(move |j| [i, j])).collect();
        let (ir, module) = parse(&cx, &text);
        let (function, _, storage) = first_function(&ir, module);
        let accesses = Accesses::of(&ir, &storage, function);
        let [write, read] = accesses.iter().as_slice() else { panic!("{text}") };
        let found = |source, target, level| Some(Dependence::between(source, target, level)?.distances().to_vec());
        for level in 0..2 {
            assert_eq!(found(write, read, level), enumerated(&iterations, &store, &load, level), "{text}");
            assert_eq!(found(read, write, level), enumerated(&iterations, &load, &store, level), "{text}");
            assert_eq!(found(write, write, level), enumerated(&iterations, &store, &store, level), "{text}");
            dependent += usize::from(found(write, read, level).is_some());
        }
        assert_eq!(found(write, read, 2).is_some(), iterations.iter().any(|&at| store(at) == load(at)), "{text}");
        assert_eq!(found(read, write, 2), None, "{text}");
    }
    assert!(dependent > 0);
}

fn ancestors(graph: &DependenceGraph, node: NodeId) -> HashSet<NodeId> {
    let mut found = HashSet::new();
    let mut pending = vec![node];
    while let Some(node) = pending.pop() {
        pending.extend(graph.predecessors(node).into_iter().map(|(earlier, _)| earlier).filter(|&it| found.insert(it)));
    }
    found
}

#[test]
fn the_graph_has_a_path_for_each_conflict() {
    let cx = Context::new(tessir_analysis::registry());
    let mut conflicts = 0;
    for seed in seeds(10) {
        let (ir, module) = parse(&cx, &Family::Affine.program(seed));
        let storage = StorageMap::new(&ir, module, &Callers::survey(&ir, module));
        let functions = module.walk(&ir).filter(|op| op.def(&ir) == func::Func::DEF);
        for body in functions.filter_map(|function| function.regions(&ir)[0].entry(&ir)) {
            let graph = DependenceGraph::new(&ir, &storage, body);
            let nodes: Vec<_> = graph.nodes().map(|node| (node, Accesses::of(&ir, &storage, graph.op(node)))).collect();
            for (position, (later, own)) in nodes.iter().enumerate() {
                let ancestors = ancestors(&graph, *later);
                for (earlier, theirs) in &nodes[..position] {
                    let mut pairs = own.iter().flat_map(|a| theirs.iter().map(move |b| (a, b)));
                    if pairs.any(|(a, b)| a.storage() == b.storage() && (a.writes() || b.writes())) {
                        assert!(ancestors.contains(earlier), "seed {seed}");
                        conflicts += 1;
                    }
                }
            }
        }
    }
    assert!(conflicts > 0);
}
