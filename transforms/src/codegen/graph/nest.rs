//! What a stage computes, apart from the order in which it does.

use tessir_ir_core::Type;

use super::{Access, Body, BufferId, Index, Node, NodeId, Size};

/// A rectangular loop nest without effects but its stores:
///
/// ```text
/// for each point of the parallel loops, in any order:
///     accumulator = start
///     for each point of the reduction loops, in their order:
///         accumulator = next
///     store each value
/// ```
///
/// No two points of the parallel loops store to one element, and none loads what another stores.
#[derive(Clone, Default)]
pub(crate) struct Nest {
    pub(crate) loops: Vec<Loop>,
    pub(crate) body: Body,
    /// Empty exactly if no loop is a reduction.
    pub(crate) accumulators: Vec<Accumulator>,
    pub(crate) stores: Vec<Store>,
}

#[derive(Clone)]
pub(crate) struct Loop {
    pub(crate) size: Size,
    pub(crate) kind: LoopKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LoopKind {
    Parallel,
    Reduction,
}

#[derive(Clone, Copy)]
pub(crate) struct Accumulator {
    pub(crate) ty: Type,
    pub(crate) start: NodeId,
    pub(crate) next: NodeId,
}

#[derive(Clone)]
pub(crate) struct Store {
    pub(crate) access: Access,
    pub(crate) value: NodeId,
}

impl Loop {
    pub(crate) fn parallel(size: Size) -> Self {
        Self { size, kind: LoopKind::Parallel }
    }
}

impl Nest {
    /// The nest that stores `value` to `target` at each point of parallel loops of these sizes.
    pub(crate) fn copy(sizes: &[Size], value: Node, target: Access) -> Self {
        let mut body = Body::default();
        let stores = vec![Store { access: target, value: body.add(value) }];
        Self { loops: sizes.iter().cloned().map(Loop::parallel).collect(), body, accumulators: Vec::new(), stores }
    }

    pub(crate) fn reduces(&self) -> bool {
        !self.accumulators.is_empty()
    }

    /// The positions of the loops that `is_wanted` accepts.
    pub(crate) fn loops_where(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        (0..self.loops.len()).filter(|&position| is_wanted(position)).collect()
    }

    pub(crate) fn all_loops(&self) -> Vec<usize> {
        (0..self.loops.len()).collect()
    }

    /// The loops that `access` depends on.
    pub(crate) fn loops_used_by(&self, access: &Access) -> Vec<usize> {
        self.loops_where(|position| access.uses(position))
    }

    /// The loops of this kind that may run more than once.
    pub(crate) fn loops_of(&self, kind: LoopKind) -> Vec<usize> {
        self.loops_where(|position| self.loops[position].kind == kind && !self.loops[position].size.is(1))
    }

    /// The sizes of the loops of this kind that may run more than once; none for a dynamic one.
    pub(crate) fn fixed_sizes(&self, kind: LoopKind) -> Vec<Option<i64>> {
        self.sizes(&self.loops_of(kind)).iter().map(Size::fixed).collect()
    }

    pub(crate) fn sizes(&self, loops: &[usize]) -> Vec<Size> {
        loops.iter().map(|&position| self.loops[position].size.clone()).collect()
    }

    /// The number of points of these loops.
    pub(crate) fn volume(&self, loops: &[usize]) -> Size {
        self.sizes(loops).into_iter().product()
    }

    /// The buffers that the nest loads from, each once.
    pub(crate) fn buffers_read(&self) -> impl Iterator<Item = BufferId> + use<> {
        let mut buffers: Vec<_> = self.loads().map(|access| access.buffer).collect();
        buffers.sort_unstable();
        buffers.dedup();
        buffers.into_iter()
    }

    /// The buffer of each store.
    pub(crate) fn buffers_written(&self) -> impl Iterator<Item = BufferId> {
        self.stores.iter().map(|store| store.access.buffer)
    }

    pub(crate) fn loads(&self) -> impl Iterator<Item = &Access> {
        self.body.nodes().iter().filter_map(Node::as_load)
    }

    pub(crate) fn loads_of(&self, buffer: BufferId) -> impl Iterator<Item = &Access> {
        self.loads().filter(move |access| access.buffer == buffer)
    }

    pub(crate) fn accesses(&self) -> impl Iterator<Item = &Access> {
        self.loads().chain(self.stores.iter().map(|store| &store.access))
    }

    pub(crate) fn starts(&self) -> Vec<NodeId> {
        self.accumulators.iter().map(|accumulator| accumulator.start).collect()
    }

    pub(crate) fn nexts(&self) -> Vec<NodeId> {
        self.accumulators.iter().map(|accumulator| accumulator.next).collect()
    }

    pub(crate) fn stored_values(&self) -> Vec<NodeId> {
        self.stores.iter().map(|store| store.value).collect()
    }

    /// What an iteration of the reduction loops computes.
    pub(crate) fn step_nodes(&self) -> impl Iterator<Item = &Node> {
        self.body.needed_by(self.nexts()).map(|(_, node)| node)
    }

    /// What is computed after the reduction loops.
    pub(crate) fn epilogue_nodes(&self) -> impl Iterator<Item = &Node> {
        self.body.needed_by(self.stored_values()).map(|(_, node)| node)
    }

