//! Turns subscripts into offsets, and merges the loops that then walk memory as one.
//!
//! ```text
//! b[i, j] = f(a[i, j])    for i < 8, j < 3    =>    b[j] = f(a[j])    for j < 24
//! ```
//!
//! Short rows then fill their vectors. Reduction loops merge only with their neighbours, so the steps keep their order.

use crate::codegen::graph::{Access, Graph, Index, LoopKind, Nest, Node};
use crate::codegen::plan::{Planned, Strategy};

/// The stage with one subscript in each access, its offset; and a second, the column, in a buffer of panels.
///
/// Of two merged loops, the outer keeps one iteration. So the schedule's loops keep their positions.
pub(super) fn flatten(graph: &Graph, stage: &Planned) -> Planned {
    let mut stage = Planned { nest: stage.nest.with_accesses(|access| flat_access(graph, access)), ..stage.clone() };
    while let Some((outer, inner)) = find_merge(&stage) {
        let mut loops = stage.nest.loops.clone();
        loops[inner].size = stage.nest.volume(&[outer, inner]);
        loops[outer].size = 1.into();
        let mut variables = stage.nest.variables();
        variables[outer] = Index::default();
        stage.nest = stage.nest.reindexed(loops, &variables);
    }
    stage
}

pub(super) fn flat_access(graph: &Graph, access: &Access) -> Access {
    let column = graph.buffers[access.buffer].layout.panels.as_ref().map(|panels| access.indices[panels.dim].clone());
    Access { buffer: access.buffer, indices: [graph.offset(access)].into_iter().chain(column).collect() }
}

/// An outer and an inner loop that can be one, and that play the same part in the schedule.
fn find_merge(Planned { nest, schedule, .. }: &Planned) -> Option<(usize, usize)> {
    let parallel = nest.loops_of(LoopKind::Parallel);
    let reductions = nest.loops_of(LoopKind::Reduction);
    let is_row = |position| matches!(&schedule.strategy, Strategy::Tile { rows, .. } if rows.contains(&position));
    let all_pairs = parallel.iter().flat_map(|&outer| parallel.iter().map(move |&inner| (outer, inner)));
    let parallel_pairs = all_pairs.filter(|&(outer, inner)| outer != inner && is_row(outer) == is_row(inner));
    let reduction_pairs = reductions.windows(2).map(|pair| (pair[0], pair[1]));
    let mut candidates = parallel_pairs.chain(reduction_pairs);
    candidates.find(|&(outer, inner)| outer != schedule.vector_loop && continues(nest, outer, inner))
}

/// Whether, in every subscript of `nest`, a step of `outer` goes just as far as all steps of `inner`.
fn continues(nest: &Nest, outer: usize, inner: usize) -> bool {
    let subscripts = nest.accesses().flat_map(|access| &access.indices);
    let indices: Vec<_> = subscripts.chain(nest.body.nodes().iter().filter_map(Node::as_index)).collect();
    let inner_span = |index: &Index| index.step(inner).map(|step| step * &nest.loops[inner].size);
    indices.iter().any(|index| index.step(inner).is_some())
        && indices.iter().all(|index| index.step(outer) == inner_span(index).as_ref())
}
