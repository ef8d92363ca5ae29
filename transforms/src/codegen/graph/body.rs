//! The scalar computation of a nest.

use smallvec::SmallVec;
use tessir_ir_core::{Attr, Value};

use super::{Access, Index};
use crate::codegen::widen::Operation;

/// A [`Node`] of a [`Body`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct NodeId(usize);

/// One number that an iteration computes.
#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Node {
    Constant(Attr),
    /// A scalar of the surrounding code.
    Scalar(Value),
    /// A subscript, as an `index`.
    Index(Index),
    Load(Access),
    /// Within the reduction loops, the accumulator before this iteration. After them, its last value.
    Accumulator(usize),
    Apply(Operation, SmallVec<[NodeId; 3]>),
    /// Of two `i32`, the product of their lower halves plus that of their upper halves, each read as an `i16`.
    PairProduct([NodeId; 2]),
}

/// An expression graph in which equal nodes are shared. Each node comes after its operands.
#[derive(Clone, Default)]
pub(crate) struct Body {
    nodes: Vec<Node>,
}

impl Body {
    /// The id of `node`, which is added unless it is there. Bodies are small enough to search.
    pub(crate) fn add(&mut self, node: Node) -> NodeId {
        if let Some(position) = self.nodes.iter().position(|known| *known == node) {
            return NodeId(position);
        }
        self.nodes.push(node);
        NodeId(self.nodes.len() - 1)
    }

    pub(crate) fn apply(&mut self, operation: Operation, operands: &[NodeId]) -> NodeId {
        self.add(Node::Apply(operation, operands.into()))
    }

    /// Puts `leaf` in the place of a node. Nodes may then be equal, until the nest is rewritten.
    pub(crate) fn replace(&mut self, id: NodeId, leaf: Node) {
        self.nodes[id.0] = leaf;
    }

    pub(crate) fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// `roots` and all nodes that they depend on, each after its operands.
    pub(crate) fn needed_by(&self, roots: impl IntoIterator<Item = NodeId>) -> impl Iterator<Item = (NodeId, &Node)> {
        let mut is_needed = vec![false; self.nodes.len()];
        roots.into_iter().for_each(|root| is_needed[root.0] = true);
        for (position, node) in self.nodes.iter().enumerate().rev() {
            if is_needed[position] {
                node.operands().iter().for_each(|operand| is_needed[operand.0] = true);
            }
        }
        let all = self.nodes.iter().enumerate().map(|(position, node)| (NodeId(position), node));
        all.filter(move |(id, _)| is_needed[id.0])
    }

    /// Computes something for each of `roots`, from the operands up. `visit` gets what it gave for the operands.
    pub(crate) fn fold<T: Copy>(&self, roots: &[NodeId], mut visit: impl FnMut(&Node, &[T]) -> T) -> Vec<T> {
        let mut results = vec![None; self.nodes.len()];
        let result_of = |results: &[Option<T>], id: &NodeId| results[id.0].expect("an operand precedes its user");
        for (id, node) in self.needed_by(roots.iter().copied()) {
            let operands: SmallVec<[T; 3]> =
                node.operands().iter().map(|operand| result_of(&results, operand)).collect();
            results[id.0] = Some(visit(node, &operands));
        }
        roots.iter().map(|root| result_of(&results, root)).collect()
    }

    /// Copies what `roots` need from `source`. `replace` adds what stands for each node that has no operands.
    pub(crate) fn import(
        &mut self,
        source: &Self,
        roots: &[NodeId],
        mut replace: impl FnMut(&mut Self, &Node) -> NodeId,
    ) -> Vec<NodeId> {
        source.fold(roots, |node, operands| match node {
            Node::Apply(operation, _) => self.apply(operation.clone(), operands),
            Node::PairProduct(_) => self.add(Node::PairProduct([operands[0], operands[1]])),
            leaf => replace(self, leaf),
        })
    }

    /// Copies what `root` needs from `source`, with `variables[i]` in the place of the induction variable `i`.
    pub(crate) fn import_at(&mut self, source: &Self, root: NodeId, variables: &[Index]) -> NodeId {
        self.import(source, &[root], |body, node| body.add(node.substitute(variables)))[0]
    }
}

impl std::ops::Index<NodeId> for Body {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}

impl Node {
    pub(crate) fn operands(&self) -> &[NodeId] {
        match self {
            Self::Apply(_, operands) => operands,
            Self::PairProduct(operands) => operands,
            _ => &[],
        }
    }

    /// See [`Index::substitute`].
    pub(crate) fn substitute(&self, variables: &[Index]) -> Self {
        match self {
            Self::Index(index) => Self::Index(index.substitute(variables)),
            Self::Load(access) => Self::Load(access.substitute(variables)),
            other => other.clone(),
        }
    }

    pub(crate) fn as_load(&self) -> Option<&Access> {
        if let Self::Load(access) = self { Some(access) } else { None }
    }

    pub(crate) fn as_index(&self) -> Option<&Index> {
        if let Self::Index(index) = self { Some(index) } else { None }
    }

    pub(crate) fn as_operation(&self) -> Option<&Operation> {
        if let Self::Apply(operation, _) = self { Some(operation) } else { None }
    }
}