    /// Each loop's own induction variable.
    pub(crate) fn variables(&self) -> Vec<Index> {
        (0..self.loops.len()).map(Index::of_loop).collect()
    }

    /// The induction variables in terms of new loops, which are the `kept` ones in that order. The others are 0.
    pub(crate) fn variables_keeping(&self, kept: &[usize]) -> Vec<Index> {
        let mut variables = vec![Index::default(); self.loops.len()];
        for (new, &old) in kept.iter().enumerate() {
            variables[old] = Index::of_loop(new);
        }
        variables
    }

    /// The nest with what `replace` adds in the place of each node that has no operands. Unused nodes are dropped.
    pub(crate) fn rewritten(&self, replace: impl FnMut(&mut Body, &Node) -> NodeId) -> Self {
        let mut body = Body::default();
        let old_roots = [self.starts(), self.nexts(), self.stored_values()].concat();
        let roots = body.import(&self.body, &old_roots, replace);
        let (starts, roots) = roots.split_at(self.accumulators.len());
        let (nexts, values) = roots.split_at(self.accumulators.len());
        let mut accumulators = self.accumulators.clone();
        for (number, accumulator) in accumulators.iter_mut().enumerate() {
            accumulator.start = starts[number];
            accumulator.next = nexts[number];
        }
        let mut stores = self.stores.clone();
        for (store, &value) in stores.iter_mut().zip(values) {
            store.value = value;
        }
        Self { loops: self.loops.clone(), body, accumulators, stores }
    }

    /// The nest with `change` applied to each load and store.
    pub(crate) fn with_accesses(&self, change: impl Fn(&Access) -> Access) -> Self {
        let mut nest = self.rewritten(|body, node| match node {
            Node::Load(access) => body.add(Node::Load(change(access))),
            other => body.add(other.clone()),
        });
        nest.stores.iter_mut().for_each(|store| store.access = change(&store.access));
        nest
    }

    /// The same computation on other `loops`, in which `variables[i]` is the old induction variable `i`.
    pub(crate) fn reindexed(&self, loops: Vec<Loop>, variables: &[Index]) -> Self {
        let mut nest = self.rewritten(|body, node| body.add(node.substitute(variables)));
        nest.stores.iter_mut().for_each(|store| store.access = store.access.substitute(variables));
        Self { loops, ..nest }
    }

    /// The nest with just these loops, in this order. Any other stays at its first iteration.
    pub(crate) fn with_loops(&self, kept: &[usize]) -> Self {
        let loops = kept.iter().map(|&old| self.loops[old].clone()).collect();
        self.reindexed(loops, &self.variables_keeping(kept))
    }

    pub(crate) fn without_unit_loops(&self) -> Self {
        self.with_loops(&self.loops_where(|position| !self.loops[position].size.is(1)))
    }

    /// The nest with two loops, of the sizes `outer` and `inner`, in the place of one.
    pub(crate) fn split(&self, position: usize, outer: Size, inner: Size) -> Self {
        let new_position = |old: usize| if old < position { old } else { old + 1 };
        let mut variables: Vec<_> = (0..self.loops.len()).map(new_position).map(Index::of_loop).collect();
        variables[position] = Index::of_loop(position + 1).plus(&inner, &Index::of_loop(position));
        let mut loops = self.loops.clone();
        loops[position].size = inner;
        loops.insert(position, Loop { size: outer, kind: loops[position].kind });
        self.reindexed(loops, &variables)
    }

    /// The nest without the accumulators that no store depends on.
    pub(crate) fn pruned(&self) -> Self {
        let mut kept = Vec::new();
        let mut pending = self.stored_values();
        while let Some(root) = pending.pop() {
            for (_, node) in self.body.needed_by([root]) {
                if let &Node::Accumulator(number) = node
                    && !kept.contains(&number)
                {
                    kept.push(number);
                    pending.push(self.accumulators[number].next);
                }
            }
        }
        let accumulators = kept.iter().map(|&number| self.accumulators[number]).collect();
        let nest = Self { accumulators, ..self.clone() }.rewritten(|body, node| match node {
            Node::Accumulator(old) => {
                let new = kept.iter().position(|number| number == old).expect("a needed accumulator is kept");
                body.add(Node::Accumulator(new))
            }
            other => body.add(other.clone()),
        });
        if nest.reduces() { nest } else { nest.with_loops(&nest.loops_of(LoopKind::Parallel)) }
    }

    /// Whether no two iterations reach one element through `access`.
    pub(crate) fn visits_once(&self, access: &Access) -> bool {
        let is_broadcast = |position: usize| !self.loops[position].size.is(1) && !access.uses(position);
        !(0..self.loops.len()).any(is_broadcast) && access.indices.iter().all(|index| self.is_injective(index))
    }

    /// Whether the loops of `index` are the digits of a number, as in `4 i + j` with `j < 4`, and not a window.
    fn is_injective(&self, index: &Index) -> bool {
        let steps_over = |(_, outer_step): &(usize, Size), (inner, inner_step): &(usize, Size)| {
            let inner_span = inner_step * &self.loops[*inner].size;
            inner_step.fixed().is_some_and(|step| step > 0) && outer_step.is_at_least(&inner_span)
        };
        let terms = index.steps();
        terms.iter().enumerate().all(|(count, first)| {
            terms[..count].iter().all(|second| steps_over(first, second) || steps_over(second, first))
        })
    }
}
