//! Computes elements where they are used, so that their buffer never exists.
//!
//! A producer that only moves elements goes into every consumer. One that computes goes into its only consumer, if
//! that reads each element once. If the producer is a reduction, the consumer thereby becomes its epilogue:
//!
//! ```text
//! c[i, j] = sum over k of a[i, k] * b[k, j]
//! d[j, i] = max(c[i, j] + bias[j], 0)         =>  d[j, i] = max((sum over k of a[i, k] * b[k, j]) + bias[j], 0)
//! ```
//!
//! Stages are visited from the last to the first. So a producer is still as it was lifted, and its consumers have
//! already merged with each other where they can.

use hashbrown::HashMap;

use super::graph::{Access, Accumulator, BufferId, Graph, Index, LoopKind, Nest, Node, Role, Size};

/// Each fusion copies a body, so these limits keep the time for a chain of ops linear.
const LARGEST_BODY: usize = 96;
const MAX_LOOPS: usize = 16;

/// Fuses the stages of `graph`, and drops those whose results nobody uses.
pub(super) fn fuse(graph: &mut Graph) {
    let census = Census::of(graph);
    let mut readers: HashMap<BufferId, Vec<usize>> = HashMap::new();
    for position in (0..graph.stages.len()).rev() {
        let mut producer = std::mem::take(&mut graph.stages[position].nest);
        let is_used = |readers: &HashMap<BufferId, Vec<usize>>, buffer| {
            graph.buffers[buffer].role != Role::Temporary || readers.get(&buffer).is_some_and(|all| !all.is_empty())
        };
        producer.stores.retain(|store| is_used(&readers, store.access.buffer));
        let mut producer = producer.pruned();
        if let [store] = &producer.stores[..]
            && census.writers[&store.access.buffer] == 1
        {
            let buffer = store.access.buffer;
            let consumers = readers.remove(&buffer).unwrap_or_default();
            let is_result = graph.buffers[buffer].role != Role::Temporary;
            let users = consumers.len() + usize::from(is_result);
            let mut is_needed = is_result;
            for consumer in consumers {
                let nest = &mut graph.stages[consumer].nest;
                match census.pays(&producer, nest, users).then(|| inline(&producer, nest)).flatten() {
                    Some(fused) => {
                        let new: Vec<_> =
                            buffers_read(&producer).filter(|&read| nest.loads_of(read).next().is_none()).collect();
                        new.into_iter().for_each(|read| readers.entry(read).or_default().push(consumer));
                        *nest = fused;
                    }
                    None => is_needed = true,
                }
            }
            if !is_needed {
                producer = Nest::default();
            }
        }
        buffers_read(&producer).for_each(|read| readers.entry(read).or_default().push(position));
        graph.stages[position].nest = producer;
    }
    graph.stages.retain(|stage| !stage.nest.stores.is_empty());
}

/// The buffers that `nest` loads from, each once.
pub(super) fn buffers_read(nest: &Nest) -> impl Iterator<Item = BufferId> + use<> {
    let mut buffers: Vec<_> = nest.loads().map(|access| access.buffer).collect();
    buffers.sort_unstable();
    buffers.dedup();
    buffers.into_iter()
}

/// Who reads and writes each buffer before any fusion.
#[derive(Default)]
struct Census {
    writers: HashMap<BufferId, usize>,
    /// For each result of a reduction, the number of its readers.
    reduced: HashMap<BufferId, usize>,
}

impl Census {
    fn of(graph: &Graph) -> Self {
        let mut census = Self::default();
        for stage in &graph.stages {
            for read in buffers_read(&stage.nest) {
                census.reduced.entry(read).and_modify(|readers| *readers += 1);
            }
            for store in &stage.nest.stores {
                *census.writers.entry(store.access.buffer).or_default() += 1;
                if stage.nest.reduces() {
                    census.reduced.insert(store.access.buffer, 0);
                }
            }
        }
        census
    }

    /// Whether fusing `producer`, whose result has so many `users`, repeats no work worth speaking of.
    fn pays(&self, producer: &Nest, consumer: &Nest, users: usize) -> bool {
        let accesses: Vec<_> = consumer.loads_of(producer.stores[0].access.buffer).collect();
        let visits_once = matches!(accesses[..], [access] if consumer.visits_once(access));
        let is_small = consumer.body.nodes().len() + producer.body.nodes().len() * accesses.len() <= LARGEST_BODY;
        if producer.reduces() {
            return users == 1 && visits_once && is_small && !consumer.reduces();
        }
        match producer.body.nodes() {
            [Node::Load(source)] if (users > 1 || consumer.reduces()) && self.splits_batch(producer, source) => false,
            [_] => true,
            // A conversion or a negation is about as cheap as a load.
            [_, Node::Apply(operation, _)] if visits_once && operation.def().dialect() == "arith" => is_small,
            _ => users == 1 && visits_once && is_small,
        }
    }

