//! A block of linalg ops as loop nests over buffers that are written once.
//!
//! Fusion, layout and tiling rewrite this graph, which is cheaper and simpler than rewriting IR. Transposes, slices,
//! reshapes and broadcasts are nests that copy, so that fusing them is composing subscripts.
//!
//! The invariant is single assignment: the stages that write a buffer together write each element once, before any
//! stage reads it. So the only dependences are from producers to consumers. A graph of one op on memrefs is the
//! exception, as its accumulators start from the buffer that it writes.

mod body;
mod buffer;
mod index;
mod nest;
mod reductions;
mod size;

pub(crate) use body::{Body, Node, NodeId};
pub(crate) use buffer::{Buffer, BufferId, Panels, Role, flat_constant};
use id_arena::Arena;
pub(crate) use index::{Access, Index};
pub(crate) use nest::{Accumulator, Loop, LoopKind, Nest, Store};
pub(crate) use reductions::{WeightedSum, reorderable_reductions};
pub(crate) use size::{Size, Symbol, Term, Unknown};
use tessir_ir_core::{Context, Op};

/// What cost models take a dynamic size to be.
const ASSUMED_SIZE: f64 = 120.0;

#[derive(Default)]
pub(crate) struct Graph {
    pub(crate) buffers: Arena<Buffer>,
    pub(crate) symbols: Arena<Unknown>,
    /// In an order in which they can run: producers before their consumers.
    pub(crate) stages: Vec<Stage>,
}

/// A nest, and the op in whose place it runs.
pub(crate) struct Stage {
    pub(crate) nest: Nest,
    pub(crate) site: Op,
}

impl Graph {
    /// About how large `size` is, for cost models.
    pub(crate) fn estimate(&self, size: &Size) -> f64 {
        let of_symbol = |&symbol: &Symbol| match &self.symbols[symbol] {
            Unknown::Value(_) | Unknown::Dim(..) => ASSUMED_SIZE,
            Unknown::CeilDiv(size, length) => (self.estimate(size) / *length as f64).ceil(),
            Unknown::OfTile(expected) => *expected as f64,
        };
        let of_term = |term: &Term| term.factor as f64 * term.symbols.iter().map(of_symbol).product::<f64>();
        size.terms().iter().map(of_term).sum()
    }

    /// About how many bytes a buffer takes.
    pub(crate) fn bytes(&self, cx: &Context, buffer: BufferId) -> f64 {
        let buffer = &self.buffers[buffer];
        self.estimate(&buffer.length()) * buffer.element_bytes(cx)
    }

    /// About how many points these loops of `nest` have.
    pub(crate) fn points(&self, nest: &Nest, loops: &[usize]) -> f64 {
        loops.iter().map(|&position| self.estimate(&nest.loops[position].size).max(1.0)).product()
    }

    /// `size / length`, rounded up.
    pub(crate) fn ceil_div(&mut self, size: &Size, length: i64) -> Size {
        match size.fixed() {
            Some(size) => (size.saturating_add(length - 1) / length).into(),
            None => self.symbols.alloc(Unknown::CeilDiv(size.clone(), length)).into(),
        }
    }

    /// The offset of an element, leaving out the dimension that is cut into panels.
    pub(crate) fn offset(&self, access: &Access) -> Index {
        let buffer = &self.buffers[access.buffer];
        let strides = buffer.strides();
        let in_panels = buffer.layout.panels.as_ref().map(|panels| panels.dim);
        let dims = (0..strides.len()).filter(|&dim| Some(dim) != in_panels);
        dims.fold(Index::default(), |sum, dim| sum.plus(&strides[dim], &access.indices[dim]))
    }

    /// The distance between the elements of successive iterations of a loop, within a panel.
    pub(crate) fn stride(&self, access: &Access, position: usize) -> Size {
        let panels = self.buffers[access.buffer].layout.panels.as_ref();
        let in_panel = panels.and_then(|panels| access.indices[panels.dim].step(position));
        in_panel.or(self.offset(access).step(position)).cloned().unwrap_or_default()
    }
}
