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

    /// The loops of this kind that may run more than once.
    pub(crate) fn loops_of(&self, kind: LoopKind) -> Vec<usize> {
        (0..self.loops.len()).filter(|&at| self.loops[at].kind == kind && !self.loops[at].size.is(1)).collect()
    }

    /// The sizes of those loops; none for a dynamic one.
    pub(crate) fn fixed_sizes(&self, kind: LoopKind) -> Vec<Option<i64>> {
        self.loops_of(kind).into_iter().map(|at| self.loops[at].size.fixed()).collect()
    }

    /// The number of points of these loops.
    pub(crate) fn volume(&self, loops: &[usize]) -> Size {
        loops.iter().map(|&at| self.loops[at].size.clone()).product()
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

    /// The nest with what `replace` adds in the place of each node that has no operands. Unused nodes are dropped.
    pub(crate) fn rewritten(&self, replace: impl FnMut(&mut Body, &Node) -> NodeId) -> Self {
        let mut body = Body::default();
        let roots = body.import(&self.body, &[self.starts(), self.nexts(), self.stored_values()].concat(), replace);
        let (starts, roots) = roots.split_at(self.accumulators.len());
        let (nexts, values) = roots.split_at(self.accumulators.len());
        let accumulator = |(at, old): (usize, &Accumulator)| Accumulator { start: starts[at], next: nexts[at], ..*old };
        let store = |(old, &value): (&Store, &NodeId)| Store { access: old.access.clone(), value };
        Self {
            loops: self.loops.clone(),
            body,
            accumulators: self.accumulators.iter().enumerate().map(accumulator).collect(),
            stores: self.stores.iter().zip(values).map(store).collect(),
        }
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
        let mut variables = vec![Index::default(); self.loops.len()];
        kept.iter().enumerate().for_each(|(new, &old)| variables[old] = Index::of_loop(new));
        self.reindexed(kept.iter().map(|&old| self.loops[old].clone()).collect(), &variables)
    }

    pub(crate) fn without_unit_loops(&self) -> Self {
        self.with_loops(&(0..self.loops.len()).filter(|&at| !self.loops[at].size.is(1)).collect::<Vec<_>>())
    }

    /// The nest with two loops, of the sizes `outer` and `inner`, in the place of one.
    pub(crate) fn split(&self, position: usize, outer: Size, inner: Size) -> Self {
        let mut variables: Vec<_> =
            (0..self.loops.len()).map(|at| Index::of_loop(at + usize::from(at >= position))).collect();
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
                body.add(Node::Accumulator(kept.iter().take_while(|&known| known != old).count()))
            }
            other => body.add(other.clone()),
        });
        if nest.reduces() { nest } else { nest.with_loops(&nest.loops_of(LoopKind::Parallel)) }
    }

    /// Whether no two iterations reach one element through `access`.
    pub(crate) fn visits_once(&self, access: &Access) -> bool {
        let is_apart = |(inner, inner_step): &(usize, Size), outer_step: &Size| {
            inner_step.fixed().is_some_and(|step| step > 0)
                && outer_step.covers(&(inner_step * &self.loops[*inner].size))
        };
        let has_no_window = |index: &Index| {
            let steps = index.steps();
            let mut pairs =
                (0..steps.len()).flat_map(|first| (0..first).map(move |second| (&steps[first], &steps[second])));
            pairs.all(|(first, second)| is_apart(first, &second.1) || is_apart(second, &first.1))
        };
        (0..self.loops.len()).all(|at| self.loops[at].size.is(1) || access.uses(at))
            && access.indices.iter().all(has_no_window)
    }
}
