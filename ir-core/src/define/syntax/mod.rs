//! Syntax strings, compiled to steps that the parser and the printer follow.

mod compile;

use super::{Group, Inference};

pub(crate) struct Syntax {
    pub(crate) elements: Vec<Element>,
    /// Gives every group whose type is not spelled its type, sources first.
    pub(crate) inferences: Vec<Inference>,
    /// The names of the attributes that have a place of their own, and so stay out of `attr-dict`.
    pub(crate) elided: Vec<&'static str>,
}

#[derive(Clone, Debug)]
pub(crate) enum Element {
    Space,
    Literal(&'static str),
    Operands(usize),
    Attribute(usize),
    /// A unit attribute that is there if its optional group is; it has no text.
    Flag(usize),
    Regions(usize),
    Successors(usize),
    Types(Group),
    FunctionalType(Selection, Selection),
    Mixed {
        dynamic: usize,
        fixed: usize,
    },
    AttrDict,
    AttrDictWithKeyword,
    Optional {
        anchor: Box<Element>,
        present: Vec<Element>,
        absent: Vec<Element>,
    },
}

/// One side of a `functional-type`.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Selection {
    Group(Group),
    Operands,
    Results,
}
