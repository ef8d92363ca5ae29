//! Turns subscripts into offsets, and merges the loops that then walk memory as one.

use crate::codegen::graph::{Access, Graph, Index, LoopKind, Node};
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

fn find_merge(Planned { nest, schedule, .. }: &Planned) -> Option<(usize, usize)> {
    let parallel = nest.loops_of(LoopKind::Parallel);
    let reductions = nest.loops_of(LoopKind::Reduction);
    let is_row = |position| matches!(&schedule.strategy, Strategy::Tile { rows, .. } if rows.contains(&position));
    let pairs = parallel.iter().flat_map(|&outer| parallel.iter().map(move |&inner| (outer, inner)));
    let pairs = pairs.filter(|&(outer, inner)| outer != inner && is_row(outer) == is_row(inner));
    let in_order = reductions.windows(2).map(|pair| (pair[0], pair[1]));
    let counters =
        nest.body.nodes().iter().filter_map(|node| if let Node::Index(index) = node { Some(index) } else { None });
    let indices: Vec<_> = nest.accesses().flat_map(|access| &access.indices).chain(counters).collect();
    pairs.chain(in_order).find(|&(outer, inner)| {
        let continues =
            |index: &&Index| index.step(outer).cloned() == index.step(inner).map(|step| step * &nest.loops[inner].size);
        outer != schedule.vector_loop
            && indices.iter().any(|index| index.step(inner).is_some())
            && indices.iter().all(continues)
    })
}
