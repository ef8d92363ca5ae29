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

use hashbrown::HashMap;
use tessir_ir_core::Context;

use super::fuse::buffers_read;
use super::graph::{Access, BufferId, Graph, LoopKind, Size, Symbol, Unknown};
use super::group::{AMPLE_ROWS, Group, Member, shared_bytes};
use super::plan::{Planned, Strategy};
use super::tuning::Tuning;

/// About how many bytes stages without products touch for each of their points.
const BYTES_PER_POINT: f64 = 16.0;

/// A product with less than this share of a group's time has no say in the size of the tiles.
const MINOR_SHARE: f64 = 0.1;

/// What a kernel does.
pub(crate) enum Step {
    Stage(Planned),
    /// Runs `body` for each tile. The buffers of each list in `scratch` take turns in one allocation.
    Tiled {
        strips: Vec<Strip>,
        scratch: Vec<Vec<BufferId>>,
        body: Vec<Step>,
    },
}

/// The tiles along one axis.
pub(crate) struct Strip {
    pub(crate) size: Size,
    pub(crate) length: i64,
    /// Where the current tile starts.
    pub(crate) start: Symbol,
    /// How long the current tile is, if the last may be shorter than the others.
    pub(crate) extent: Option<Symbol>,
}

impl Step {
    /// The steps one after the other.
    pub(crate) fn sequence(body: Vec<Self>) -> Self {
        Self::Tiled { strips: Vec::new(), scratch: Vec::new(), body }
    }

