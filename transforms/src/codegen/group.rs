//! Finds the stages that can run tile by tile together.
//!
//! Stages share an *axis* if each has a parallel loop along it, and reads of the others' results only what they wrote
//! at the same index. The products and the softmax of attention share the heads and the queries; the stages of a
//! norm share the rows. Groups grow from the last stage to the first, and a group runs where its last stage stands.

use hashbrown::HashMap;
use tessir_ir_core::{Context, Op};

use super::fuse::buffers_read;
use super::graph::{Access, BufferId, Graph, LoopKind, Node, Role};
use super::plan::{Planned, Strategy};
use super::tuning::Tuning;

/// A group is one function, and is searched for each stage that may join it.
const MAX_MEMBERS: usize = 64;
/// With so many rows, a product spends little of its time on fetching the operand that they share.
pub(super) const AMPLE_ROWS: f64 = 48.0;
/// A product with a side this short does so little with each output that writing them all would cost more than
/// fetching an operand again for each tile.
const THIN: f64 = 128.0;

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
    // The last group to run is the first here, and so is the last member of each.
    let mut groups: Vec<Group> = Vec::new();
    let mut readers: HashMap<BufferId, Vec<usize>> = HashMap::new();
    let mut writers: HashMap<BufferId, Vec<usize>> = HashMap::new();
    for stage in stages.into_iter().rev() {
        let written: Vec<_> = stage.nest.stores.iter().map(|store| store.access.buffer).collect();
        let read = buffers_read(&stage.nest);
        let is_movable =
            tuning.parts > 1 && written.iter().all(|&buffer| graph.buffers[buffer].role == Role::Temporary);
        let first_reader = written.iter().filter_map(|buffer| readers.get(buffer)?.iter().max()).max().copied();
        let host = first_reader.filter(|&host| is_movable && groups[host].members.len() < MAX_MEMBERS);
        let joined = host.and_then(|host| Some((host, groups[host].admit(cx, graph, &stage, tuning)?)));
        let (home, axes) = joined.unwrap_or_else(|| {
            groups.push(Group { members: Vec::new(), private: Vec::new() });
            let loops = stage.nest.loops_of(LoopKind::Parallel).into_iter();
            (groups.len() - 1, loops.filter(|&at| at != stage.schedule.vector_loop).collect())
        });
        groups[home].members.push(Member { stage, axes });
        read.for_each(|buffer| readers.entry(buffer).or_default().push(home));
        written.into_iter().for_each(|buffer| writers.entry(buffer).or_default().push(home));
    }
    for (buffer, _) in graph.buffers.iter().filter(|(_, buffer)| buffer.role == Role::Temporary) {
        if let (Some(writers), Some(readers)) = (writers.get(&buffer), readers.get(&buffer))
            && writers.iter().chain(readers).all(|&user| user == writers[0])
        {
            groups[writers[0]].private.push(buffer);
        }
    }
    groups.iter_mut().for_each(|group| group.members.reverse());
    groups.reverse();
    groups
}

impl Group {
    /// The op in whose place the group runs.
    pub(super) fn site(&self) -> Op {
        self.members[self.members.len() - 1].stage.site
    }

    /// The loops of `producer` along the axes, if it may join. The group keeps only the axes that it can follow.
    fn admit(&mut self, cx: &Context, graph: &Graph, producer: &Planned, tuning: &Tuning) -> Option<Vec<usize>> {
        let axis_count = self.members[0].axes.len();
        let followed = (0..axis_count).filter_map(|axis| Some((axis, self.loop_along(graph, axis, producer)?)));
        let (kept, loops): (Vec<_>, Vec<_>) = followed.unzip();
        // Fewer axes make larger tiles. That is worth it for the first producer, unless it packs what all rows share.
        let may_narrow = self.members.len() == 1 && !producer.packs(graph);
        if kept.is_empty() || (kept.len() < axis_count && !may_narrow) {
            return None;
        }
        let narrowed = |member: &Member| kept.iter().map(|&axis| member.axes[axis]).collect::<Vec<_>>();
        let root = &self.members[0];
        let pays = |stage, axes: &[usize]| refetching_is_cheap(cx, graph, stage, axes, tuning);
        if !pays(producer, &loops) || !pays(&root.stage, &narrowed(root)) {
            return None;
        }
        self.members.iter_mut().for_each(|member| member.axes = narrowed(member));
        Some(loops)
    }

    /// The loop of `producer` that writes, at each index of `axis`, all that the members read at it.
    fn loop_along(&self, graph: &Graph, axis: usize, producer: &Planned) -> Option<usize> {
        let mut found = None;
        for store in &producer.nest.stores {
            for member in &self.members {
                let along = member.axes[axis];
                for load in member.stage.nest.loads_of(store.access.buffer) {
                    let dim = load.dim_walked_by(along).filter(|&dim| load.indices[dim].as_loop().is_some())?;
                    let own = store.access.indices[dim]
                        .as_loop()
                        .filter(|&own| store.access.dim_walked_by(own) == Some(dim))?;
                    if *found.get_or_insert(own) != own
                        || producer.nest.loops[own].size != member.stage.nest.loops[along].size
                    {
                        return None;
                    }
                }
            }
        }
        // A tile's columns and panels are laid out for the whole of the vector loop.
        let needs_whole_vectors = !matches!(producer.schedule.strategy, Strategy::Map) || producer.packs(graph);
        found.filter(|&own| !(needs_whole_vectors && own == producer.schedule.vector_loop))
    }
}

/// Whether `stage`, if it is a product, can afford to read the operand that its rows share again for each tile.
fn refetching_is_cheap(cx: &Context, graph: &Graph, stage: &Planned, axes: &[usize], tuning: &Tuning) -> bool {
    let Some(rows) = stage.product_rows() else { return true };
    let nest = &stage.nest;
    let (cut, whole): (Vec<usize>, Vec<usize>) = rows.iter().partition(|row| axes.contains(row));
    let stays_in_cache = shared_bytes(cx, graph, stage, axes) <= tuning.l2_bytes() / 4.0;
    let shorter_side =
        graph.points(nest, &[stage.schedule.vector_loop]).min(graph.points(nest, &nest.loops_of(LoopKind::Reduction)));
    cut.is_empty() || graph.points(nest, &whole) >= AMPLE_ROWS || stays_in_cache || shorter_side <= THIN
}

/// The size of the operands that the rows of a product share, within one tile.
pub(super) fn shared_bytes(
    cx: &Context,
    graph: &Graph,
    Planned { nest, schedule, .. }: &Planned,
    axes: &[usize],
) -> f64 {
    let shared = nest.step_nodes().filter_map(Node::as_load).filter(|access| access.uses(schedule.vector_loop));
    let bytes_in_tile = |access: &Access| {
        let loops: Vec<_> = (0..nest.loops.len()).filter(|at| access.uses(*at) && !axes.contains(at)).collect();
        graph.points(nest, &loops) * graph.buffers[access.buffer].element_bytes(cx)
    };
    shared.map(bytes_in_tile).sum()
}
