//! The arrays that stages read and write, and how they lie in memory.

use tessir_ir_core::{Attr, Context, Elements, Extent, Ir, Type, Value};

use super::Size;

pub(crate) type BufferId = id_arena::Id<Buffer>;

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

/// A dimension that is cut into `count` panels of `width` elements.
///
/// The element `[j, k]` of a buffer with panels along `j` lies where `[j / width, k, j % width]` would.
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

    /// A new constant with these `bytes`, in row-major order.
    pub(crate) fn constant(ir: &Ir, shape: Vec<Size>, element: Type, bytes: Vec<u8>) -> Self {
        Self::new(shape, element, Role::Constant(flat_constant(ir, element, bytes)))
    }

    /// The distance between neighbours, or between panels, along each dimension.
    pub(crate) fn strides(&self) -> Vec<Size> {
        let mut strides = vec![Size::default(); self.shape.len()];
        let mut stride = self.panel_width();
        for &dim in self.layout.order.iter().rev() {
            let outer_stride = &stride * self.stored_size(dim);
            strides[dim] = std::mem::replace(&mut stride, outer_stride);
        }
        strides
    }

    /// The number of elements, with the padding of the last panel.
    pub(crate) fn length(&self) -> Size {
        (0..self.shape.len()).fold(self.panel_width(), |length, dim| &length * self.stored_size(dim))
    }

    fn panel_width(&self) -> Size {
        self.layout.panels.as_ref().map_or(1, |panels| panels.width).into()
    }

    /// The number of elements, or of panels, along `dim`.
    fn stored_size(&self, dim: usize) -> &Size {
        match &self.layout.panels {
            Some(panels) if panels.dim == dim => &panels.count,
            _ => &self.shape[dim],
        }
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

/// A constant tensor of rank 1.
pub(crate) fn flat_constant(ir: &Ir, element: Type, bytes: Vec<u8>) -> Attr {
    let length = bytes.len() / element.byte_size(ir).expect("a buffer holds numbers");
    let ty = ir.tensor_type(&[Extent::new(length as i64)], element);
    ir.blob_attr("packed", ty, bytes).expect("the bytes are those of the type")
}
