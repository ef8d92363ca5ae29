//! A block of linalg ops as loop nests over buffers that are written once.
//!
//! Fusion, layout and tiling rewrite this graph, which is cheaper and simpler than rewriting IR. Transposes, slices,
//! reshapes and broadcasts are nests that copy, so that fusing them is composing subscripts.

mod body;
mod index;
mod nest;
mod size;

pub(crate) use body::{Body, Node, NodeId};
use id_arena::Arena;
pub(crate) use index::{Access, Index};
pub(crate) use nest::{Accumulator, Loop, LoopKind, Nest, Store};
pub(crate) use size::{Size, Symbol, Unknown};
use tessir_ir_core::{Attr, Context, Elements, Op, Type, Value};

/// What cost models take a dynamic size to be.
const ASSUMED_SIZE: f64 = 120.0;

pub(crate) type BufferId = id_arena::Id<Buffer>;

#[derive(Default)]
pub(crate) struct Graph {
    pub(crate) buffers: Arena<Buffer>,
    pub(crate) symbols: Arena<Unknown>,
    /// Each after those whose stores it loads.
    pub(crate) stages: Vec<Stage>,
}

/// A nest, and the op in whose place it runs.
pub(crate) struct Stage {
    pub(crate) nest: Nest,
    pub(crate) site: Op,
}

pub(crate) struct Buffer {
    pub(crate) shape: Vec<Size>,
    pub(crate) element: Type,
    pub(crate) role: Role,
    pub(crate) layout: Layout,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// A tensor or a memref of the surrounding code.
    External(Value),
    /// A constant whose elements are at hand.
    Constant(Attr),
    /// The stages compute it, and the surrounding code uses it as this tensor.
    Result(Value),
    /// Only the stages know it, so they choose its layout.
    Temporary,
}

/// Where the elements of a buffer lie.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Layout {
    /// The dimensions, from the outermost to the innermost.
    pub(crate) order: Vec<usize>,
    pub(crate) panels: Option<Panels>,
}

/// A dimension that is cut into panels. It counts panels where it stands, and the lanes of a panel lie innermost.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Panels {
    pub(crate) dim: usize,
    pub(crate) width: i64,
    pub(crate) count: Size,
}

impl Buffer {
    /// A buffer in row-major order.
    pub(crate) fn new(shape: Vec<Size>, element: Type, role: Role) -> Self {
        Self { layout: Layout { order: (0..shape.len()).collect(), panels: None }, shape, element, role }
    }

    /// The distance between neighbours, or between panels, along each dimension; and then the number of elements.
    pub(crate) fn strides_and_length(&self) -> (Vec<Size>, Size) {
        let panels = self.layout.panels.as_ref();
        let mut strides = vec![Size::default(); self.shape.len()];
        let mut length = Size::from(panels.map_or(1, |panels| panels.width));
        for &dim in self.layout.order.iter().rev() {
            let size = panels.filter(|panels| panels.dim == dim).map_or(&self.shape[dim], |panels| &panels.count);
            let longer = &length * size;
            strides[dim] = std::mem::replace(&mut length, longer);
        }
        (strides, length)
    }

    pub(crate) fn length(&self) -> Size {
        self.strides_and_length().1
    }

    pub(crate) fn element_bytes(&self, cx: &Context) -> f64 {
        self.element.byte_size(cx).unwrap_or(1) as f64
    }

    /// The numbers in a buffer that is a constant.
    pub(crate) fn elements<'a>(&self, cx: &'a Context) -> Elements<'a> {
        let Role::Constant(attr) = self.role else { unreachable!("the buffer is a constant") };
        attr.as_elements(cx).expect("the elements of a constant buffer are at hand")
    }

    pub(crate) fn is_constant(&self) -> bool {
        matches!(self.role, Role::Constant(_))
    }
}

impl Graph {
    /// About how large `size` is.
    pub(crate) fn estimate(&self, size: &Size) -> f64 {
        let of_symbol = |&symbol: &Symbol| match &self.symbols[symbol] {
            Unknown::Value(_) | Unknown::Dim(..) => ASSUMED_SIZE,
            Unknown::Pieces(size, length) => (self.estimate(size) / *length as f64).ceil(),
            Unknown::OfTile(expected) => *expected as f64,
        };
        size.terms().iter().map(|term| term.factor as f64 * term.symbols.iter().map(of_symbol).product::<f64>()).sum()
    }

    /// About how many points these loops of `nest` have.
    pub(crate) fn points(&self, nest: &Nest, loops: &[usize]) -> f64 {
        loops.iter().map(|&at| self.estimate(&nest.loops[at].size).max(1.0)).product()
    }

    /// How many pieces of `length` it takes to cover `size`.
    pub(crate) fn pieces(&mut self, size: &Size, length: i64) -> Size {
        match size.fixed() {
            Some(size) => ((size + length - 1) / length).into(),
            None => self.symbols.alloc(Unknown::Pieces(size.clone(), length)).into(),
        }
    }

    /// The offset of an element, leaving out the dimension that is cut into panels.
    pub(crate) fn offset(&self, access: &Access) -> Index {
        let buffer = &self.buffers[access.buffer];
        let (strides, _) = buffer.strides_and_length();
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