    /// Whether `copy` only splits leading dimensions of the result of a reduction, as that of a batch and its heads.
    ///
    /// As the epilogue of the reduction it costs nothing, and gives it the loops of the later stages to be tiled with.
    fn splits_batch(&self, copy: &Nest, source: &Access) -> bool {
        let splits = |index: &Index| index.steps().len() > 1;
        let keeps_rows = source.indices.last().is_some_and(|index| !splits(index));
        self.reduced.get(&source.buffer) == Some(&1)
            && source.indices.iter().any(splits)
            && keeps_rows
            && copy.visits_once(source)
    }
}

/// `consumer` with the computation of `producer` in the place of each load of its result.
fn inline(producer: &Nest, consumer: &Nest) -> Option<Nest> {
    let store = &producer.stores[0];
    let mut fused = consumer.clone();
    loop {
        let Some(access) = fused.loads_of(store.access.buffer).next().cloned() else { return Some(fused) };
        match locate(producer, &fused, &access) {
            Ok(variables) => fused = substitute_load(producer, variables, &fused, &access),
            Err(Mismatch::Split { position, outer, inner }) if fused.loops.len() < MAX_LOOPS => {
                fused = fused.split(position, outer, inner);
            }
            Err(_) => return None,
        }
    }
}

/// Replaces the load of `access` with the iteration `variables` of `producer`, whose reduction loops come along.
fn substitute_load(producer: &Nest, mut variables: Vec<Index>, consumer: &Nest, access: &Access) -> Nest {
    let mut loops = consumer.loops.clone();
    for position in producer.loops_of(LoopKind::Reduction) {
        variables[position] = Index::of_loop(loops.len());
        loops.push(producer.loops[position].clone());
    }
    let mut accumulators = Vec::new();
    let mut fused = consumer.rewritten(|body, node| {
        if node.as_load() != Some(access) {
            return body.add(node.clone());
        }
        let mut import =
            |root| body.import(&producer.body, &[root], |body, node| body.add(node.substitute(&variables)))[0];
        for old in &producer.accumulators {
            accumulators.push(Accumulator { ty: old.ty, start: import(old.start), next: import(old.next) });
        }
        import(producer.stores[0].value)
    });
    fused.accumulators.extend(accumulators);
    Nest { loops, ..fused }
}

/// Why the iteration that stores an element is not linear in the loops that load it.
enum Mismatch {
    /// It would be, if this loop were two.
    Split {
        position: usize,
        outer: Size,
        inner: Size,
    },
    NotLinear,
}

/// The iteration of `producer` that stores what `consumer` loads through `access`.
fn locate(producer: &Nest, consumer: &Nest, access: &Access) -> Result<Vec<Index>, Mismatch> {
    let mut variables = vec![Index::default(); producer.loops.len()];
    for (stored, loaded) in producer.stores[0].access.indices.iter().zip(&access.indices) {
        match stored.steps() {
            [] => {}
            &[(position, _)] => variables[position] = loaded.clone(),
            digits => delinearize(producer, digits, consumer, loaded, &mut variables)?,
        }
    }
    Ok(variables)
}

/// Divides `index` among the `digits` of a collapsed dimension, the most significant first, so that none carries.
fn delinearize(
    producer: &Nest,
    digits: &[(usize, Size)],
    consumer: &Nest,
    index: &Index,
    variables: &mut [Index],
) -> Result<(), Mismatch> {
    let mut steps = index.steps().to_vec();
    let mut offset = index.offset.fixed().filter(|&offset| offset >= 0).ok_or(Mismatch::NotLinear)?;
    for (rank, (digit, weight)) in digits.iter().enumerate() {
        let own_offset = weight.fixed().map_or(0, |weight| offset / weight);
        offset -= own_offset * weight.fixed().unwrap_or(0);
        let radix = &producer.loops[*digit].size;
        let mut variable = Index::from(Size::from(own_offset));
        let mut largest = Size::from(own_offset);
        for (position, step) in steps.extract_if(.., |(_, step)| step.divided_by(weight).is_some()) {
            let step = step.divided_by(weight).filter(|step| step.terms().iter().all(|term| term.factor > 0));
            let step = step.ok_or(Mismatch::NotLinear)?;
            let size = &consumer.loops[position].size;
            if rank > 0
                && let Some(inner) = radix.divided_by(&step).filter(|inner| !inner.is(1))
                && let Some(outer) = size.divided_by(&inner).filter(|outer| !outer.is(1))
            {
                return Err(Mismatch::Split { position, outer, inner });
            }
            largest = &largest + &(&step * &(size - &1.into()));
            variable = variable.plus(&step, &Index::of_loop(position));
        }
        if rank > 0 && !(radix - &1.into()).covers(&largest) {
            return Err(Mismatch::NotLinear);
        }
        variables[*digit] = variable;
    }
    Ok(())
}
