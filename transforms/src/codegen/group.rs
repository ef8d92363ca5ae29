//! Finds the stages that can run tile by tile together.
//!
//! Stages share an *axis* if each has a parallel loop along it, and reads of the others' results only what they wrote
//! at the same index of that loop. Here all three share `q`, so each can work on a few queries before the next does:
//!
//! ```text
//! scores[q, k] = sum over d of queries[q, d] * keys[k, d]
//! weights[q, k] = exp(scores[q, k])
//! out[q, d] = sum over k of weights[q, k] * values[k, d]
//! ```
//!
//! Groups grow from the last stage to the first, and a group runs where its last stage, the *root*, stands. A producer
//! may join only the first group that reads its results. So the invariant is that no stage moves past a reader.

use hashbrown::HashMap;
use tessir_ir_core::{Context, Op};

use super::graph::{Access, BufferId, Graph, LoopKind, Node, Role};
use super::plan::{Planned, Strategy};
use super::tuning::Tuning;

/// A group is one function, and is searched for each stage that may join it.
const MAX_MEMBERS: usize = 64;
/// With so many rows, a product spends little of its time on fetching the operand that they share.
pub(super) const AMPLE_ROWS: f64 = 48.0;
/// If a product has at most so many columns or steps, it does little work for each output. Writing all its outputs
/// to memory would then cost more than fetching an operand again for each tile.
const THIN_SIDE: f64 = 128.0;

pub(super) struct Group {
    /// In the order in which they run.
    pub(super) members: Vec<Member>,
    /// The temporaries that only members write and read.
    pub(super) private: Vec<BufferId>,
}

pub(super) struct Member {
    pub(super) stage: Planned,
    /// The stage's loop along each axis of the group.
    pub(super) axes: Vec<usize>,
}

/// Divides `stages` into groups, in the order in which those run.
pub(super) fn group(cx: &Context, graph: &Graph, stages: Vec<Planned>, tuning: &Tuning) -> Vec<Group> {
    let mut grouper =
        Grouper { cx, graph, tuning, groups: Vec::new(), readers: HashMap::new(), writers: HashMap::new() };
    for stage in stages.into_iter().rev() {
        grouper.place(stage);
    }
    grouper.finish()
}

impl Group {
    /// The op in whose place the group runs.
    pub(super) fn site(&self) -> Op {
        self.members[self.members.len() - 1].stage.site
    }
}

struct Grouper<'a> {
    cx: &'a Context,
    graph: &'a Graph,
    tuning: &'a Tuning,
    /// In reverse order of execution, as are the members of each.
    groups: Vec<Group>,
    /// For each buffer, the positions in `groups` of its readers and of its writers.
    readers: HashMap<BufferId, Vec<usize>>,
    writers: HashMap<BufferId, Vec<usize>>,
}

