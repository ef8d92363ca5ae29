//! Names the attributes that are printed through aliases, and writes their definitions.

use super::Printer;

/// The aliases used so far.
#[derive(Default)]
pub(super) struct Aliases {}

impl Printer<'_> {
    /// The text of the whole file: what has been written, between the alias definitions and the resource section.
    pub(super) fn finish_file(self) -> String {
        todo!()
    }
}
