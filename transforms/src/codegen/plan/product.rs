//! Recognises a sum of products with constant weights.

use tessir_dialects::arith;
use tessir_ir_core::Type;

use super::regrouping;
use crate::codegen::graph::{Access, Graph, Nest, Node};

/// A nest whose one accumulator adds up `input * weights` in `f32`, where only the weights are constant.
pub(crate) struct Product<'a> {
    pub(crate) input: &'a Access,
    pub(crate) weights: &'a Access,
}

impl<'a> Product<'a> {
    pub(crate) fn of(graph: &Graph, nest: &'a Nest) -> Option<Self> {
        let [(arith::AtomicRmwKind::AddF, term)] = regrouping(nest, true)?[..] else { return None };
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
