//! Recognises the reductions that an algebraic rewrite applies to.

use tessir_dialects::arith::{self, AtomicRmwKind};
use tessir_ir_core::Type;

use super::{Access, Graph, Nest, Node, NodeId};

/// For each accumulator of `nest`, how it combines and with which term, if the steps may run in any order.
///
/// That takes a step of the form `accumulator = combine(accumulator, term)`, where `combine` is associative and
/// commutative and no term depends on an accumulator.
pub(crate) fn reorderable_reductions(nest: &Nest, fast_math: bool) -> Option<Vec<(AtomicRmwKind, NodeId)>> {
    use AtomicRmwKind::{AddF, MaxNumF, MinNumF, MulF};
    let reduction = |(number, next): (usize, NodeId)| {
        let Node::Apply(operation, operands) = &nest.body[next] else { return None };
        let kind = AtomicRmwKind::of_op(operation.def())?;
        // Sums and products round, and `maxnumf` and `minnumf` do not order the two zeros.
        if matches!(kind, AddF | MulF | MaxNumF | MinNumF) && !fast_math {
            return None;
        }
        let own = operands.iter().position(|&operand| nest.body[operand] == Node::Accumulator(number))?;
        let term = operands[1 - own];
        let is_recurrence = nest.body.needed_by([term]).any(|(_, node)| matches!(node, Node::Accumulator(_)));
        (!is_recurrence).then_some((kind, term))
    };
    nest.nexts().into_iter().enumerate().map(reduction).collect()
}

/// A nest whose one accumulator adds up `input * weights` in `f32`, where only the weights are constant.
pub(crate) struct WeightedSum<'a> {
    pub(crate) input: &'a Access,
    pub(crate) weights: &'a Access,
}

impl<'a> WeightedSum<'a> {
    pub(crate) fn of(graph: &Graph, nest: &'a Nest) -> Option<Self> {
        let [(AtomicRmwKind::AddF, term)] = reorderable_reductions(nest, true)?[..] else { return None };
        let Node::Apply(operation, factors) = &nest.body[term] else { return None };
        if operation.def() != arith::MulF::DEF || operation.result() != Type::F32 {
            return None;
        }
        let left = nest.body[factors[0]].as_load()?;
        let right = nest.body[factors[1]].as_load()?;
        match [left, right].map(|access| graph.buffers[access.buffer].is_constant()) {
            [false, true] => Some(Self { input: left, weights: right }),
            [true, false] => Some(Self { input: right, weights: left }),
            _ => None,
        }
    }
}
