//! Tiles a group along its axes, for the caches, the threads and the peak of the heap.
//!
//! The loops over tiles go around all members, and the group's private buffers shrink to one tile:
//!
//! ```text
//! scores[h, q, k] = ...                      for h, and each 48 of q:
//! weights[h, q, k] = softmax(scores)    =>       scores[48, k] = ...
//! out[h, q, d] = weights * values                for each few of those rows: scores = softmax(scores)
//!                                                out[h, q.., d] = scores * values
//! ```
//!
//! The invariant is that tiles are independent: each reads only the part of a private buffer that it has written. So
//! they may run in any order and on any thread. `lengths` chooses their sizes, and `scratch` shares their memory.

mod lengths;
mod scratch;

use tessir_ir_core::Context;

use super::graph::{Access, BufferId, Graph, Size, Symbol, Unknown};
use super::group::{Group, Member};
use super::plan::Planned;
use super::tuning::Tuning;

/// The stages of a kernel, within the loops over their tiles.
pub(crate) enum ScheduleTree {
    Stage(Planned),
    /// Runs `body` for each tile. The buffers of each list in `scratch` take turns in one allocation.
    Tiled {
        loops: Vec<TileLoop>,
        scratch: Vec<Vec<BufferId>>,
        body: Vec<ScheduleTree>,
    },
}

/// The loop over the tiles along one axis.
pub(crate) struct TileLoop {
    /// The size of the whole axis.
    pub(crate) size: Size,
    /// The length of a full tile.
    pub(crate) length: i64,
    /// Where the current tile starts.
    pub(crate) start: Symbol,
    /// How long the current tile is, if the last may be shorter than the others.
    pub(crate) extent: Option<Symbol>,
}

impl ScheduleTree {
    /// Runs `body` once.
    pub(crate) fn sequence(body: Vec<Self>) -> Self {
        Self::Tiled { loops: Vec::new(), scratch: Vec::new(), body }
    }

    /// The buffers that exist only within the tree.
    pub(crate) fn scratch(&self) -> Vec<BufferId> {
        match self {
            Self::Stage(_) => Vec::new(),
            Self::Tiled { scratch, body, .. } => {
                scratch.iter().flatten().copied().chain(body.iter().flat_map(Self::scratch)).collect()
            }
        }
    }

    /// All stages, in order.
    pub(crate) fn stages(&self) -> Vec<&Planned> {
        match self {
            Self::Stage(stage) => vec![stage],
            Self::Tiled { body, .. } => body.iter().flat_map(Self::stages).collect(),
        }
    }
}

/// Puts loops over tiles around the members of `group`, if it has several.
pub(super) fn tile(cx: &Context, graph: &mut Graph, group: Group, tuning: &Tuning) -> ScheduleTree {
    let Group { mut members, private } = group;
    if members.len() == 1 {
        return ScheduleTree::Stage(members.remove(0).stage);
    }
    let mut loops = Vec::new();
    for (axis, length) in lengths::tile_lengths(cx, graph, &members, tuning).into_iter().enumerate() {
        loops.extend(strip_mine(graph, &mut members, axis, length, &private));
    }
    let runs = runs_between_products(members);
    let scratch = scratch::share_allocations(graph, &runs, &private);
    let body = runs.into_iter().map(|run| tile_run(graph, run, tuning)).collect();
    ScheduleTree::Tiled { loops, scratch, body }
}

/// Makes one run of the stages between two products. Any other stage is a run by itself.
fn runs_between_products(members: Vec<Member>) -> Vec<Vec<Member>> {
    let is_product = |member: &Member| member.stage.product_rows().is_some();
    let has_product = members.iter().any(is_product);
    let mut runs: Vec<Vec<Member>> = Vec::new();
    for member in members {
        match runs.last_mut() {
            Some(run) if has_product && !is_product(&member) && !is_product(&run[0]) => run.push(member),
            _ => runs.push(vec![member]),
        }
    }
    runs
}

/// Tiles a run once more: its stages take a few rows at a time, which stay in the first-level cache.
fn tile_run(graph: &mut Graph, mut run: Vec<Member>, tuning: &Tuning) -> ScheduleTree {
    if run.len() == 1 {
        return ScheduleTree::Stage(run.remove(0).stage);
    }
    let axis = run[0].axes.len() - 1;
    let rows = lengths::rows_in_first_cache(graph, &run, tuning);
    let mut loops = Vec::new();
    if graph.estimate(&axis_size(&run, axis)) > rows {
        loops.extend(strip_mine(graph, &mut run, axis, rows as i64, &[]));
    }
    let body = run.into_iter().map(|member| ScheduleTree::Stage(member.stage)).collect();
    ScheduleTree::Tiled { loops, scratch: Vec::new(), body }
}

fn axis_size(members: &[Member], axis: usize) -> Size {
    let first = &members[0];
    first.stage.nest.loops[first.axes[axis]].size.clone()
}

/// Restricts the members to a tile of `length` along `axis`, and shrinks the `private` buffers to it.
///
/// Returns the loop over the tiles, unless one tile holds all of the axis.
fn strip_mine(
    graph: &mut Graph,
    members: &mut [Member],
    axis: usize,
    length: i64,
    private: &[BufferId],
) -> Option<TileLoop> {
    let size = axis_size(members, axis);
    if size.fixed().is_some_and(|size| size <= length) {
        return None;
    }
    let start = graph.symbols.alloc(Unknown::OfTile(0));
    let has_partial_tile = size.divided_by(&length.into()).is_none();
    let extent = has_partial_tile.then(|| graph.symbols.alloc(Unknown::OfTile(length)));
    let share_of_work = (length as f64 / graph.estimate(&size)).min(1.0);
    for Member { stage, axes } in members {
        let along = axes[axis];
        for store in stage.nest.stores.iter().filter(|store| private.contains(&store.access.buffer)) {
            let dim = store.access.dim_walked_by(along).expect("an axis walks a dimension of each private buffer");
            graph.buffers[store.access.buffer].shape[dim] = length.into();
        }

        // The loop now counts within the tile, so `start + i` takes the place of `i`.
        let mut loops = stage.nest.loops.clone();
        loops[along].size = extent.map_or(length.into(), Size::from);
        let mut variables = stage.nest.variables();
        variables[along].offset = start.into();
        let in_tile = stage.nest.reindexed(loops, &variables);

        // A private buffer holds only this tile, so its subscripts lose `start` again.
        variables[along].offset = &Size::default() - &start.into();
        let rebase = |access: &Access| {
            if private.contains(&access.buffer) { access.substitute(&variables) } else { access.clone() }
        };
        stage.nest = in_tile.with_accesses(rebase);
        stage.schedule.cycles *= share_of_work;
    }
    Some(TileLoop { size, length, start, extent })
}
