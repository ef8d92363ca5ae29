//! The tensors of a model, with their shapes.

use std::fmt::{self, Display};

/// The size of a dimension.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Size {
    Static(usize),
    /// The value of `%n`, which all dynamic dimensions share.
    Dynamic,
}

/// No `%n` is larger.
pub(super) const LARGEST_DYNAMIC: usize = 5;

impl Size {
    pub(super) fn fixed(self) -> Option<usize> {
        if let Self::Static(size) = self { Some(size) } else { None }
    }
}

impl Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Self::Static(size) = self { write!(f, "{size}") } else { write!(f, "?") }
    }
}

pub(super) fn type_of(shape: &[Size]) -> String {
    format!("tensor<{}f32>", shape.iter().map(|size| format!("{size}x")).collect::<String>())
}

/// `d0`, `d1` and so on.
pub(super) fn dims(positions: impl IntoIterator<Item = usize>) -> Vec<String> {
    positions.into_iter().map(|position| format!("d{position}")).collect()
}

#[derive(Clone)]
pub(super) struct Tensor {
    pub(super) name: String,
    pub(super) shape: Vec<Size>,
}

/// An operand of a generic op.
#[derive(Clone)]
pub(super) struct Indexed {
    pub(super) tensor: Tensor,
    /// The results of its indexing map.
    pub(super) subscripts: Vec<String>,
}

impl Tensor {
    pub(super) fn ty(&self) -> String {
        type_of(&self.shape)
    }

    pub(super) fn rank(&self) -> usize {
        self.shape.len()
    }

    /// The most elements that it can have.
    pub(super) fn count(&self) -> usize {
        self.shape.iter().map(|size| size.fixed().unwrap_or(LARGEST_DYNAMIC)).product()
    }

    pub(super) fn indexed(&self, subscripts: Vec<String>) -> Indexed {
        Indexed { tensor: self.clone(), subscripts }
    }

    /// Indexed by the first loops, in order.
    pub(super) fn in_order(&self) -> Indexed {
        self.indexed(dims(0..self.rank()))
    }

    /// The shape with another size at `dim`.
    pub(super) fn resized(&self, dim: usize, size: usize) -> Vec<Size> {
        let mut shape = self.shape.clone();
        shape[dim] = Size::Static(size);
        shape
    }
}
