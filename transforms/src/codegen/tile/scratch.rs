//! Lets the private buffers of a group share allocations, so that a tile touches less memory.
//!
//! It is a linear scan over the stages. A new buffer goes in the place of one that its stage reads for the last time
//! and can overwrite element by element, or else in the place of a dead one.

use std::ops::RangeInclusive;

use hashbrown::HashMap;

use crate::codegen::graph::{BufferId, Graph};
use crate::codegen::group::Member;
use crate::codegen::plan::{Planned, Strategy};

/// A buffer takes the place of a dead one only if the ratio of their lengths is within this range.
const SIMILAR_LENGTHS: RangeInclusive<f64> = 0.125..=8.0;

/// For each allocation, the `private` buffers that take turns in it.
pub(super) fn share_allocations(graph: &Graph, runs: &[Vec<Member>], private: &[BufferId]) -> Vec<Vec<BufferId>> {
    let mut last_reader = HashMap::new();
    for (position, member) in runs.iter().flatten().enumerate() {
        last_reader.extend(member.stage.nest.buffers_read().map(|buffer| (buffer, position)));
    }
    let length = |buffer: BufferId| graph.estimate(&graph.buffers[buffer].length());

    let mut allocations: Vec<Vec<BufferId>> = Vec::new();
    let mut run_start = 0;
    for run in runs {
        for (position, Member { stage, .. }) in (run_start..).zip(run) {
            for new in stage.nest.buffers_written() {
                if !private.contains(&new) || allocations.iter().flatten().any(|&placed| placed == new) {
                    continue;
                }
                let is_overwritten = |old| last_reader[&old] == position && can_overwrite(graph, stage, old);
                // The stages of a run alternate, so a buffer that dies within the run still holds rows for later.
                let is_free =
                    |old| last_reader[&old] < run_start && SIMILAR_LENGTHS.contains(&(length(old) / length(new)));
                let reused = find_allocation(graph, &allocations, new, is_overwritten)
                    .or_else(|| find_allocation(graph, &allocations, new, is_free));
                match reused {
                    Some(allocation) => allocations[allocation].push(new),
                    None => allocations.push(vec![new]),
                }
            }
        }
        run_start += run.len();
    }
    allocations
}

/// The first allocation whose latest buffer has the element type of `new`, and may be replaced.
fn find_allocation(
    graph: &Graph,
    allocations: &[Vec<BufferId>],
    new: BufferId,
    may_replace: impl Fn(BufferId) -> bool,
) -> Option<usize> {
    let mut latest = allocations.iter().map(|buffers| buffers[buffers.len() - 1]);
    latest.position(|old| graph.buffers[old].element == graph.buffers[new].element && may_replace(old))
}

/// Whether `stage` writes all of its result, and each element just where it reads one of `input`.
fn can_overwrite(graph: &Graph, stage: &Planned, input: BufferId) -> bool {
    let [store] = &stage.nest.stores[..] else { return false };
    let output = &graph.buffers[store.access.buffer];
    let is_alike = output.shape == graph.buffers[input].shape && output.layout == graph.buffers[input].layout;
    // By estimates, as the loop of a tile that may be partial has a symbol for its size.
    let is_whole = store.access.indices.iter().zip(&output.shape).all(|(index, size)| {
        let spans_dim = |position: usize| graph.estimate(&stage.nest.loops[position].size) == graph.estimate(size);
        size.is(1) || index.as_loop().is_some_and(spans_dim)
    });
    let reads_where_it_writes = stage.nest.loads_of(input).all(|load| load.indices == store.access.indices);
    matches!(stage.schedule.strategy, Strategy::Map) && is_alike && is_whole && reads_where_it_writes
}
