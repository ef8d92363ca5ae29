//! Reads the `{-# ... #-}` section that holds a file's resources.

use super::Parser;
use crate::Result;

/// The resources named so far.
#[derive(Default)]
pub(super) struct Resources {}

impl Parser<'_> {
    /// Reads the section, given that `{-#` comes next.
    pub(super) fn resource_section(&mut self) -> Result {
        todo!()
    }
}
