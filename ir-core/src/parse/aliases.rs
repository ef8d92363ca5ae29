//! Reads `#name = attribute` and `!name = type`.

use hashbrown::HashMap;

use super::Parser;
use crate::{Attr, Result};

/// The aliases defined so far, by their names with the sigil.
#[derive(Default)]
pub(super) struct Aliases<'a> {
    pub(super) attrs: HashMap<&'a str, Attr>,
}

impl Parser<'_> {
    /// Reads a definition, given that `#` or `!` comes next.
    pub(super) fn alias_definition(&mut self) -> Result {
        todo!()
    }
}