    /// The buffers that exist only within the step.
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

pub(super) fn tile(cx: &Context, graph: &mut Graph, Group { mut members, private }: Group, tuning: &Tuning) -> Step {
    if members.len() == 1 {
        return Step::Stage(members.remove(0).stage);
    }
    let has_product = members.iter().any(|member| member.stage.product_rows().is_some());
    let lengths = tile_lengths(cx, graph, &members, tuning);
    let mut strips = Vec::new();
    for (axis, length) in lengths.into_iter().enumerate() {
        strips.extend(cut(graph, &mut members, axis, length, &private));
    }
    let mut runs: Vec<Vec<Member>> = Vec::new();
    for member in members {
        let is_plain = |member: &Member| member.stage.product_rows().is_none();
        match runs.last_mut() {
            Some(run) if has_product && is_plain(&member) && is_plain(&run[0]) => run.push(member),
            _ => runs.push(vec![member]),
        }
    }
    let scratch = share_scratch(graph, &runs, &private);
    Step::Tiled { strips, scratch, body: runs.into_iter().map(|run| tile_run(graph, run, tuning)).collect() }
}

/// The stages between two products take a few rows at a time, which stay in the first-level cache.
fn tile_run(graph: &mut Graph, mut run: Vec<Member>, tuning: &Tuning) -> Step {
    if run.len() == 1 {
        return Step::Stage(run.remove(0).stage);
    }
    let axis = run[0].axes.len() - 1;
    let length = rows_in_first_cache(graph, &run, tuning) as i64;
    let is_short = graph.estimate(&axis_size(&run, axis)) <= length as f64;
    let strips = if is_short { None } else { cut(graph, &mut run, axis, length, &[]) };
    let body = run.into_iter().map(|member| Step::Stage(member.stage)).collect();
    Step::Tiled { strips: strips.into_iter().collect(), scratch: Vec::new(), body }
}

fn axis_size(members: &[Member], axis: usize) -> Size {
    members[0].stage.nest.loops[members[0].axes[axis]].size.clone()
}

/// How many points of the axes `members` can work on within the first-level cache. Its tiles of registers fit too.
fn rows_in_first_cache(graph: &Graph, members: &[Member], tuning: &Tuning) -> f64 {
    let points_of_row = |Member { stage, axes }: &Member| {
        graph.points(&stage.nest, &(0..stage.nest.loops.len()).filter(|at| !axes.contains(at)).collect::<Vec<_>>())
    };
    let bytes = members.iter().map(points_of_row).fold(1.0, f64::max) * BYTES_PER_POINT;
    let least = members.iter().map(|member| member.stage.tile_rows()).max().unwrap_or(1);
    ((tuning.l1_bytes() / bytes) as u64 + 1).next_power_of_two().div_ceil(2).max(least as u64) as f64
}

/// The length of a tile along each axis. Inner axes are taken whole until the tile has the rows that it wants.
fn tile_lengths(cx: &Context, graph: &Graph, members: &[Member], tuning: &Tuning) -> Vec<i64> {
    let products = || members.iter().filter_map(|member| Some((member, member.stage.product_rows()?)));
    let cycles: f64 = members.iter().map(|member| member.stage.schedule.cycles).sum();
    let rows_wanted = |(Member { stage, axes }, rows): (&Member, &[usize])| {
        let whole: Vec<_> =
            stage.nest.loops_of(LoopKind::Parallel).into_iter().filter(|at| !axes.contains(at)).collect();
        let whole_rows: Vec<_> = whole.iter().copied().filter(|at| rows.contains(at)).collect();
        let rows = match stage.schedule.cycles / cycles {
            ..MINOR_SHARE => 1.0,
            _ if shared_bytes(cx, graph, stage, axes) <= tuning.l1_bytes() / 2.0 => 2.0 * stage.tile_rows() as f64,
            _ => AMPLE_ROWS,
        };
        let for_reuse = rows / graph.points(&stage.nest, &whole_rows);
        for_reuse.max(tuning.min_outputs as f64 / graph.points(&stage.nest, &whole))
    };
    let mut wanted =
        products().map(rows_wanted).reduce(f64::max).unwrap_or_else(|| rows_in_first_cache(graph, members, tuning));
    let register_rows = products().map(|(member, _)| member.stage.tile_rows()).max().unwrap_or(1);
    let mut lengths = vec![1; members[0].axes.len()];
    for (axis, length) in lengths.iter_mut().enumerate().rev() {
        let size = axis_size(members, axis);
        // Along a batch, tiles share nothing.
        if products().all(|(member, rows)| rows.contains(&member.axes[axis])) {
            let multiple = if axis + 1 == members[0].axes.len() { register_rows } else { 1 };
            *length = even_length(size.fixed(), wanted.max(1.0), multiple);
            wanted /= *length as f64;
        }
        if let Some(size) = size.fixed() {
            *length = (*length).max((size - 1) / tuning.parts + 1);
        }
    }
    lengths
}

/// A length near `wanted` that divides `size` about evenly, and is a `multiple`.
fn even_length(size: Option<i64>, wanted: f64, multiple: i64) -> i64 {
    let length = size.map_or(wanted, |size| size as f64 / (size as f64 / wanted).ceil());
    let length = if wanted < multiple as f64 {
        length.ceil() as i64
    } else {
        (length / multiple as f64).ceil() as i64 * multiple
    };
    let divisor =
        size.and_then(|size| (length * 2 / 3 + 1..=length).rev().find(|it| size % it == 0 && it % multiple == 0));
    divisor.unwrap_or(length).min(size.unwrap_or(i64::MAX)).max(1)
}

/// Restricts the members to a tile of `length` along `axis`, and shrinks the `private` buffers to it.
fn cut(graph: &mut Graph, members: &mut [Member], axis: usize, length: i64, private: &[BufferId]) -> Option<Strip> {
    let size = axis_size(members, axis);
    if size.fixed().is_some_and(|size| size <= length) {
        return None;
    }
    let start = graph.symbols.alloc(Unknown::OfTile(0));
    let is_even = size.divided_by(&length.into()).is_some();
    let extent = (!is_even).then(|| graph.symbols.alloc(Unknown::OfTile(length)));
    let share = (length as f64 / graph.estimate(&size)).min(1.0);
    for Member { stage, axes } in members {
        let along = axes[axis];
        for store in stage.nest.stores.iter().filter(|store| private.contains(&store.access.buffer)) {
            let dim = store.access.dim_walked_by(along).expect("an axis walks a dimension of each private buffer");
            graph.buffers[store.access.buffer].shape[dim] = length.into();
        }
        let mut variables = stage.nest.variables();
        variables[along].offset = start.into();
        let mut loops = stage.nest.loops.clone();
        loops[along].size = extent.map_or(length.into(), Size::from);
        let moved = stage.nest.reindexed(loops, &variables);
        variables[along].offset = &Size::default() - &start.into();
        let within_tile = |access: &Access| {
            if private.contains(&access.buffer) { access.substitute(&variables) } else { access.clone() }
        };
        stage.nest = moved.with_accesses(within_tile);
        stage.schedule.cycles *= share;
    }
    Some(Strip { size, length, start, extent })
}

/// Lets private buffers take the place of dead ones, and maps overwrite their inputs.
fn share_scratch(graph: &Graph, runs: &[Vec<Member>], private: &[BufferId]) -> Vec<Vec<BufferId>> {
    let mut last_reader = HashMap::new();
    for (position, member) in runs.iter().flatten().enumerate() {
        last_reader.extend(buffers_read(&member.stage.nest).map(|buffer| (buffer, position)));
    }
    let mut slots: Vec<Vec<BufferId>> = Vec::new();
    let mut position = 0;
    for run in runs {
        // The stages of a run alternate, so a buffer that dies within it still holds rows for later.
        let run_start = position;
        for Member { stage, .. } in run {
            for store in stage.nest.stores.iter().map(|store| &store.access) {
                if !private.contains(&store.buffer) || slots.iter().flatten().any(|&placed| placed == store.buffer) {
                    continue;
                }
                let holder = |slot: &Vec<BufferId>| slot[slot.len() - 1];
                let fits = |old: BufferId| graph.buffers[old].element == graph.buffers[store.buffer].element;
                let is_overwritten = |old| last_reader[&old] == position && can_overwrite(graph, stage, old);
                let is_near = |old: BufferId| {
                    let ratio = graph.estimate(&graph.buffers[old].length())
                        / graph.estimate(&graph.buffers[store.buffer].length());
                    (0.125..=8.0).contains(&ratio)
                };
                let in_place = slots.iter().map(holder).position(|old| fits(old) && is_overwritten(old));
                let dead =
                    slots.iter().map(holder).position(|old| fits(old) && is_near(old) && last_reader[&old] < run_start);
                match in_place.or(dead) {
                    Some(slot) => slots[slot].push(store.buffer),
                    None => slots.push(vec![store.buffer]),
                }
            }
            position += 1;
        }
    }
    slots
}

/// Whether `stage` writes all of its result, and each element just where it reads one of `input`.
fn can_overwrite(graph: &Graph, stage: &Planned, input: BufferId) -> bool {
    let [store] = &stage.nest.stores[..] else { return false };
    let output = &graph.buffers[store.access.buffer];
    let is_alike = output.shape == graph.buffers[input].shape && output.layout == graph.buffers[input].layout;
    let is_whole = store.access.indices.iter().zip(&output.shape).all(|(index, size)| {
        let own = index.as_loop().map(|at| &stage.nest.loops[at].size);
        size.is(1) || own.is_some_and(|own| graph.estimate(own) == graph.estimate(size))
    });
    let is_in_step = stage.nest.loads_of(input).all(|load| load.indices == store.access.indices);
    matches!(stage.schedule.strategy, Strategy::Map) && is_alike && is_whole && is_in_step
}
