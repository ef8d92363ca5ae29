//! Producer-consumer fusion: computes elements where they are used, so that their buffer never exists.
//!
//! A producer that only moves elements goes into every consumer. One that computes goes into its only consumer, if
//! that reads each element once. If the producer is a reduction, the consumer thereby becomes its epilogue:
//!
//! ```text
//! c[i, j] = sum over k of a[i, k] * b[k, j]
//! d[j, i] = max(c[i, j] + bias[j], 0)         =>  d[j, i] = max((sum over k of a[i, k] * b[k, j]) + bias[j], 0)
//! ```
//!
//! This module decides what to fuse, and `inline` does it. Stages are visited from the last to the first. So the
//! invariant is that a producer is still as it was lifted, while its consumers have already merged with each other.

mod inline;

use hashbrown::HashMap;
use inline::inline;
use tessir_ir_core::Context;

use super::graph::{Access, BufferId, Graph, Index, Nest, Node, Role};

/// Each fusion copies the consumer's body, so its size is limited.
const LARGEST_BODY: usize = 96;
/// A copy adds nothing to a body. Without this limit, a chain of n copies with a consumer each would take n² steps.
const MAX_FUSIONS_PER_CONSUMER: usize = 256;

/// Fuses the stages of `graph`, and drops those whose results nobody uses.
pub(super) fn fuse(cx: &Context, graph: &mut Graph) {
    let count = graph.stages.len();
    let mut fuser = Fuser { cx, usage: Usage::of(graph), graph, readers: HashMap::new(), fusions: vec![0; count] };
    for position in (0..count).rev() {
        fuser.visit(position);
    }
    graph.stages.retain(|stage| !stage.nest.stores.is_empty());
}

struct Fuser<'a> {
    cx: &'a Context,
    graph: &'a mut Graph,
    usage: Usage,
    /// For each buffer, the positions of the visited stages that read it.
    readers: HashMap<BufferId, Vec<usize>>,
    /// For each stage, how many producers have gone into it.
    fusions: Vec<usize>,
}

impl Fuser<'_> {
    /// Fuses the stage at `position` into its consumers, and leaves it empty if none needs its buffer any more.
    fn visit(&mut self, position: usize) {
        let mut producer = std::mem::take(&mut self.graph.stages[position].nest);
        producer.stores.retain(|store| self.is_used(store.access.buffer));
        let producer = producer.pruned();
        if let [store] = &producer.stores[..]
            && self.usage.writer_counts[&store.access.buffer] == 1
        {
            self.fuse_into_readers(&producer);
            if !self.is_used(store.access.buffer) {
                return;
            }
        }
        for buffer in producer.buffers_read() {
            self.readers.entry(buffer).or_default().push(position);
        }
        self.graph.stages[position].nest = producer;
    }

    fn is_result(&self, buffer: BufferId) -> bool {
        self.graph.buffers[buffer].role != Role::Temporary
    }

    fn is_used(&self, buffer: BufferId) -> bool {
        self.is_result(buffer) || self.readers.get(&buffer).is_some_and(|readers| !readers.is_empty())
    }

    /// Afterwards, the readers of the producer's buffer are those that it has not gone into.
    fn fuse_into_readers(&mut self, producer: &Nest) {
        let buffer = producer.stores[0].access.buffer;
        let mut readers = self.readers.remove(&buffer).unwrap_or_default();
        let users = readers.len() + usize::from(self.is_result(buffer));
        readers.retain(|&reader| !self.try_fuse(producer, reader, users));
        self.readers.insert(buffer, readers);
    }

    /// Fuses `producer`, whose result has so many `users`, into the stage at `position`. Says whether it did.
    fn try_fuse(&mut self, producer: &Nest, position: usize, users: usize) -> bool {
        let consumer = &mut self.graph.stages[position].nest;
        let has_room = self.fusions[position] < MAX_FUSIONS_PER_CONSUMER;
        if !has_room || !self.usage.is_profitable(self.cx, producer, consumer, users) {
            return false;
        }
        let Some(fused) = inline(producer, consumer) else { return false };
        for buffer in producer.buffers_read() {
            if consumer.loads_of(buffer).next().is_none() {
                self.readers.entry(buffer).or_default().push(position);
            }
        }
        *consumer = fused;
        self.fusions[position] += 1;
        true
    }
}

/// How many stages write and read each buffer before any fusion.
#[derive(Default)]
struct Usage {
    writer_counts: HashMap<BufferId, usize>,
    /// Only for the results of reductions.
    reduction_reader_counts: HashMap<BufferId, usize>,
}

impl Usage {
    fn of(graph: &Graph) -> Self {
        let mut usage = Self::default();
        for stage in &graph.stages {
            for buffer in stage.nest.buffers_read() {
                usage.reduction_reader_counts.entry(buffer).and_modify(|count| *count += 1);
            }
            for store in &stage.nest.stores {
                *usage.writer_counts.entry(store.access.buffer).or_default() += 1;
                if stage.nest.reduces() {
                    usage.reduction_reader_counts.insert(store.access.buffer, 0);
                }
            }
        }
        usage
    }

    /// Whether fusing `producer`, whose result has so many `users`, repeats no work that costs more than a load.
    fn is_profitable(&self, cx: &Context, producer: &Nest, consumer: &Nest, users: usize) -> bool {
        let loads: Vec<_> = consumer.loads_of(producer.stores[0].access.buffer).collect();
        let reads_once = matches!(loads[..], [load] if consumer.visits_once(load));
        let fused_size = consumer.body.nodes().len() + producer.body.nodes().len() * loads.len();
        let is_small = fused_size <= LARGEST_BODY;
        if producer.reduces() {
            return users == 1 && reads_once && is_small && !consumer.reduces();
        }
        match producer.body.nodes() {
            [Node::Load(source)] if (users > 1 || consumer.reduces()) && self.splits_batch(producer, source) => false,
            // A copy or a fill.
            [_] => true,
            // A conversion or a negation.
            [_, Node::Apply(operation, _)] if reads_once && operation.profile(cx).is_cheap() => is_small,
            _ => users == 1 && reads_once && is_small,
        }
    }

    /// Whether `copy` only splits leading dimensions of a reduction's result, such as one into a batch and its heads.
    ///
    /// Such a copy is better left for the reduction to fuse into. As an epilogue it costs nothing, and it gives the
    /// reduction the same loops as the later stages, so that they can be tiled together.
    fn splits_batch(&self, copy: &Nest, source: &Access) -> bool {
        let is_split = |index: &Index| index.steps().len() > 1;
        let keeps_rows = source.indices.last().is_some_and(|index| !is_split(index));
        self.reduction_reader_counts.get(&source.buffer) == Some(&1)
            && source.indices.iter().any(is_split)
            && keeps_rows
            && copy.visits_once(source)
    }
}
