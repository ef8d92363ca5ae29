//! The metadata at the end of a module's text.

use std::fmt::{self, Display};

/// The number of a node, which displays with its `!`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node(usize);

impl Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "!{}", self.0)
    }
}

#[derive(Default)]
pub(super) struct Metadata {
    text: String,
    count: usize,
}

impl Metadata {
    /// The node that is added next, for one that names itself.
    pub(super) fn next(&self) -> Node {
        Node(self.count)
    }

    pub(super) fn add(&mut self, contents: impl Display) -> Node {
        let node = self.next();
        self.text += &format!("{node} = {contents}\n");
        self.count += 1;
        node
    }

    /// Defines the named list whose only item is `node`.
    pub(super) fn name(&mut self, list: &str, node: Node) {
        self.text += &format!("!{list} = !{{{node}}}\n");
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }
}