impl Grouper<'_> {
    /// Adds `stage` to the first group that reads its results, or else makes it the root of a new one.
    fn place(&mut self, stage: Planned) {
        let (position, axes) = self.join_reader(&stage).unwrap_or_else(|| self.start_group(&stage));
        for buffer in stage.nest.buffers_read() {
            self.readers.entry(buffer).or_default().push(position);
        }
        for buffer in stage.nest.buffers_written() {
            self.writers.entry(buffer).or_default().push(position);
        }
        self.groups[position].members.push(Member { stage, axes });
    }

    /// The position of a new group, and its axes: the parallel loops of `root` that are not vectorised.
    fn start_group(&mut self, root: &Planned) -> (usize, Vec<usize>) {
        self.groups.push(Group { members: Vec::new(), private: Vec::new() });
        let mut axes = root.nest.loops_of(LoopKind::Parallel);
        axes.retain(|&position| position != root.schedule.vector_loop);
        (self.groups.len() - 1, axes)
    }

    /// The position of the group that `producer` may join, and its loops along the axes.
    ///
    /// The group then keeps only the axes that the producer shares.
    fn join_reader(&mut self, producer: &Planned) -> Option<(usize, Vec<usize>)> {
        let position = self.first_reader(producer)?;
        let members = &self.groups[position].members;
        let root = &members[0];
        let (shared_axes, loops): (Vec<_>, Vec<_>) = (0..root.axes.len())
            .filter_map(|axis| Some((axis, loop_along(self.graph, members, axis, producer)?)))
            .unzip();

        // Fewer axes make larger tiles. That is worth it for the first producer, unless it packs what all rows share.
        let may_drop_axes = members.len() == 1 && !producer.packs(self.graph);
        if shared_axes.is_empty() || (shared_axes.len() < root.axes.len() && !may_drop_axes) {
            return None;
        }
        let kept_axes = |member: &Member| shared_axes.iter().map(|&axis| member.axes[axis]).collect::<Vec<_>>();
        if !self.refetching_is_cheap(producer, &loops) || !self.refetching_is_cheap(&root.stage, &kept_axes(root)) {
            return None;
        }
        for member in &mut self.groups[position].members {
            member.axes = kept_axes(member);
        }
        Some((position, loops))
    }

    /// The first group to read a result of `producer`, if the producer can move there and the group has room.
    fn first_reader(&self, producer: &Planned) -> Option<usize> {
        let is_temporary = |buffer| self.graph.buffers[buffer].role == Role::Temporary;
        if self.tuning.parts <= 1 || !producer.nest.buffers_written().all(is_temporary) {
            return None;
        }
        let readers = producer.nest.buffers_written().filter_map(|buffer| self.readers.get(&buffer)).flatten();
        readers.copied().max().filter(|&first| self.groups[first].members.len() < MAX_MEMBERS)
    }

    /// Whether `stage`, if it is a product, can afford to read the operand that its rows share again for each tile.
    fn refetching_is_cheap(&self, stage: &Planned, axes: &[usize]) -> bool {
        let Some(rows) = stage.product_rows() else { return true };
        let points = |loops: &[usize]| self.graph.points(&stage.nest, loops);
        let (tiled_rows, whole_rows): (Vec<usize>, Vec<usize>) = rows.iter().partition(|row| axes.contains(row));
        let stays_in_cache = shared_bytes(self.cx, self.graph, stage, axes) <= self.tuning.l2_bytes() / 4.0;
        let columns = points(&[stage.schedule.vector_loop]);
        let steps = points(&stage.nest.loops_of(LoopKind::Reduction));
        tiled_rows.is_empty() || points(&whole_rows) >= AMPLE_ROWS || stays_in_cache || columns.min(steps) <= THIN_SIDE
    }

    /// Finds the private buffers, and puts all in the order of execution.
    fn finish(mut self) -> Vec<Group> {
        for (id, buffer) in &self.graph.buffers {
            if buffer.role == Role::Temporary
                && let Some(writers) = self.writers.get(&id)
                && let Some(readers) = self.readers.get(&id)
                && writers.iter().chain(readers).all(|&user| user == writers[0])
            {
                self.groups[writers[0]].private.push(id);
            }
        }
        for group in &mut self.groups {
            group.members.reverse();
        }
        self.groups.reverse();
        self.groups
    }
}

/// The loop of `producer` that writes, at each index of `axis`, all that the `members` read at that index.
fn loop_along(graph: &Graph, members: &[Member], axis: usize, producer: &Planned) -> Option<usize> {
    let mut found = None;
    for store in &producer.nest.stores {
        for member in members {
            let reading_loop = member.axes[axis];
            for load in member.stage.nest.loads_of(store.access.buffer) {
                let dim = load.dim_indexed_by(reading_loop)?;
                let writing_loop = store.access.indices[dim].as_loop()?;
                let is_aligned = store.access.dim_indexed_by(writing_loop) == Some(dim)
                    && producer.nest.loops[writing_loop].size == member.stage.nest.loops[reading_loop].size;
                if !is_aligned || *found.get_or_insert(writing_loop) != writing_loop {
                    return None;
                }
            }
        }
    }
    // The columns of register tiles, and the panels, are laid out for the whole of the vector loop.
    let needs_whole_vector_loop = !matches!(producer.schedule.strategy, Strategy::Map) || producer.packs(graph);
    if needs_whole_vector_loop && found == Some(producer.schedule.vector_loop) { None } else { found }
}

/// The size of the operands that the rows of a product share, within one tile along `axes`.
pub(super) fn shared_bytes(cx: &Context, graph: &Graph, product: &Planned, axes: &[usize]) -> f64 {
    let nest = &product.nest;
    let bytes_in_tile = |access: &Access| {
        let loops = nest.loops_where(|position| access.uses(position) && !axes.contains(&position));
        graph.points(nest, &loops) * graph.buffers[access.buffer].element_bytes(cx)
    };
    let loads = nest.step_nodes().filter_map(Node::as_load);
    loads.filter(|access| access.uses(product.schedule.vector_loop)).map(bytes_in_tile).sum()
}
