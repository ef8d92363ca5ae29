//! Ops whose results are other ways to see a buffer.

use tessir_ir_core::{Ir, Op, Value};

use crate::geometry::{Mixed, Reassociation, Slice};

/// Which element of its source each element of a view is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum IndexMap {
    /// The one with the same indices.
    Identity,
    /// The view is a part of the source.
    Slice {
        /// The part, with an entry for each dimension of the source.
        slice: Slice,
        /// For each dimension of the source, whether the view lacks it.
        dropped: Vec<bool>,
    },
    /// Each dimension of the source is split, in row-major order.
    Expand {
        /// The view's dimensions for each of the source.
        groups: Reassociation,
        /// The sizes of the view.
        sizes: Vec<Mixed>,
    },
    /// Each group of the source's dimensions is merged, in row-major order.
    Collapse(Reassociation),
    /// For each dimension of the view, the source's dimension that it is.
    Permute(Vec<usize>),
}

/// An op whose memref results lie in the allocations of its operands.
pub trait ViewLike: Sync {
    /// The operand in whose allocation the memref `result` lies. By default it is the first.
    fn source(&self, ir: &Ir, op: Op, result: Value) -> Value {
        _ = result;
        op.operands(ir)[0]
    }

    /// How indices map. By default that is unknown: the view may show any part of the allocation.
    fn index_map(&self, ir: &Ir, op: Op) -> Option<IndexMap> {
        _ = (ir, op);
        None
    }
}

/// The memref that `value` is a view of, if it is one.
pub fn view_source(ir: &Ir, value: Value) -> Option<Value> {
    if !value.ty(ir).is_memref(ir) {
        return None;
    }
    let op = value.defining_op(ir)?;
    Some(op.interface::<dyn ViewLike>(ir)?.source(ir, op, value))
}

/// How the indices of `value` map to those of its [`view_source`], if that is known.
pub fn view_index_map(ir: &Ir, value: Value) -> Option<IndexMap> {
    let op = value.defining_op(ir)?;
    op.interface::<dyn ViewLike>(ir)?.index_map(ir, op)
}
